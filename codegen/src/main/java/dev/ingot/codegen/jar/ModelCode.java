package dev.ingot.codegen.jar;

import dev.ingot.codegen.cuda.GpuSchedule;
import dev.ingot.codegen.cuda.Nvcc;
import dev.ingot.codegen.source.ModelClass;
import dev.ingot.codegen.source.ModelName;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.WeightLayout;
import dev.ingot.ir.text.Printer;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.tuning.Choices;
import dev.ingot.tensor.AtomicFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The compiled class of a placed graph. Loading it and shipping it run the very same bytes. */
public final class ModelCode {
  private final Graph graph;
  private final ModelName name;
  private final WeightLayout weights;
  private final String source;
  private final SortedMap<String, byte[]> classes;
  private final Optional<GpuSchedule> gpu;
  private final Optional<Choices> choices;
  private @Nullable Map<String, byte[]> resources;

  /** Compiles a graph that no pass has changed. */
  public ModelCode(Graph graph, ModelName name) {
    this(graph, graph, name);
  }

  /**
   * Compiles {@code graph}, into a class that refuses all sizes that the {@code original} would.
   */
  public ModelCode(Graph graph, Graph original, ModelName name) {
    this.graph = graph;
    this.name = name;
    this.weights = WeightLayout.of(graph, name.simpleName() + ".weights", initializer -> true);
    this.gpu = GpuSchedule.of(graph);
    this.source = ModelClass.write(graph, original, name, weights, gpu);
    this.classes = Javac.compile(name, source);
    this.choices = Optional.empty();
  }

  private ModelCode(ModelCode code, Choices choices) {
    this.graph = code.graph;
    this.name = code.name;
    this.weights = code.weights;
    this.gpu = code.gpu;
    this.source = code.source;
    this.classes = code.classes;
    this.choices = Optional.of(choices);
  }

  /** Returns the same class, with tuned choices beside it. */
  public ModelCode with(Choices tuned) {
    return new ModelCode(this, tuned);
  }

  public String source() {
    return source;
  }

  /** Returns the CUDA C++ of the kernels, if any node is on a GPU. */
  public Optional<String> cudaSource() {
    return gpu.map(GpuSchedule::source);
  }

  public Model load(LoadOptions options) {
    return ModelJar.instantiate(
        new MemoryClassLoader(classes, resources(), weightsPath(), weights), name, options);
  }

  /** Writes the jar whole or not at all. Equal graphs give equal bytes on one JDK. */
  public void writeJar(Path file) {
    Map<String, byte[]> compiled = resources();
    AtomicFile.write(
        file,
        out -> {
          JarWriter jar = new JarWriter(out, ModelJar.manifest(name));
          for (var entry : classes.entrySet()) {
            jar.add(entry.getKey().replace('.', '/') + ".class", entry.getValue());
          }
          jar.add(ModelJar.notePath(name, ".java"), source.getBytes(StandardCharsets.UTF_8));
          jar.add(
              ModelJar.notePath(name, ".ir"),
              Printer.print(graph, weights).getBytes(StandardCharsets.UTF_8));
          for (var entry : compiled.entrySet()) {
            jar.add(entry.getKey(), entry.getValue());
          }
          jar.addWeights(weightsPath(), weights);
          jar.finish();
        });
  }

  /**
   * Returns the PTX and the tuned choices by path, if there are any. Only this needs {@code nvcc}.
   */
  private synchronized Map<String, byte[]> resources() {
    if (resources == null) {
      Map<String, byte[]> made = new TreeMap<>();
      cudaSource()
          .ifPresent(
              cuda -> made.put(name.path() + ".ptx", Nvcc.find(System.getenv()).compile(cuda)));
      choices.ifPresent(
          tuned ->
              made.put(
                  name.path() + Choices.EXTENSION, tuned.text().getBytes(StandardCharsets.UTF_8)));
      resources = made;
    }
    return resources;
  }

  private String weightsPath() {
    return name.path() + ".weights";
  }
}
