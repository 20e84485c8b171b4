package dev.ingot.runtime.weights;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.module.ModuleReader;
import java.lang.module.ResolvedModule;
import java.net.URI;
import java.net.URL;
import java.net.URLConnection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Ties a model's class to the resources that it was compiled with. A class stays loaded while its
 * jar or its folder is replaced, and its loader then serves another model's under the same names.
 *
 * <p>A resource is known by its CRC-32, and weights by the CRC-32 of their own checksums. A class
 * that states none is tied to the resources that it reads first.
 */
public final class Resources {
  private static final ClassValue<Map<String, Long>> CHECKSUMS =
      new ClassValue<>() {
        @Override
        protected Map<String, Long> computeValue(Class<?> model) {
          return new ConcurrentHashMap<>();
        }
      };

  /** Makes something of a resource. */
  @FunctionalInterface
  public interface Reader<T> {
    T readFrom(InputStream in) throws IOException;
  }

  private Resources() {}

  /** Notes the checksums that a class states, by the names of its resources. */
  @SuppressWarnings("ReturnValueIgnored")
  public static void tie(Class<?> model, Map<String, Long> checksums) {
    CHECKSUMS.get(model).putAll(checksums);
    // This loads the nested classes, which by the first call could be a later build's.
    model.getDeclaredClasses();
  }

  /** Tells whether the class was compiled with a resource of this name. */
  public static boolean isStated(Class<?> model, String name) {
    return CHECKSUMS.get(model).containsKey(name);
  }

  /**
   * Reads all of a resource.
   *
   * @throws IngotException if it is missing, cannot be read, or is not the model's
   */
  public static <T> T read(Class<?> model, String name, Reader<T> reader) {
    try (CheckedInputStream in = new CheckedInputStream(open(model, name), new CRC32())) {
      T contents = reader.readFrom(in);
      in.transferTo(OutputStream.nullOutputStream());
      verify(model, name, in.getChecksum().getValue());
      return contents;
    } catch (IOException failure) {
      throw FileWeights.unreadable(place(model, name), failure);
    }
  }

  /**
   * Opens a resource, if there is one, without checking it. This goes around the JDK's cache of
   * jars, which keeps a file open for ever, and serves it to the loaders of its successors too.
   */
  public static @Nullable InputStream openIfPresent(Class<?> model, String name)
      throws IOException {
    URL url = locate(model, name);
    if (url == null) {
      // A class loader may serve a stream without having a URL for it.
      return model.getResourceAsStream(name);
    }
    URLConnection connection = url.openConnection();
    connection.setUseCaches(false);
    return connection.getInputStream();
  }

  /**
   * Returns where a resource lies, if it has a URL. A named module shows the resources in its
   * packages to no other module's {@code getResource}, but its reader finds them.
   */
  static @Nullable URL locate(Class<?> model, String name) throws IOException {
    URL url = model.getResource(name);
    Module module = model.getModule();
    if (url != null || module.getLayer() == null) {
      return url;
    }
    ResolvedModule resolved =
        module.getLayer().configuration().findModule(module.getName()).orElseThrow();
    try (ModuleReader reader = resolved.reference().open()) {
      Optional<URI> found = reader.find(model.getPackageName().replace('.', '/') + "/" + name);
      return found.isPresent() ? found.get().toURL() : null;
    }
  }

  /** Returns what messages call a resource. */
  public static String place(Class<?> model, String name) {
    return name + " of " + model.getName();
  }

  static InputStream open(Class<?> model, String name) throws IOException {
    InputStream in = openIfPresent(model, name);
    if (in == null) {
      throw new IngotException(place(model, name) + ": is not on the class path");
    }
    return in;
  }

  static void verify(Class<?> model, String name, long checksum) {
    if (CHECKSUMS.get(model).computeIfAbsent(name, first -> checksum) != checksum) {
      throw new IngotException(
          place(model, name)
              + ": does not belong to this class: it is damaged, or the model's files were replaced after the class was loaded. Load a new jar in a new class loader, as Ingot.load does, or restart");
    }
  }
}
