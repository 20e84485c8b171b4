package dev.ingot.runtime.table;

import java.util.List;
import java.util.Optional;
import org.jetbrains.annotations.ApiStatus;

/**
 * The statistics of Paddle's {@code data_norm} among dense values. They are known by their names,
 * which end in {@code .batch_size}, {@code .batch_sum} and {@code .batch_square_sum}.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class DataNorm {
  private static final String SIZE = ".batch_size";
  private static final String SUM = ".batch_sum";
  private static final String SQUARE_SUM = ".batch_square_sum";

  private DataNorm() {}

  /** Tells whether a value is one of the three statistics. */
  public static boolean isStatistic(String name) {
    return name.endsWith(SIZE) || name.endsWith(SUM) || name.endsWith(SQUARE_SUM);
  }

  /** Scales the statistics' gradients from a batch in place, as {@code scale_datanorm} asks. */
  public static void scale(
      List<TableSpec.Part> parts, double epsilon, float[] gradients, int batchSize) {
    int start = 0;
    for (TableSpec.Part part : parts) {
      if (isStatistic(part.name())) {
        float kept = part.name().endsWith(SQUARE_SUM) ? (float) (batchSize * epsilon) : 0;
        for (int i = start; i < start + part.size(); i++) {
          gradients[i] = (gradients[i] - kept) / batchSize + kept;
        }
      }
      start += part.size();
    }
  }

  /** Returns the name of the sizes that go with a value, if that is a sum. */
  static Optional<String> sizesOf(String name) {
    return name.endsWith(SUM)
        ? Optional.of(name.substring(0, name.length() - SUM.length()) + SIZE)
        : Optional.empty();
  }
}
