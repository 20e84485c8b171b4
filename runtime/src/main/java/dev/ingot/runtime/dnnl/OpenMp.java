package dev.ingot.runtime.dnnl;

import com.sun.jna.NativeLibrary;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.bytedeco.javacpp.Loader;
import org.jspecify.annotations.Nullable;

/** The OpenMP runtime that comes with oneDNN, on whose threads Ingot's own routines run too. */
public final class OpenMp {
  /** The runtimes that oneDNN is built with, by JavaCPP's names. */
  private static final List<String> NAMES = List.of("gomp@.1", "iomp5", "omp");

  private static final String ON_LINUX = "/org/bytedeco/dnnl/linux-x86_64/libgomp.so.1";

  /** JNA unloads a library that nothing refers to, and each thread's settings would go with it. */
  private static @Nullable NativeLibrary loaded;

  private OpenMp() {}

  /**
   * Loads the native code that every model needs, unless that has been done. Where Ingot generates
   * routines that is only OpenMP, and oneDNN follows when a plan first asks for it.
   *
   * @throws IngotException if there is none for this system
   */
  public static void load() {
    library();
  }

  /**
   * Sets the size of the calling thread's team. A primitive must run with the count that it was
   * created with.
   */
  public static void useThreads(int count) {
    Optional<NativeLibrary> library = library();
    if (library.isPresent()) {
      library.get().getFunction("omp_set_num_threads").invokeVoid(new Object[] {count});
    } else if (count != Runtime.getRuntime().availableProcessors()) {
      throw new IngotException(
          "cannot run on " + count + " threads: oneDNN has no OpenMP on this system");
    }
  }

  static synchronized Optional<NativeLibrary> library() {
    if (loaded == null) {
      try {
        Optional<String> path = Host.isa().isPresent() ? Optional.of(unpacked()) : besideOneDnn();
        loaded = path.map(NativeLibrary::getInstance).orElse(null);
      } catch (IOException | LinkageError failure) {
        throw OneDnn.cannotLoad(failure);
      }
    }
    return Optional.ofNullable(loaded);
  }

  /** Unpacks it alone, to where JavaCPP will find it too. */
  private static String unpacked() throws IOException {
    File file = Loader.cacheResource(OpenMp.class, ON_LINUX);
    if (file == null) {
      throw new IOException(ON_LINUX + " is not on the class path");
    }
    return file.getPath();
  }

  private static Optional<String> besideOneDnn() {
    OneDnn.engine();
    Map<String, String> paths = Loader.getLoadedLibraries();
    return NAMES.stream().map(paths::get).filter(Objects::nonNull).findFirst();
  }
}
