package dev.ingot.cli;

import com.google.gson.JsonObject;
import dev.ingot.generation.GenerationOptions;
import dev.ingot.generation.Generator;
import dev.ingot.generation.Prompt;
import dev.ingot.generation.TokenStream;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Times greedy generation. The prompt's time ends with the first token, and decoding's begins. */
final class GenerationBench {
  /** Models keep their special tokens at the lowest ids. */
  private static final int FIRST_TOKEN = 3;

  private static final int MAX_WARM_UP_TOKENS = 128;

  private final Generator generator;
  private final int promptTokens;
  private final Prompt prompt;

  /** Tokens a second. */
  record Rates(double prompt, double decoding) {
    JsonObject toJson() {
      JsonObject result = new JsonObject();
      result.addProperty("promptTokensPerSecond", prompt);
      result.addProperty("tokensPerSecond", decoding);
      return result;
    }

    @Override
    public String toString() {
      return String.format(
          Locale.ROOT, "prompt %.1f tokens a second, decoding %.1f", prompt, decoding);
    }
  }

  GenerationBench(Generator generator, int promptTokens, Map<String, Tensor> inputs) {
    this.generator = generator;
    this.promptTokens = promptTokens;
    long vocabulary = generator.vocabularySize().orElse(Long.MAX_VALUE);
    Prompt all =
        Prompt.ofTokens(
            IntStream.range(0, promptTokens)
                .map(i -> (int) ((FIRST_TOKEN + i) % vocabulary))
                .toArray());
    for (Map.Entry<String, Tensor> input : inputs.entrySet()) {
      all = all.withInput(input.getKey(), input.getValue());
    }
    prompt = all;
  }

  /** Warms up, and returns the medians of as many generations as begin within {@code seconds}. */
  Rates measure(int newTokens, double seconds) {
    time(Math.min(newTokens, MAX_WARM_UP_TOKENS));
    List<Rates> rounds = new ArrayList<>();
    long start = System.nanoTime();
    do {
      rounds.add(time(newTokens));
    } while (secondsSince(start) < seconds);
    return new Rates(median(rounds, Rates::prompt), median(rounds, Rates::decoding));
  }

  private Rates time(int newTokens) {
    GenerationOptions options =
        GenerationOptions.defaults().withMaxNewTokens(newTokens).withEndTokens();
    long start = System.nanoTime();
    try (TokenStream stream = generator.stream(prompt, options)) {
      stream.next();
      double promptSeconds = secondsSince(start);
      int generated = stream.finish().tokens().size();
      if (generated < newTokens) {
        throw new IngotException(
            "the model's context has room for only %d new tokens after a prompt of %d"
                .formatted(generated, promptTokens));
      }
      return new Rates(
          promptTokens / promptSeconds, (newTokens - 1) / (secondsSince(start) - promptSeconds));
    }
  }

  private static double secondsSince(long start) {
    return (double) (System.nanoTime() - start) / 1e9;
  }

  private static double median(List<Rates> rounds, ToDoubleFunction<Rates> rate) {
    double[] sorted = rounds.stream().mapToDouble(rate).sorted().toArray();
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
