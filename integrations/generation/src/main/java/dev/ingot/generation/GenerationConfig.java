package dev.ingot.generation;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.JsonPrimitive;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * What Hugging Face's {@code generation_config.json} and {@code config.json} say about a model's
 * tokens. Their settings for sampling are left out, since decoding is greedy unless asked.
 *
 * @param contextLength the most positions of the decoder
 * @param startToken the first of an encoder-decoder's target
 * @param forcedTokens by their position in the target
 * @param suppressed tokens that are never picked
 * @param suppressedFirst tokens that are not picked first
 * @param promptSplits whether a prompt is known to give the same result in several calls. It does
 *     not where the rotary angles scale with the length of a call, which only {@code config.json}
 *     can rule out.
 */
record GenerationConfig(
    int contextLength,
    Set<Integer> endTokens,
    Optional<Integer> startToken,
    Map<Integer, Integer> forcedTokens,
    Set<Integer> suppressed,
    Set<Integer> suppressedFirst,
    boolean promptSplits) {
  private static final String MODEL_CONFIG = "config.json";

  static final GenerationConfig NONE = of(List.of());

  private static final Set<String> SCALINGS_BY_LENGTH = Set.of("longrope", "su", "dynamic");

  /** An object of a file, where a setting is looked for. */
  private record SettingsFile(Path file, JsonObject settings) {
    boolean scalesByLength() {
      for (String section : List.of("rope_scaling", "rope_parameters")) {
        for (String key : List.of("rope_type", "type")) {
          if (settings.get(section) instanceof JsonObject rope
              && rope.get(key) instanceof JsonPrimitive type
              && SCALINGS_BY_LENGTH.contains(type.getAsString())) {
            return true;
          }
        }
      }
      return false;
    }

    <T> Optional<T> get(String key, String expected, Function<JsonElement, T> reader) {
      try {
        return Optional.ofNullable(settings.get(key))
            .filter(value -> !value.isJsonNull())
            .map(reader);
      } catch (ArithmeticException
          | IllegalStateException
          | IndexOutOfBoundsException
          | NumberFormatException
          | UnsupportedOperationException e) {
        throw new IngotException(
            "%s: %s must be %s, but is %s".formatted(file, key, expected, settings.get(key)), e);
      }
    }
  }

  /** Reads those of the two files that {@code folder} has. The first overrides the second. */
  static GenerationConfig read(Path folder) {
    if (!Files.isDirectory(folder)) {
      throw new IngotException(folder + ": no such folder");
    }
    List<SettingsFile> sources = new ArrayList<>();
    for (String name : List.of("generation_config.json", MODEL_CONFIG)) {
      Path file = folder.resolve(name);
      if (Files.exists(file)) {
        JsonObject settings = parse(file);
        sources.add(new SettingsFile(file, settings));
        // A model of several parts has a section for its decoder.
        for (String section : List.of("text_config", "decoder")) {
          if (settings.get(section) instanceof JsonObject inner) {
            sources.add(new SettingsFile(file, inner));
          }
        }
      }
    }
    return of(sources);
  }

  GenerationConfig withContextLength(int length) {
    return new GenerationConfig(
        length, endTokens, startToken, forcedTokens, suppressed, suppressedFirst, promptSplits);
  }

  GenerationConfig withStartToken(int token) {
    return new GenerationConfig(
        contextLength,
        endTokens,
        Optional.of(token),
        forcedTokens,
        suppressed,
        suppressedFirst,
        promptSplits);
  }

  private static GenerationConfig of(List<SettingsFile> sources) {
    Map<Integer, Integer> forced = new HashMap<>();
    number(sources, "forced_bos_token_id").ifPresent(token -> forced.put(1, token));
    first(sources, "forced_decoder_ids", "pairs of a position and a token", GenerationConfig::pairs)
        .ifPresent(forced::putAll);
    return new GenerationConfig(
        Stream.of("max_target_positions", "max_position_embeddings", "n_positions", "max_seq_len")
            .flatMap(key -> number(sources, key).stream())
            .filter(length -> length > 0)
            .findFirst()
            .orElse(Integer.MAX_VALUE),
        tokens(sources, "eos_token_id"),
        number(sources, "decoder_start_token_id"),
        Map.copyOf(forced),
        tokens(sources, "suppress_tokens"),
        tokens(sources, "begin_suppress_tokens"),
        sources.stream().anyMatch(source -> source.file().endsWith(MODEL_CONFIG))
            && sources.stream().noneMatch(SettingsFile::scalesByLength));
  }

  private static JsonObject parse(Path file) {
    try {
      if (JsonParser.parseString(TextFile.read(file)) instanceof JsonObject settings) {
        return settings;
      }
      throw new IngotException(file + ": expected a JSON object");
    } catch (JsonParseException e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      throw new IngotException(
          file
              + ": this is no JSON: "
              + String.valueOf(cause.getMessage()).lines().findFirst().orElse(""),
          e);
    }
  }

  private static Optional<Integer> number(List<SettingsFile> sources, String key) {
    return first(sources, key, "a whole number", GenerationConfig::integer);
  }

  private static Set<Integer> tokens(List<SettingsFile> sources, String key) {
    Function<JsonElement, List<Integer>> oneOrMore =
        value ->
            (value.isJsonArray() ? value.getAsJsonArray().asList() : List.of(value))
                .stream().map(GenerationConfig::integer).toList();
    return Set.copyOf(
        first(sources, key, "a token or a list of them", oneOrMore).orElse(List.of()));
  }

  /** A position whose token is null is the model's to choose, as Whisper's language is. */
  private static Map<Integer, Integer> pairs(JsonElement list) {
    Map<Integer, Integer> pairs = new HashMap<>();
    for (JsonElement pair : list.getAsJsonArray()) {
      JsonElement token = pair.getAsJsonArray().get(1);
      if (!token.isJsonNull()) {
        pairs.put(integer(pair.getAsJsonArray().get(0)), integer(token));
      }
    }
    return pairs;
  }

  private static int integer(JsonElement value) {
    return value.getAsBigDecimal().intValueExact();
  }

  private static <T> Optional<T> first(
      List<SettingsFile> sources, String key, String expected, Function<JsonElement, T> reader) {
    return sources.stream()
        .flatMap(source -> source.get(key, expected, reader).stream())
        .findFirst();
  }
}
