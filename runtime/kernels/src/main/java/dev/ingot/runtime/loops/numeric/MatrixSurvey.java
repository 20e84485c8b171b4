package dev.ingot.runtime.loops.numeric;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.image.FilterSurvey;
import dev.ingot.tensor.Tensor;
import java.util.List;

/**
 * Examines the row-major weights {@code [column, channel]} of a matmul for {@link ChannelPairs}.
 * The result has the two surpluses that each column would have in an even and in an odd vector,
 * then the norm that rows should be scaled to, and last the number of the {@link Suitability}.
 *
 * <p>A pair adds weights to inputs, so its rounding error follows the norms of the row and the
 * column, and not the sizes of the products. For dense learned weights those are much the same.
 */
public record MatrixSurvey() implements Loop {
  /** The most by which the sums of squares of two columns may differ. */
  private static final float MAX_COLUMN_SPREAD = 32 * 32;

  /** The most by which a channel's sum of squares may lie below the mean. */
  private static final float MAX_CHANNEL_SHORTFALL = 32 * 32;

  /** A weight whose square is below this part of its column's mean square counts as zero. */
  private static final float NEGLIGIBLE = 0x1p-20f;

  /** At most one in so many weights of a column may be zero. */
  private static final int ZERO_RARITY = 16;

  /**
   * A column ignores a channel whose weight is below this part of the root mean square, divided by
   * the depth. About one in a billion columns of normally distributed weights ignores four.
   */
  private static final float IGNORED = 1f / 64;

  /** Whether pairs suit the weights, or why their rounding would show. */
  public enum Suitability {
    SUITS("its weights are dense and alike in size"),
    EXTREME("a column of its weights is zero, tiny, huge or not finite"),
    WHOLE("a column of its weights has only multiples of one number, whose sums may be exact"),
    SPARSE("a column of its weights has many zeros"),
    UNEVEN("the columns or channels of its weights differ too much in size"),
    BLIND("a column of its weights ignores some channels, whose rounding errors it would get");

    private final String reason;

    Suitability(String reason) {
      this.reason = reason;
    }

    @Override
    public String toString() {
      return reason;
    }
  }

  /** Reads the suitability from the result of a survey. */
  @SuppressWarnings("EnumOrdinal")
  public static Suitability suitability(Tensor survey) {
    return Suitability.values()[(int) survey.getDouble(survey.elementCount() - 1)];
  }

  @Override
  @SuppressWarnings("EnumOrdinal")
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements weights = operands.get(0);
    return () -> result.setFloat(2 * weights.size(0) + 1, survey(weights, result).ordinal());
  }

  private static Suitability survey(Elements weights, Elements result) {
    long columns = weights.size(0);
    float[] column = new float[(int) weights.size(1)];
    float[] channelEnergies = new float[column.length];
    float least = Float.POSITIVE_INFINITY;
    float most = 0;
    for (long i = 0; i < columns; i++) {
      weights.read(weights.layout().offset() + i * column.length, column);
      float energy = addSquares(column, channelEnergies);
      if (!(energy >= 1 / ChannelPairs.MAX_ENERGY && energy <= ChannelPairs.MAX_ENERGY)) {
        return Suitability.EXTREME;
      }
      if (FilterSurvey.hasCommonUnit(column)) {
        return Suitability.WHOLE;
      }
      float meanSquare = energy / column.length;
      int zeros = countSquaresBelow(column, NEGLIGIBLE * meanSquare);
      if (zeros * ZERO_RARITY > column.length) {
        return Suitability.SPARSE;
      }
      if (zeros >= ChannelPairs.MIN_SPREAD
          && countIgnored(column, meanSquare) >= ChannelPairs.MIN_SPREAD) {
        return Suitability.BLIND;
      }
      result.setFloat(2 * i, surplus(column, 0));
      result.setFloat(2 * i + 1, surplus(column, 1));
      least = Math.min(least, energy);
      most = Math.max(most, energy);
    }
    result.setFloat(2 * columns, (float) Math.sqrt(Math.sqrt((double) least * most)));
    return most <= MAX_COLUMN_SPREAD * least && areAlike(channelEnergies)
        ? Suitability.SUITS
        : Suitability.UNEVEN;
  }

  /** Adds the square of each weight to {@code energies}, and returns the sum of those squares. */
  private static float addSquares(float[] column, float[] energies) {
    float total = 0;
    for (int i = 0; i < column.length; i++) {
      float square = column[i] * column[i];
      energies[i] += square;
      total += square;
    }
    return total;
  }

  private static int countIgnored(float[] column, float meanSquare) {
    float share = IGNORED / column.length;
    return countSquaresBelow(column, share * share * meanSquare);
  }

  private static int countSquaresBelow(float[] column, float limit) {
    int count = 0;
    for (float weight : column) {
      count += weight * weight < limit ? 1 : 0;
    }
    return count;
  }

  private static float surplus(float[] column, int parity) {
    double total = 0;
    for (int added = 2 * parity; added < column.length; added += ChannelPairs.PERIOD) {
      int taken = added + ChannelPairs.PERIOD / 2;
      total +=
          (double) column[added] * column[added + 1] - (double) column[taken] * column[taken + 1];
    }
    return (float) total;
  }

  private static boolean areAlike(float[] energies) {
    double total = 0;
    float least = Float.POSITIVE_INFINITY;
    for (float energy : energies) {
      total += energy;
      least = Math.min(least, energy);
    }
    return total / energies.length <= MAX_CHANNEL_SHORTFALL * least;
  }
}
