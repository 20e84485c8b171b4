package dev.ingot.cli;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.generation.Completion;
import dev.ingot.generation.GenerationOptions;
import dev.ingot.generation.Generator;
import dev.ingot.generation.Prompt;
import dev.ingot.generation.StopReason;
import dev.ingot.generation.Token;
import dev.ingot.generation.TokenStream;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "generate", description = "Generates tokens or text with a language model.")
final class GenerateCommand extends Subcommand {
  @Parameters(
      index = "0",
      paramLabel = "MODEL",
      description = "A decoder as an .onnx file or a compiled .jar, or a model's folder.")
  private Path path;

  @Option(names = "--tokens", paramLabel = "ID", split = ",", description = "The prompt, as ids.")
  private int @Nullable [] tokens;

  @Option(
      names = "--prompt",
      paramLabel = "TEXT",
      description = "The prompt, as text for the tokenizer.json beside the model.")
  private @Nullable String text;

  @Option(
      names = "--input",
      paramLabel = "INPUT=F.npy",
      description = "An input that is no token, such as an encoder's audio features.")
  private Map<String, Path> inputs = new LinkedHashMap<>();

  @Option(names = "--json", description = "Prints one JSON object at the end.")
  private boolean json;

  @Mixin private SamplingFlags sampling;
  @Mixin private LoadFlags loadFlags;
  @Mixin private CompileFlags compileFlags;

  @Override
  public Integer call() {
    Prompt prompt = prompt();
    GenerationOptions options = sampling.options(err());
    LanguageModelFiles files = LanguageModelFiles.at(path);
    Path tokenizer = files.folder().resolve("tokenizer.json");
    if (text != null && Files.exists(path) && !Files.exists(tokenizer)) {
      throw new IngotException("--prompt needs " + tokenizer + "; without it, give --tokens");
    }
    try (LoadedGenerator loaded =
        new LoadedGenerator(files, file -> compileFlags.load(file, loadFlags.options(), err()))) {
      Generator generator =
          text == null ? loaded.generator() : loaded.generator().withTokenizer(tokenizer);
      try (TokenStream stream = generator.stream(prompt, options)) {
        if (!json) {
          print(stream);
        }
        report(stream.finish());
      }
    }
    return ExitStatus.SUCCESS;
  }

  private Prompt prompt() {
    if (text == null ? tokens == null && inputs.isEmpty() : tokens != null) {
      throw new IngotException("give the prompt by either --tokens or --prompt");
    }
    Prompt prompt =
        text != null ? Prompt.ofText(text) : Prompt.ofTokens(tokens == null ? new int[0] : tokens);
    for (Map.Entry<String, Path> input : inputs.entrySet()) {
      prompt = prompt.withInput(input.getKey(), Npy.read(input.getValue()));
    }
    return prompt;
  }

  /** Prints each token as it comes, until nobody reads any more. */
  private void print(TokenStream stream) {
    String separator = "";
    while (stream.hasNext()) {
      Token token = stream.next();
      out().print(text == null ? separator + token.id() : token.text());
      separator = ",";
      if (out().checkError()) {
        stream.cancel();
      }
    }
    out().println();
  }

  private void report(Completion completion) {
    if (completion.stopReason() == StopReason.CONTEXT_FULL) {
      note(" the model's context is full after " + completion.tokens().size() + " new tokens");
    }
    if (json) {
      JsonObject result = new JsonObject();
      JsonArray ids = new JsonArray();
      completion.tokens().forEach(ids::add);
      result.add("tokens", ids);
      if (text != null) {
        result.addProperty("text", completion.text());
      }
      result.addProperty("promptTokens", completion.promptTokens());
      result.addProperty("stopReason", completion.stopReason().name().toLowerCase(Locale.ROOT));
      out().println(result);
    }
  }
}
