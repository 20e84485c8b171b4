package dev.ingot.runtime.weights;

import dev.ingot.runtime.offheap.Span;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Optional;

/** The weights of a model, which stay open because a new plan may need one in a new layout. */
public sealed interface Weights extends AutoCloseable
    permits FileWeights, LoadedWeights, CheckedWeights, SuppliedWeights {
  /**
   * Opens a resource of {@code owner}. What is read from it is checked against its checksums.
   *
   * @throws IngotException if it is missing or damaged, or belongs to another build of the class
   */
  static Weights open(Class<?> owner, String resource) {
    String place = Resources.place(owner, resource);
    Weights weights = CheckedWeights.of(find(owner, resource, place), place);
    try {
      Resources.verify(
          owner, resource, weights instanceof CheckedWeights checked ? checked.identity() : 0);
      return weights;
    } catch (IngotException foreign) {
      weights.close();
      throw foreign;
    }
  }

  /** As {@link #open}, but it makes no copy of weights that have not been written yet. */
  static Weights openToOffload(Class<?> owner, String resource) {
    return owner.getClassLoader() instanceof WeightSupplier supplier
        ? new SuppliedWeights(supplier)
        : open(owner, resource);
  }

  private static Weights find(Class<?> owner, String resource, String place) {
    try {
      URL url = Resources.locate(owner, resource);
      Optional<Weights> inFile = url == null ? Optional.empty() : FileWeights.open(url, place);
      if (inFile.isPresent()) {
        return inFile.get();
      }
      try (InputStream stream = Resources.open(owner, resource)) {
        Optional<Weights> unpacked =
            url == null ? Optional.empty() : FileWeights.unpack(stream, place);
        return unpacked.isPresent() ? unpacked.get() : LoadedWeights.read(stream, place);
      }
    } catch (IOException failure) {
      throw FileWeights.unreadable(place, failure);
    }
  }

  /** Returns the length in bytes, the header included. */
  long length();

  /** Fills {@code target} with the bytes from {@code offset} on. Any thread may call this. */
  void read(long offset, Span target);

  @Override
  void close();
}
