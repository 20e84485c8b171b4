package dev.ingot.langchain4j;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import com.google.gson.annotations.SerializedName;
import dev.ingot.langchain4j.IngotEmbeddingModel.Pooling;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the files of sentence-transformers and of transformers say about an encoder.
 *
 * @param preparation what happens to a text before it is tokenized for an embedding
 * @param pooling throws if the files ask for what Ingot lacks, which matters only if it is asked
 */
record EncoderSettings(
    int maxTokens, UnaryOperator<String> preparation, Supplier<Pooling> pooling) {
  static final EncoderSettings NONE =
      new EncoderSettings(Integer.MAX_VALUE, text -> text, () -> Pooling.MEAN);

  private static final String MODULES = "modules.json";
  private static final String MODE = "pooling_mode";

  /** Older files have a flag for each mode, and newer ones name it. */
  private static final Map<String, Pooling> MODES =
      Map.ofEntries(
          Map.entry("mean_tokens", Pooling.MEAN),
          Map.entry("mean", Pooling.MEAN),
          // It differs from the mean only in its length, which is set to 1.
          Map.entry("mean_sqrt_len_tokens", Pooling.MEAN),
          Map.entry("cls_token", Pooling.CLS),
          Map.entry("cls", Pooling.CLS),
          Map.entry("max_tokens", Pooling.MAX),
          Map.entry("max", Pooling.MAX),
          Map.entry("weightedmean_tokens", Pooling.WEIGHTED_MEAN),
          Map.entry("weightedmean", Pooling.WEIGHTED_MEAN),
          Map.entry("lasttoken", Pooling.LAST));

  // These are the parts of the files that matter. A length of 1e30 stands for none.

  private record SentenceConfig(
      @SerializedName("max_seq_length") @Nullable Double length,
      @SerializedName("do_lower_case") boolean lowercase) {}

  private record TokenizerConfig(@SerializedName("model_max_length") @Nullable Double length) {}

  private record ModelConfig(@SerializedName("max_position_embeddings") @Nullable Double length) {}

  private record PromptConfig(
      @Nullable Map<String, String> prompts,
      @SerializedName("default_prompt_name") @Nullable String chosen) {}

  private record PipelineModule(@Nullable String type, @Nullable String path) {
    boolean is(String kind) {
      return type != null && type.endsWith("." + kind);
    }
  }

  /** Reads the files beside a tokenizer, or above it if it is a copy in a subfolder. */
  static EncoderSettings beside(Path tokenizer) {
    Path own = tokenizer.toAbsolutePath().normalize().resolveSibling("");
    Path folder =
        own.endsWith("onnx")
                && !Files.exists(own.resolve(MODULES))
                && Files.exists(own.resolveSibling(MODULES))
            ? own.resolveSibling("")
            : own;
    Optional<SentenceConfig> sentence =
        read(folder.resolve("sentence_bert_config.json"), SentenceConfig.class);
    double length = sentence.map(SentenceConfig::length).orElseGet(() -> modelLength(folder));
    String prompt = defaultPrompt(folder.resolve("config_sentence_transformers.json"));
    UnaryOperator<String> preparation =
        sentence.map(EncoderSettings::preparation).orElse(NONE.preparation);
    return new EncoderSettings(
        (int) length, text -> preparation.apply(prompt + text), pooling(folder, prompt));
  }

  /** Returns what goes before every text, which is mostly nothing. */
  private static String defaultPrompt(Path file) {
    PromptConfig config = read(file, PromptConfig.class).orElse(null);
    if (config == null || config.chosen == null) {
      return "";
    }
    String prompt = config.prompts == null ? null : config.prompts.get(config.chosen);
    if (prompt == null) {
      throw new IngotException(file + ": its prompts lack the default one, " + config.chosen);
    }
    return prompt;
  }

  private static double modelLength(Path folder) {
    return Stream.of(
            read(folder.resolve("tokenizer_config.json"), TokenizerConfig.class)
                .map(TokenizerConfig::length),
            read(folder.resolve("config.json"), ModelConfig.class).map(ModelConfig::length))
        .flatMap(Optional::stream)
        .filter(length -> length > 0)
        .reduce((double) NONE.maxTokens, Math::min);
  }

  private static UnaryOperator<String> preparation(SentenceConfig config) {
    return config.lowercase ? text -> text.strip().toLowerCase(Locale.ROOT) : String::strip;
  }

  private static Supplier<Pooling> pooling(Path folder, String prompt) {
    Path modules = folder.resolve(MODULES);
    String path = "1_Pooling";
    for (PipelineModule step :
        read(modules, PipelineModule[].class).orElse(new PipelineModule[0])) {
      if (step != null && step.is("Pooling")) {
        path = Objects.requireNonNullElse(step.path, path);
        if (!Files.exists(folder.resolve(path).resolve("config.json"))) {
          return refusal(modules, "it names " + path + "/config.json, which is not there");
        }
      } else if (step != null && !step.is("Transformer") && !step.is("Normalize")) {
        return refusal(modules, "Ingot does not apply the module " + step.type);
      }
    }
    Path file = folder.resolve(path).resolve("config.json");
    Map<?, ?> config = read(file, Map.class).orElse(null);
    if (config == null) {
      return NONE.pooling;
    }
    return !prompt.isEmpty() && Boolean.FALSE.equals(config.get("include_prompt"))
        ? refusal(file, "Ingot does not leave the default prompt out of the pooling")
        : pooling(file, modes(config));
  }

  private static Supplier<Pooling> pooling(Path file, List<String> modes) {
    Pooling pooling = modes.size() == 1 ? MODES.get(modes.get(0)) : null;
    return pooling == null ? refusal(file, "Ingot does not pool by " + modes) : () -> pooling;
  }

  private static List<String> modes(Map<?, ?> config) {
    Object named = config.get(MODE);
    if (named != null) {
      return (named instanceof List<?> several ? several : List.of(named))
          .stream().map(String::valueOf).toList();
    }
    return config.entrySet().stream()
        .filter(flag -> Boolean.TRUE.equals(flag.getValue()))
        .map(flag -> String.valueOf(flag.getKey()))
        .filter(key -> key.startsWith(MODE + "_"))
        .map(key -> key.substring(MODE.length() + 1))
        .toList();
  }

  private static Supplier<Pooling> refusal(Path file, String cause) {
    return () -> {
      throw new IngotException(file + ": " + cause + "; to embed all the same, pass a Pooling");
    };
  }

  private static <T> Optional<T> read(Path file, Class<T> type) {
    try {
      return Files.exists(file)
          ? Optional.ofNullable(new Gson().fromJson(TextFile.read(file), type))
          : Optional.empty();
    } catch (JsonParseException | NumberFormatException e) {
      throw new IngotException(file + ": cannot be read: " + e.getMessage(), e);
    }
  }
}
