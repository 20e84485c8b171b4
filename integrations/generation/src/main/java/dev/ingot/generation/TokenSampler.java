package dev.ingot.generation;

import dev.ingot.tensor.IngotException;
import java.util.Arrays;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/** Picks the tokens of one generation from logits. Of equal logits, the lowest id comes first. */
final class TokenSampler {
  private final GenerationOptions options;
  private final SplittableRandom random;

  /**
   * A candidate has its weight in the high 32 bits and its inverted id in the low ones, so
   * candidates sort by likelihood.
   */
  private long[] candidates = {};

  TokenSampler(GenerationOptions options) {
    this.options = options;
    random =
        options.seed().isPresent()
            ? new SplittableRandom(options.seed().getAsLong())
            : new SplittableRandom();
  }

  int pick(float[] logits) {
    int likeliest = argMax(logits);
    if (options.isGreedy() || Float.isInfinite(logits[likeliest])) {
      return likeliest;
    }
    int end = weigh(logits, logits[likeliest]);
    int start = 0;
    if (options.topK() < end) {
      Arrays.sort(candidates, 0, end);
      start = end - options.topK();
    }
    if (options.topP() < 1) {
      start = nucleus(start, end);
    }
    double remaining = random.nextDouble() * mass(start, end);
    for (int i = end - 1; i > start; i--) {
      remaining -= weight(candidates[i]);
      if (remaining < 0) {
        return token(candidates[i]);
      }
    }
    return token(candidates[start]);
  }

  private static int argMax(float[] logits) {
    int best = -1;
    float highest = Float.NEGATIVE_INFINITY;
    for (int token = 0; token < logits.length; token++) {
      // A NaN fails this comparison too, so the usual logit costs only one.
      if (!(logits[token] <= highest)) {
        if (Float.isNaN(logits[token])) {
          throw new IngotException("the model gave NaN as the logit of token " + token);
        }
        best = token;
        highest = logits[token];
      }
    }
    if (best < 0) {
      throw new IngotException("the model gave no token a chance: all logits are minus infinity");
    }
    return best;
  }

  /** Lists the tokens that top-k may keep, with ties, and returns their number. */
  private int weigh(float[] logits, float highest) {
    if (candidates.length < logits.length) {
      candidates = new long[logits.length];
    }
    float least = options.topK() < logits.length ? kthLargest(logits) : Float.NEGATIVE_INFINITY;
    int count = 0;
    for (int token = 0; token < logits.length; token++) {
      if (logits[token] >= least) {
        float weight = (float) Math.exp(((double) logits[token] - highest) / options.temperature());
        if (weight > 0) {
          candidates[count++] =
              (long) Float.floatToRawIntBits(weight) << Integer.SIZE
                  | Integer.toUnsignedLong(~token);
        }
      }
    }
    return count;
  }

  private float kthLargest(float[] logits) {
    PriorityQueue<Float> largest = new PriorityQueue<>();
    for (float logit : logits) {
      if (largest.size() < options.topK()) {
        largest.add(logit);
      } else if (logit > largest.element()) {
        largest.remove();
        largest.add(logit);
      }
    }
    return largest.element();
  }

  /** Moves the candidates that top-p keeps to the end, and returns where they start. */
  private int nucleus(int start, int end) {
    double total = mass(start, end);
    // Tokens below this cannot fill the share that is dropped, so they need no sorting.
    double negligible = (1 - options.topP()) * total / (end - start);
    int first = end;
    for (int i = end - 1; i >= start; i--) {
      if (weight(candidates[i]) >= negligible) {
        candidates[--first] = candidates[i];
      }
    }
    Arrays.sort(candidates, first, end);
    int kept = end;
    for (double sum = 0; kept > first && sum < options.topP() * total; ) {
      sum += weight(candidates[--kept]);
    }
    return kept;
  }

  private double mass(int start, int end) {
    double sum = 0;
    for (int i = start; i < end; i++) {
      sum += weight(candidates[i]);
    }
    return sum;
  }

  private static float weight(long candidate) {
    return Float.intBitsToFloat((int) (candidate >>> Integer.SIZE));
  }

  private static int token(long candidate) {
    return ~(int) candidate;
  }
}
