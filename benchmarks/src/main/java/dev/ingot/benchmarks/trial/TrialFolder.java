package dev.ingot.benchmarks.trial;

import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;

/** The temporary folder through which the command and its trials pass files. */
public record TrialFolder(Path folder) {
  private static final String NAMES = "names";
  private static final String FIGURES = "figures";

  public Path protocol() {
    return folder.resolve("protocol");
  }

  public void writeInputs(int set, Map<String, Tensor> tensors) throws IOException {
    write("inputs", set, tensors);
  }

  Map<String, Tensor> readInputs(int set) throws IOException {
    return read("inputs", set);
  }

  void writeOutputs(Engine engine, int set, Map<String, Tensor> tensors) throws IOException {
    write(engine.name(), set, tensors);
  }

  public Map<String, Tensor> readOutputs(Engine engine, int set) throws IOException {
    return read(engine.name(), set);
  }

  void writeFigures(Map<Figure, Double> figures) throws IOException {
    Properties values = new Properties();
    figures.forEach((figure, value) -> values.setProperty(figure.name(), value.toString()));
    store(values, folder.resolve(FIGURES));
  }

  /** Returns what the last trial measured. */
  public Map<Figure, Double> readFigures() throws IOException {
    Map<Figure, Double> figures = new EnumMap<>(Figure.class);
    load(folder.resolve(FIGURES))
        .forEach(
            (name, value) ->
                figures.put(Figure.valueOf((String) name), Double.valueOf((String) value)));
    return figures;
  }

  /** A tensor's name may be any text, so its file is numbered. */
  private void write(String kind, int set, Map<String, Tensor> tensors) throws IOException {
    Path place = Files.createDirectories(place(kind, set));
    Properties names = new Properties();
    for (Map.Entry<String, Tensor> tensor : tensors.entrySet()) {
      String file = names.size() + ".npy";
      names.setProperty(file, tensor.getKey());
      Npy.write(place.resolve(file), tensor.getValue());
    }
    store(names, place.resolve(NAMES));
  }

  private Map<String, Tensor> read(String kind, int set) throws IOException {
    Path place = place(kind, set);
    Properties names = load(place.resolve(NAMES));
    Map<String, Tensor> tensors = new TreeMap<>();
    for (String file : names.stringPropertyNames()) {
      tensors.put(names.getProperty(file), Npy.readExact(place.resolve(file)));
    }
    return tensors;
  }

  private Path place(String kind, int set) {
    return folder.resolve(kind).resolve(Integer.toString(set));
  }

  private static void store(Properties properties, Path file) throws IOException {
    try (OutputStream out = Files.newOutputStream(file)) {
      properties.store(out, null);
    }
  }

  private static Properties load(Path file) throws IOException {
    Properties properties = new Properties();
    try (InputStream in = Files.newInputStream(file)) {
      properties.load(in);
    }
    return properties;
  }
}
