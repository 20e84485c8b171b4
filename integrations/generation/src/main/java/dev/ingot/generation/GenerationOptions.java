package dev.ingot.generation;

import dev.ingot.tensor.IngotException;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How to pick tokens, and when to stop. It is immutable. Decoding is greedy unless a temperature,
 * top-k or top-p is set, which apply in that order.
 *
 * <pre>{@code
 * GenerationOptions.defaults().withMaxNewTokens(64).withTemperature(0.8).withTopP(0.9).withSeed(1)
 * }</pre>
 */
public final class GenerationOptions {
  private static final int DEFAULT_MAX_NEW_TOKENS = 256;

  private int maxNewTokens = DEFAULT_MAX_NEW_TOKENS;
  private boolean samples;
  private double temperature = 1;
  private int topK = Integer.MAX_VALUE;
  private double topP = 1;
  private OptionalLong seed = OptionalLong.empty();
  private Optional<Set<Integer>> endTokens = Optional.empty();

  private GenerationOptions() {}

  /** Returns the options for up to 256 greedy tokens. */
  public static GenerationOptions defaults() {
    return new GenerationOptions();
  }

  /** Sets the most tokens to generate. */
  public GenerationOptions withMaxNewTokens(int count) {
    require(count >= 0, "the number of new tokens must be 0 or more", count);
    GenerationOptions copy = copy();
    copy.maxNewTokens = count;
    return copy;
  }

  /** Samples from the logits divided by {@code value}. Zero is greedy. */
  public GenerationOptions withTemperature(double value) {
    require(value >= 0 && Double.isFinite(value), "the temperature must be 0 or more", value);
    GenerationOptions copy = sampling();
    copy.temperature = value;
    return copy;
  }

  /** Samples from only the {@code count} likeliest tokens. */
  public GenerationOptions withTopK(int count) {
    require(count >= 1, "top-k must be 1 or more", count);
    GenerationOptions copy = sampling();
    copy.topK = count;
    return copy;
  }

  /** Samples from only the fewest likeliest tokens that together have this probability. */
  public GenerationOptions withTopP(double probability) {
    require(
        probability > 0 && probability <= 1, "top-p must be above 0 and at most 1", probability);
    GenerationOptions copy = sampling();
    copy.topP = probability;
    return copy;
  }

  /** Makes sampling repeat itself. Without a seed, each generation draws its own. */
  public GenerationOptions withSeed(long value) {
    GenerationOptions copy = copy();
    copy.seed = OptionalLong.of(value);
    return copy;
  }

  /** Ends at any of these tokens, in place of the model's own. With none, no token ends it. */
  public GenerationOptions withEndTokens(int... tokens) {
    GenerationOptions copy = copy();
    copy.endTokens = Optional.of(Arrays.stream(tokens).boxed().collect(Collectors.toSet()));
    return copy;
  }

  /** Tells whether each token is simply the likeliest. */
  public boolean isGreedy() {
    return !samples || temperature == 0 || topK == 1;
  }

  int maxNewTokens() {
    return maxNewTokens;
  }

  double temperature() {
    return temperature;
  }

  int topK() {
    return topK;
  }

  double topP() {
    return topP;
  }

  OptionalLong seed() {
    return seed;
  }

  Optional<Set<Integer>> endTokens() {
    return endTokens;
  }

  private GenerationOptions sampling() {
    GenerationOptions copy = copy();
    copy.samples = true;
    return copy;
  }

  private GenerationOptions copy() {
    GenerationOptions copy = new GenerationOptions();
    copy.maxNewTokens = maxNewTokens;
    copy.samples = samples;
    copy.temperature = temperature;
    copy.topK = topK;
    copy.topP = topP;
    copy.seed = seed;
    copy.endTokens = endTokens;
    return copy;
  }

  private static void require(boolean holds, String rule, Number value) {
    if (!holds) {
      throw new IngotException(rule + ", but is " + value);
    }
  }
}
