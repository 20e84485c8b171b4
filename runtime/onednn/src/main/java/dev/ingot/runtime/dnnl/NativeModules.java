package dev.ingot.runtime.dnnl;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds JavaCPP's jars of native libraries on the module path. Each is a module, which no class
 * loader sees unless another requires it, and a module cannot require one for only some platforms.
 */
final class NativeModules {
  private NativeModules() {}

  /** Returns a resource of the jar that an artifact of {@code org.bytedeco} has for a platform. */
  static Optional<URL> find(String artifact, String platform, String resource) {
    String path = System.getProperty("jdk.module.path");
    if (path == null) {
      return Optional.empty();
    }
    Optional<ModuleReference> module =
        ModuleFinder.of(
                Stream.of(path.split(File.pathSeparator)).map(Path::of).toArray(Path[]::new))
            .find("org.bytedeco." + artifact + "." + platform.replace('-', '.'));
    if (module.isEmpty()) {
      return Optional.empty();
    }
    try (ModuleReader reader = module.get().open()) {
      Optional<URI> found = reader.find(resource);
      return found.isPresent() ? Optional.of(found.get().toURL()) : Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
