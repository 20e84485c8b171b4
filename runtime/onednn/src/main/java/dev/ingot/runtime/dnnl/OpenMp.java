package dev.ingot.runtime.dnnl;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.bytedeco.dnnl.global.dnnl;
import org.bytedeco.javacpp.Loader;
import org.jspecify.annotations.Nullable;

/**
 * The OpenMP runtime that comes with oneDNN, on whose threads JIT kernels run too.
 *
 * <p>Its environment variables are meant for other programs. With them oneDNN may get fewer threads
 * than it has divided its work for, or too small a stack, and the thread that loads the runtime may
 * be pinned to one core, as are then all threads that it starts. So the runtime does not see them.
 */
public final class OpenMp {
  /** The runtimes that oneDNN is built with, by JavaCPP's names. */
  private static final List<String> NAMES = List.of("gomp@.1", "iomp5", "omp");

  /** The variables that count. They only say how long an idle thread spins. */
  private static final Set<String> HEEDED = Set.of("OMP_WAIT_POLICY", "GOMP_SPINCOUNT");

  /** JNA unloads a library that nothing refers to, and each thread's settings would go with it. */
  private static @Nullable NativeLibrary loaded;

  private static @Nullable File gompFile;

  private OpenMp() {}

  /** Does the part of {@link #load} that needs no JNA. */
  public static void unpack() {
    if (Platform.isLinux()) {
      gompFile();
    }
  }

  /**
   * Loads the native code that every model needs, unless that has been done. On Linux that is only
   * OpenMP, and oneDNN follows when a plan first asks for it.
   *
   * @throws IngotException if there is none for this system
   */
  public static void load() {
    library();
  }

  /**
   * Starts the calling thread's pool, with {@code count} threads. A primitive must run with the
   * count that it was created with.
   *
   * @throws IngotException if the system allows too few threads
   */
  public static void useThreads(int count) {
    Optional<NativeLibrary> library = library();
    if (library.isEmpty()) {
      if (count != Runtime.getRuntime().availableProcessors()) {
        throw new IngotException(
            "cannot run on " + count + " threads: oneDNN has no OpenMP on this system");
      }
      return;
    }
    // A runtime that was there before Ingot, as under LD_PRELOAD, has read all of the variables.
    NativeLibrary runtime = library.get();
    int size = Math.min(count, runtime.getFunction("omp_get_thread_limit").invokeInt(null));
    set(runtime, "omp_set_dynamic", 0);
    set(runtime, "omp_set_max_active_levels", 1);
    set(runtime, "omp_set_num_threads", size);
    if (Platform.isLinux() && size > 1) {
      ThreadLimit.start(
          size - 1, () -> ThreadPool.run(ThreadPool.threadNumberFunction(), 0, false));
    }
  }

  /**
   * Checks, before a call, that the calling thread's pool can replace its threads. oneDNN runs
   * small problems on a part of the thread pool, for which OpenMP ends the other threads and later
   * starts new ones, maybe before the old have gone. A thread pool of two has no such part.
   *
   * @throws IngotException if the system allows too few threads
   */
  public static void requireRoomForThreadPool() {
    if (Platform.isLinux() && OneDnn.isLoaded() && ThreadPool.size() > 2) {
      ThreadLimit.requireRoom(2 * (ThreadPool.size() - 2));
    }
  }

  /** Returns where to find the functions that oneDNN calls. */
  private static synchronized Optional<NativeLibrary> library() {
    try {
      if (loaded == null) {
        loaded = Platform.isLinux() ? bundledGomp() : besideOneDnn().orElse(null);
      }
    } catch (LinkageError failure) {
      throw OneDnn.cannotLoad(failure);
    }
    // Linux binds oneDNN to the first runtime in the process, which may not be the bundled one.
    return Platform.isLinux()
        ? Optional.of(NativeLibrary.getProcess())
        : Optional.ofNullable(loaded);
  }

  /** Unpacks libgomp alone, to where JavaCPP will find it too. */
  private static synchronized File gompFile() {
    if (gompFile == null) {
      String resource = "/org/bytedeco/dnnl/" + Loader.getPlatform() + "/libgomp.so.1";
      try {
        gompFile = Loader.cacheResource(OpenMp.class, resource);
        if (gompFile == null) {
          throw new IOException(resource + " is not on the class path");
        }
      } catch (IOException failure) {
        throw OneDnn.cannotLoad(failure);
      }
    }
    return gompFile;
  }

  private static NativeLibrary bundledGomp() {
    File file = gompFile();
    return NativeEnvironment.without(
        name -> (name.startsWith("OMP_") || name.startsWith("GOMP_")) && !HEEDED.contains(name),
        () -> NativeLibrary.getInstance(file.getPath()));
  }

  private static Optional<NativeLibrary> besideOneDnn() {
    Loader.load(dnnl.class);
    Map<String, String> paths = Loader.getLoadedLibraries();
    return NAMES.stream()
        .map(paths::get)
        .filter(Objects::nonNull)
        .findFirst()
        .map(NativeLibrary::getInstance);
  }

  private static void set(NativeLibrary runtime, String function, int value) {
    runtime.getFunction(function).invokeVoid(new Object[] {value});
  }
}
