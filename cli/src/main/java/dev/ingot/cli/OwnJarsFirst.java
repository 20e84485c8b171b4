package dev.ingot.cli;

import java.io.File;
import java.io.PrintWriter;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Loads the command again where {@linkplain OlderLibraries older libraries come first}, and prefers
 * Ingot's jars, as Spark's setting {@code userClassPathFirst} would.
 */
final class OwnJarsFirst extends URLClassLoader {
  static {
    registerAsParallelCapable();
  }

  private OwnJarsFirst(ClassLoader parent) throws MalformedURLException {
    super(jarsOf(parent), parent);
  }

  /** As {@link Main#run}, in the classes of a new loader. */
  static int run(PrintWriter out, PrintWriter err, String... args) {
    try {
      ClassLoader loader = new OwnJarsFirst(Main.class.getClassLoader());
      // Spark finds the classes of tasks through the context's loader.
      Thread.currentThread().setContextClassLoader(loader);
      Class<?> main = loader.loadClass(Main.class.getName());
      return (Integer)
          main.getMethod("run", PrintWriter.class, PrintWriter.class, String[].class)
              .invoke(null, out, err, args);
    } catch (ReflectiveOperationException | MalformedURLException e) {
      throw new IllegalStateException("the command cannot be loaded apart from Spark", e);
    }
  }

  /** Spark gives an application's jars a loader of their own. On one class path they come last. */
  private static URL[] jarsOf(ClassLoader loader) throws MalformedURLException {
    if (loader instanceof URLClassLoader submitted) {
      return submitted.getURLs();
    }
    Deque<URL> lastFirst = new ArrayDeque<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      lastFirst.push(Path.of(entry).toUri().toURL());
    }
    return lastFirst.toArray(URL[]::new);
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    synchronized (getClassLoadingLock(name)) {
      Class<?> loaded = findLoadedClass(name);
      if (loaded != null) {
        return loaded;
      }
      boolean isOwn = findResource(name.replace('.', '/') + ".class") != null;
      return isOwn ? findClass(name) : super.loadClass(name, resolve);
    }
  }

  @Override
  public @Nullable URL getResource(String name) {
    URL own = findResource(name);
    return own != null ? own : super.getResource(name);
  }
}
