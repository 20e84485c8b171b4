package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.ffi.NativeEnvironment;
import dev.ingot.runtime.ffi.NativeFunction;
import dev.ingot.runtime.ffi.OperatingSystem;
import dev.ingot.runtime.ffi.SharedLibrary;
import dev.ingot.runtime.thread.ThreadLimit;
import dev.ingot.runtime.thread.ThreadPool;
import dev.ingot.runtime.thread.ThreadTeam;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.bytedeco.javacpp.Loader;

/**
 * The OpenMP runtime that comes with oneDNN.
 *
 * <p>Its environment variables are meant for other programs. With them oneDNN may get fewer threads
 * than it has divided its work for, or too small a stack, and the thread that loads the runtime may
 * be pinned to one core, as are then all threads that it starts. So on Linux it does not see them.
 */
public final class OpenMp {
  /** The runtimes that oneDNN is built with outside Linux, by JavaCPP's names. */
  private static final List<String> NAMES = List.of("vcomp140", "gomp@.1", "iomp5", "omp");

  /** The variables that count. They only say how long an idle thread spins. */
  private static final Set<String> HEEDED = Set.of("OMP_WAIT_POLICY", "GOMP_SPINCOUNT");

  private final SharedLibrary library;
  private int openMicrosoftTeams;
  private int microsoftThreadCount;

  private OpenMp(SharedLibrary library) {
    this.library = library;
  }

  /** Loads libgomp on Linux, before oneDNN would bring it in with all the environment in sight. */
  static void preload(Path gomp) {
    NativeEnvironment.without(
        name -> (name.startsWith("OMP_") || name.startsWith("GOMP_")) && !HEEDED.contains(name),
        () -> SharedLibrary.open(gomp.toString()));
  }

  /** Returns the runtime that oneDNN, which is loaded, calls. A build of it may have none. */
  static Optional<OpenMp> ofOneDnn() {
    if (OperatingSystem.LINUX.isCurrent()) {
      // Linux binds oneDNN to the first runtime in the process, which may not be the bundled one.
      return Optional.of(new OpenMp(SharedLibrary.system()));
    }
    Map<String, String> paths = Loader.getLoadedLibraries();
    return NAMES.stream()
        .map(paths::get)
        .filter(Objects::nonNull)
        .findFirst()
        .map(path -> new OpenMp(SharedLibrary.open(path)));
  }

  /**
   * Checks, before a call, that OpenMP can replace the threads of the calling thread's pool. oneDNN
   * runs small problems on a part of the team, for which libgomp ends the other threads and later
   * starts new ones, maybe before the old have gone. A team of two has no such part.
   *
   * @throws IngotException if the system allows too few threads
   */
  public static void requireRoomForThreadPool() {
    if (ThreadPool.team() instanceof GnuTeam team && team.size > 2) {
      ThreadLimit.requireRoom(2 * (team.size - 2));
    }
  }

  /**
   * Moves the calling thread's pool to this runtime, unless it is there. A primitive must run with
   * the thread count that it was created with, so this precedes all that a thread asks of oneDNN.
   *
   * @throws IngotException if the system allows too few threads
   */
  void takeOverThreadPool() {
    if (!(ThreadPool.team() instanceof Team)) {
      int size = ThreadPool.size();
      ThreadPool.moveTo(
          () -> OperatingSystem.WINDOWS.isCurrent() ? new MicrosoftTeam(size) : startGnuTeam(size));
    }
  }

  private GnuTeam startGnuTeam(int wanted) {
    // A runtime that was there before Ingot, as under LD_PRELOAD, has read all of the variables.
    GnuTeam team =
        new GnuTeam(Math.min(wanted, (int) library.function("omp_get_thread_limit").call()));
    library.function("omp_set_max_active_levels").call(1);
    setThreadCount(team.size);
    if (team.size > 1) {
      ThreadLimit.start(team.size - 1, () -> team.run(team.threadNumberFunction(), 0));
    }
    return team;
  }

  private void setThreadCount(int count) {
    library.function("omp_set_dynamic").call(0);
    library.function("omp_set_num_threads").call(count);
  }

  /** The threads that OpenMP keeps for the calling thread, and ends with it. */
  private abstract class Team implements ThreadTeam {
    private final long threadNumber = library.function("omp_get_thread_num").address();

    @Override
    public long threadNumberFunction() {
      return threadNumber;
    }
  }

  /** A team of libgomp, or of LLVM's runtime, which has the same entry point. */
  private final class GnuTeam extends Team {
    private final int size;
    private final NativeFunction parallel = library.function("GOMP_parallel");

    GnuTeam(int size) {
      this.size = size;
    }

    @Override
    public void run(long function, long argument) {
      parallel.call(function, argument, size, 0);
    }

    @Override
    public void close() {}
  }

  /**
   * A team of Visual C++'s runtime, whose default thread count may be one for the whole process.
   * That must not change under a primitive, so all teams that are open together set the first
   * one's. JIT kernels name their count in each call.
   */
  private final class MicrosoftTeam extends Team {
    private final int size;
    private final NativeFunction sizeNextFork = library.function("_vcomp_set_num_threads");
    private final NativeFunction fork = library.function("_vcomp_fork");

    MicrosoftTeam(int size) {
      this.size = size;
      synchronized (OpenMp.this) {
        if (openMicrosoftTeams++ == 0) {
          microsoftThreadCount = size;
        }
        setThreadCount(microsoftThreadCount);
      }
    }

    @Override
    public void run(long function, long argument) {
      sizeNextFork.call(size);
      // In parallel, with one argument.
      fork.call(1, 1, function, argument);
    }

    @Override
    public void close() {
      synchronized (OpenMp.this) {
        openMicrosoftTeams--;
      }
    }
  }
}
