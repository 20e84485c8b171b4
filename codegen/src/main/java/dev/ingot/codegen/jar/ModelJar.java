package dev.ingot.codegen.jar;

import dev.ingot.codegen.source.DefaultOffload;
import dev.ingot.codegen.source.ModelName;
import dev.ingot.codegen.source.SizeChecks;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.SourceText;
import dev.ingot.ir.type.Requirement;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.gpu.CudaRelease;
import dev.ingot.runtime.gpu.GpuArchitecture;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.runtime.tuning.Choices;
import dev.ingot.runtime.weights.Resources;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Precision;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;

/** A compiled jar on disk, for tools that learn the model's class from the jar's manifest. */
public final class ModelJar {
  /** Where a jar keeps files for people to read, out of javac's sight. */
  public static final String NOTES = "META-INF/ingot/";

  private static final Attributes.Name CLASS = new Attributes.Name("Ingot-Model");
  private static final Attributes.Name FORMAT = new Attributes.Name("Ingot-Format");

  private final Path file;
  private final ModelName name;
  private final int format;
  private final SourceText ir;

  private ModelJar(Path file, ModelName name, int format, SourceText ir) {
    this.format = format;
    this.file = file;
    this.name = name;
    this.ir = ir;
  }

  public static ModelJar open(Path file) {
    try (JarFile jar = new JarFile(file.toFile())) {
      Manifest manifest = jar.getManifest();
      Attributes attributes = manifest == null ? new Attributes() : manifest.getMainAttributes();
      String className = attributes.getValue(CLASS);
      String format = attributes.getValue(FORMAT);
      if (className == null || format == null || !format.matches("\\d{1,9}")) {
        throw new IngotException(file + ": this jar was not made by `ingot compile`");
      }
      if (Integer.parseInt(format) > Model.VERSION) {
        throw new IngotException(
            "%s: a newer Ingot made this jar: its format is %s, and this one reads up to %d"
                .formatted(file, format, Model.VERSION));
      }
      ModelName name = new ModelName(className);
      ZipEntry entry = jar.getEntry(notePath(name, ".ir"));
      if (entry == null) {
        throw new IngotException(file + ": " + notePath(name, ".ir") + " is missing");
      }
      String text = new String(jar.getInputStream(entry).readAllBytes(), StandardCharsets.UTF_8);
      return new ModelJar(
          file,
          name,
          Integer.parseInt(format),
          new SourceText(file + "!" + name.simpleName() + ".ir", text));
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /** Returns the graph that the class was generated from. Its large parameters cannot be loaded. */
  public Graph graph() {
    return GraphParser.parse(ir, file);
  }

  /** Returns the device that the model was compiled for. */
  public Device target() {
    Graph graph = graph();
    boolean needsGpu = graph.precision() == Precision.TF32 || graph.precision() == Precision.F16;
    return graph.allNodes().stream()
        .map(node -> node.site().deviceOrHost())
        .filter(Device.Cuda.class::isInstance)
        .findFirst()
        .orElseGet(() -> needsGpu ? new Device.Cuda(0) : new Device.Host());
  }

  /** Says which GPUs and drivers the jar runs on, if it has machine code for any. */
  public Optional<String> gpuRequirements() {
    String ptx = name.path() + ".ptx";
    try (JarFile jar = new JarFile(file.toFile())) {
      List<String> built =
          Stream.of(GpuArchitecture.values())
              .filter(each -> jar.getEntry(each.cubinBeside(ptx)) != null)
              .map(GpuArchitecture::toString)
              .toList();
      if (built.isEmpty()) {
        return Optional.empty();
      }
      return CudaRelease.statedIn(jar.getInputStream(jar.getEntry(ptx)).readAllBytes())
          .map(
              release ->
                  "it runs on %s with %s or later, and on newer GPUs with a driver for CUDA %s"
                      .formatted(String.join(", ", built), release.oldestDriver(), release));
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /** Tells whether an older release made the jar, so that it must be compiled again to run. */
  public boolean isOutdated() {
    return format < Model.VERSION;
  }

  public ModelName name() {
    return name;
  }

  /**
   * Returns the graph with all its parameters, whatever release made the jar. They are read from a
   * temporary copy of the weights, which lasts until the JVM exits.
   */
  public Graph graphWithWeights() {
    String weights = name.path() + ".weights";
    try {
      Path folder = Files.createTempDirectory("ingot-jar-");
      folder.toFile().deleteOnExit();
      Path copy = folder.resolve(name.simpleName() + ".weights");
      copy.toFile().deleteOnExit();
      if (read(weights, in -> Files.copy(in, copy)).isEmpty()) {
        throw missing(weights);
      }
      return GraphParser.parse(ir, folder);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /** Returns a new embedded store with the rows that the model starts from, if it has any. */
  public Optional<TableStore> tables() {
    return read(
        name.path() + Selection.EXTENSION,
        in -> {
          TableStore store = TableStore.embedded();
          store.read(in, file.toString(), Selection.all());
          return store;
        });
  }

  /**
   * Returns the settings that the class loads with by default. This runs none of the jar's code.
   */
  public Optional<ParameterOffload> offload() {
    return DefaultOffload.find(source());
  }

  /** Returns what the class requires of the sizes that {@code bindings} leave open or fix. */
  public List<Requirement> sizeChecks(Bindings bindings) {
    Graph graph = graph();
    return SizeChecks.bound(SizeChecks.parse(source(), graph), bindings.resolve(graph));
  }

  /** Returns what tuning has chosen, if the model was tuned. */
  public Optional<Choices> choices() {
    return read(name.path() + Choices.EXTENSION, in -> Choices.parse(text(in)));
  }

  /** Reads an entry if the jar has it, and checks its CRC, which {@link JarFile} does not. */
  private <T> Optional<T> read(String path, Resources.Reader<T> reader) {
    try (JarFile jar = new JarFile(file.toFile())) {
      ZipEntry entry = jar.getEntry(path);
      if (entry == null) {
        return Optional.empty();
      }
      CheckedInputStream in = new CheckedInputStream(jar.getInputStream(entry), new CRC32());
      T contents = reader.readFrom(in);
      in.transferTo(OutputStream.nullOutputStream());
      if (in.getChecksum().getValue() != entry.getCrc()) {
        throw new IngotException(file + ": " + path + " is damaged");
      }
      return Optional.of(contents);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  private String source() {
    String path = notePath(name, ".java");
    return read(path, ModelJar::text).orElseThrow(() -> missing(path));
  }

  private static String text(InputStream in) throws IOException {
    return new String(in.readAllBytes(), StandardCharsets.UTF_8);
  }

  private IngotException missing(String path) {
    return new IngotException(file + ": " + path + " is missing");
  }

  /** Loads the model, in a class loader of its own. This runs the jar's code. */
  public Model load(LoadOptions options) {
    if (isOutdated()) {
      throw new IngotException(
          "%s: an older Ingot made this jar: its format is %d, and this one runs %d. Compile it again with `ingot compile %s -o NEW.jar`"
              .formatted(file, format, Model.VERSION, file));
    }
    try {
      return instantiate(new JarClassLoader(file.toUri().toURL(), name), name, options);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  static Model instantiate(ClassLoader loader, ModelName name, LoadOptions options) {
    try {
      return instantiate(loader.loadClass(name.qualified()), options);
    } catch (ClassNotFoundException | ClassFormatError e) {
      throw damaged(name.qualified(), e);
    }
  }

  /** Loads the model of a generated class. */
  public static Model instantiate(Class<?> generated, LoadOptions options) {
    try {
      return (Model) generated.getMethod("load", LoadOptions.class).invoke(null, options);
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof RuntimeException failure) {
        throw failure;
      }
      throw new IllegalStateException(generated.getName() + " failed to load", e);
    } catch (ReflectiveOperationException | ClassFormatError e) {
      throw damaged(generated.getName(), e);
    }
  }

  private static IngotException damaged(String className, Throwable cause) {
    return new IngotException("the class " + className + " is missing or damaged: " + cause, cause);
  }

  static Manifest manifest(ModelName name) {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
    manifest.getMainAttributes().put(CLASS, name.qualified());
    manifest.getMainAttributes().put(FORMAT, Integer.toString(Model.VERSION));
    return manifest;
  }

  static String notePath(ModelName name, String extension) {
    return NOTES + name.path() + extension;
  }
}
