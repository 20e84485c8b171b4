package dev.ingot.cli;

import dev.ingot.cli.terminal.Terminal;
import dev.ingot.generation.GenerationOptions;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how {@code generate} picks tokens, and when it stops. */
final class SamplingFlags {
  @Option(
      names = "--max-new-tokens",
      paramLabel = "N",
      description = "The most tokens to generate. By default, 256.")
  private @Nullable Integer maxNewTokens;

  @Option(
      names = "--temperature",
      paramLabel = "T",
      description = "Samples from the logits divided by T. By default, decoding is greedy.")
  private @Nullable Double temperature;

  @Option(names = "--top-k", paramLabel = "K", description = "Samples from the K likeliest tokens.")
  private @Nullable Integer topK;

  @Option(
      names = "--top-p",
      paramLabel = "P",
      description = "Samples from the likeliest tokens that together have the probability P.")
  private @Nullable Double topP;

  @Option(names = "--seed", paramLabel = "SEED", description = "Makes sampling repeat itself.")
  private @Nullable Long seed;

  @Option(
      names = "--end-tokens",
      paramLabel = "ID",
      split = ",",
      description = "Stops at these tokens, in place of the model's own.")
  private int @Nullable [] endTokens;

  GenerationOptions options(PrintWriter err) {
    GenerationOptions options = GenerationOptions.defaults();
    options = maxNewTokens == null ? options : options.withMaxNewTokens(maxNewTokens);
    options = temperature == null ? options : options.withTemperature(temperature);
    options = topK == null ? options : options.withTopK(topK);
    options = topP == null ? options : options.withTopP(topP);
    options = seed == null ? options : options.withSeed(seed);
    if (seed != null && options.isGreedy()) {
      Terminal.note(err, " greedy decoding needs no --seed; --temperature turns sampling on");
    }
    return endTokens == null ? options : options.withEndTokens(endTokens);
  }
}
