package dev.ingot.cli;

import dev.ingot.generation.Generator;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.offheap.NativeMemory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** A generator over a language model's files, and the models that it has loaded for that. */
final class LoadedGenerator implements AutoCloseable {
  private final List<Model> models = new ArrayList<>();
  private final Function<Path, Model> loader;
  private final Generator generator;

  LoadedGenerator(LanguageModelFiles files, Function<Path, Model> loader) {
    this.loader = loader;
    try {
      Generator decoder = Generator.of(load(files.decoder())).withConfig(files.folder());
      Generator decoders =
          files.firstDecoder().map(this::load).map(decoder::withFirstDecoder).orElse(decoder);
      generator = files.encoder().map(this::load).map(decoders::withEncoder).orElse(decoders);
    } catch (RuntimeException failure) {
      close();
      throw failure;
    }
    // The first call reads the weights, so the compiler's memory goes back to the system before it.
    System.gc();
    NativeMemory.trim();
  }

  Generator generator() {
    return generator;
  }

  @Override
  public void close() {
    models.forEach(Model::close);
  }

  private Model load(Path file) {
    Model model = loader.apply(file);
    models.add(model);
    return model;
  }
}
