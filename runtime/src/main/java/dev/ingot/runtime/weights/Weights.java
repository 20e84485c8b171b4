package dev.ingot.runtime.weights;

import dev.ingot.runtime.dnnl.Span;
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
   * @throws IngotException if it is missing or damaged
   */
  static Weights open(Class<?> owner, String resource) {
    String place = resource + " of " + owner.getName();
    return CheckedWeights.of(find(owner, resource, place), place);
  }

  /** As {@link #open}, but it makes no copy of weights that have not been written yet. */
  static Weights openToOffload(Class<?> owner, String resource) {
    return owner.getClassLoader() instanceof WeightSupplier supplier
        ? new SuppliedWeights(supplier)
        : open(owner, resource);
  }

  private static Weights find(Class<?> owner, String resource, String place) {
    try {
      URL url = owner.getResource(resource);
      Optional<Weights> inFile = url == null ? Optional.empty() : FileWeights.open(url, place);
      if (inFile.isPresent()) {
        return inFile.get();
      }
      // A class loader may serve a stream without having a URL for it.
      try (InputStream stream = owner.getResourceAsStream(resource)) {
        if (stream == null) {
          throw new IngotException(place + ": is not on the class path");
        }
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
