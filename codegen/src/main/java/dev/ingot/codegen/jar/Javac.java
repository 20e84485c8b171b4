package dev.ingot.codegen.jar;

import dev.ingot.codegen.source.ModelName;
import dev.ingot.ir.op.Op;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;
import org.jspecify.annotations.Nullable;

/** Compiles generated source in memory, against the runtime alone. */
final class Javac {
  /** Generated code uses a handful of old JDK classes, so it needs no slow {@code --release}. */
  private static final List<String> OPTIONS =
      List.of(
          "-source",
          "17",
          "-target",
          "17",
          "-Xlint:-options",
          "-proc:none",
          "-g",
          "-parameters",
          "-implicit:none");

  /** One class of each jar whose types generated code, or what it calls, may name. */
  private static final List<Class<?>> CLASS_PATH =
      List.of(
          Model.class,
          TableStore.class,
          Span.class,
          Recorder.class,
          Dims.class,
          Op.class,
          Tensor.class,
          Nullable.class);

  /**
   * Kept open, since indexing the JDK and the runtime's jars takes longer than most compilations.
   */
  private static @Nullable StandardJavaFileManager files;

  private Javac() {}

  /** Returns class files by binary name. */
  static synchronized SortedMap<String, byte[]> compile(ModelName name, String source) {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    if (compiler == null) {
      throw new IngotException(
          "compiling a model needs a JDK, but this Java has no compiler: "
              + System.getProperty("java.home"));
    }
    if (files == null) {
      files = openFiles(compiler);
    }
    JavaFileObject unit =
        new SimpleJavaFileObject(
            URI.create("memory:/" + name.path() + ".java"), JavaFileObject.Kind.SOURCE) {
          @Override
          public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return source;
          }
        };
    Map<String, ByteArrayOutputStream> written = new TreeMap<>();
    StringWriter log = new StringWriter();
    if (!compiler
        .getTask(log, inMemory(files, written), null, OPTIONS, null, List.of(unit))
        .call()) {
      throw new IllegalStateException("the generated class does not compile:\n" + log);
    }
    SortedMap<String, byte[]> classes = new TreeMap<>();
    written.forEach((className, bytes) -> classes.put(className, bytes.toByteArray()));
    return classes;
  }

  private static StandardJavaFileManager openFiles(JavaCompiler compiler) {
    StandardJavaFileManager opened = compiler.getStandardFileManager(null, null, null);
    try {
      opened.setLocationFromPaths(
          StandardLocation.CLASS_PATH, CLASS_PATH.stream().map(Javac::home).distinct().toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return opened;
  }

  private static JavaFileManager inMemory(
      JavaFileManager files, Map<String, ByteArrayOutputStream> written) {
    return new ForwardingJavaFileManager<>(files) {
      @Override
      public JavaFileObject getJavaFileForOutput(
          Location location, String className, JavaFileObject.Kind kind, FileObject sibling) {
        return new SimpleJavaFileObject(URI.create("memory:/" + className + kind.extension), kind) {
          @Override
          public OutputStream openOutputStream() {
            return written.computeIfAbsent(className, any -> new ByteArrayOutputStream());
          }
        };
      }
    };
  }

  /** Returns the jar or folder of a class. Under a build tool it is not on the JVM's class path. */
  private static Path home(Class<?> type) {
    try {
      return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException("cannot find where " + type + " lies", e);
    }
  }
}
