package dev.ingot.codegen.jar;

import dev.ingot.codegen.source.ModelName;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.SourceText;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.ZipEntry;

/** A compiled jar on disk, for tools that learn the model's class from the jar's manifest. */
public final class ModelJar {
  /** Where a jar keeps files for people to read, out of javac's sight. */
  public static final String NOTES = "META-INF/ingot/";

  private static final Attributes.Name CLASS = new Attributes.Name("Ingot-Model");
  private static final Attributes.Name FORMAT = new Attributes.Name("Ingot-Format");

  private final Path file;
  private final ModelName name;
  private final SourceText ir;

  private ModelJar(Path file, ModelName name, SourceText ir) {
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
      return new ModelJar(file, name, new SourceText(file + "!" + name.simpleName() + ".ir", text));
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /** Returns the graph that the class was generated from. Its large parameters cannot be loaded. */
  public Graph graph() {
    return GraphParser.parse(ir, file);
  }

  /** Loads the model, in a class loader of its own. This runs the jar's code. */
  public Model load(LoadOptions options) {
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
