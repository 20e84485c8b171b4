package dev.ingot.cli;

import dev.ingot.tensor.IngotException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The files of a language model, as Optimum and model hubs lay them out.
 *
 * @param folder where its configuration and its tokenizer are
 */
record LanguageModelFiles(
    Path decoder, Optional<Path> firstDecoder, Optional<Path> encoder, Path folder) {
  private static final String MODEL = "model";
  private static final String MERGED = "decoder_model_merged";
  private static final String WITH_PAST = "decoder_with_past_model";
  private static final String WITHOUT_PAST = "decoder_model";
  private static final String ENCODER = "encoder_model";

  /** Takes a decoder's file, or a folder. Hubs keep the models in a subfolder {@code onnx}. */
  static LanguageModelFiles at(Path path) {
    if (!Files.isDirectory(path)) {
      return new LanguageModelFiles(
          path, Optional.empty(), Optional.empty(), home(path.toAbsolutePath().resolveSibling("")));
    }
    for (Path folder : List.of(path, path.resolve("onnx"))) {
      Optional<Path> encoder = find(folder, ENCODER);
      Optional<Path> whole = find(folder, MODEL).or(() -> find(folder, MERGED));
      Optional<Path> withPast = find(folder, WITH_PAST);
      Optional<Path> withoutPast = find(folder, WITHOUT_PAST);
      Optional<Path> decoder = whole.or(() -> withPast).or(() -> withoutPast);
      if (decoder.isPresent()) {
        return new LanguageModelFiles(
            decoder.get(),
            whole.isEmpty() && withPast.isPresent() ? withoutPast : Optional.empty(),
            encoder,
            home(path));
      }
    }
    throw new IngotException(
        "%s: a language model's folder must hold a %s.onnx, a %s.onnx or a %s.onnx"
            .formatted(path, MODEL, MERGED, WITHOUT_PAST));
  }

  private static Path home(Path folder) {
    Path own = folder.toAbsolutePath().normalize();
    return own.endsWith("onnx") && !Files.exists(own.resolve("config.json"))
        ? own.resolveSibling("")
        : folder;
  }

  private static Optional<Path> find(Path folder, String name) {
    return Stream.of(".onnx", ".jar")
        .map(suffix -> folder.resolve(name + suffix))
        .filter(Files::isRegularFile)
        .findFirst();
  }
}
