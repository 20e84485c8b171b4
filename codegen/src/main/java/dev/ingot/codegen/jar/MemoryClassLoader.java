package dev.ingot.codegen.jar;

import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.ir.weights.WeightReader;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.weights.WeightSupplier;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLConnection;
import java.net.URLStreamHandler;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Serves what a model's jar would hold, without the jar. Its own contents come before its parent's.
 */
final class MemoryClassLoader extends ClassLoader implements WeightSupplier {
  private final Map<String, byte[]> classes;
  private final Map<String, byte[]> resources;
  private final String weightsPath;
  private final WeightLayout weights;
  private final WeightReader reader;

  MemoryClassLoader(
      Map<String, byte[]> classes,
      Map<String, byte[]> resources,
      String weightsPath,
      WeightLayout weights) {
    super(Model.class.getClassLoader());
    this.classes = classes;
    this.resources = resources;
    this.weightsPath = weightsPath;
    this.weights = weights;
    this.reader = weights.reader();
  }

  @Override
  public long weightsLength() {
    return reader.length();
  }

  @Override
  public void readWeights(long offset, ByteBuffer target) {
    reader.read(offset, target);
  }

  @Override
  protected synchronized Class<?> loadClass(String name, boolean resolve)
      throws ClassNotFoundException {
    byte[] bytes = classes.get(name);
    if (bytes == null) {
      return super.loadClass(name, resolve);
    }
    Class<?> loaded = findLoadedClass(name);
    return loaded != null ? loaded : defineClass(name, bytes, 0, bytes.length);
  }

  @Override
  @SuppressWarnings("deprecation") // URL.of, which replaces this constructor, needs Java 20.
  public @Nullable URL getResource(String name) {
    if (!name.equals(weightsPath) && !resources.containsKey(name)) {
      return super.getResource(name);
    }
    try {
      return new URL("memory", null, -1, name, new Handler(name));
    } catch (MalformedURLException e) {
      throw new IllegalStateException(e);
    }
  }

  private final class Handler extends URLStreamHandler {
    private final String name;

    Handler(String name) {
      this.name = name;
    }

    @Override
    protected URLConnection openConnection(URL url) {
      return new URLConnection(url) {
        @Override
        public void connect() {
          connected = true;
        }

        @Override
        public InputStream getInputStream() {
          byte[] bytes = resources.get(name);
          return bytes == null ? weights.open() : new ByteArrayInputStream(bytes);
        }
      };
    }
  }
}
