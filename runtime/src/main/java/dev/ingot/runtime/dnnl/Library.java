package dev.ingot.runtime.dnnl;

import com.sun.jna.NativeLibrary;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.bytedeco.dnnl.dnnl_engine;
import org.bytedeco.dnnl.global.dnnl;
import org.bytedeco.javacpp.Loader;
import org.jspecify.annotations.Nullable;

/** The oneDNN library, which is loaded once and keeps one engine for the life of the process. */
public final class Library {
  /** The OpenMP runtimes that oneDNN is built with, by JavaCPP's names. */
  private static final List<String> OPEN_MP = List.of("gomp@.1", "iomp5", "omp");

  private static final String LINUX_OPEN_MP = "/org/bytedeco/dnnl/linux-x86_64/libgomp.so.1";

  private static @Nullable dnnl_engine engine;
  private static @Nullable String unpackedOpenMp;

  private Library() {}

  /**
   * Loads the native code that every model needs, unless that has been done. Where Ingot generates
   * routines that is only OpenMP, and oneDNN follows when a plan first asks for it.
   *
   * @throws IngotException if there is none for this system
   */
  public static void load() {
    openMp();
  }

  /**
   * Sets the size of the calling thread's OpenMP team. A primitive must run with the count that it
   * was created with.
   */
  public static void useThreads(int count) {
    Optional<String> openMp = openMp();
    if (openMp.isPresent()) {
      NativeLibrary.getInstance(openMp.get())
          .getFunction("omp_set_num_threads")
          .invokeVoid(new Object[] {count});
    } else if (count != Runtime.getRuntime().availableProcessors()) {
      throw new IngotException(
          "cannot run on " + count + " threads: oneDNN has no OpenMP on this system");
    }
  }

  /** Starts to load oneDNN, for a caller that will need it and has other work first. */
  public static void loadAhead() {
    Thread loader = new Thread(Library::engine, "ingot-load");
    loader.setDaemon(true);
    // A failure comes again where oneDNN is needed, and is reported there.
    loader.setUncaughtExceptionHandler((thread, failure) -> {});
    loader.start();
  }

  /** Tells whether int8 kernels sum in 32 bits. Otherwise pairs of products saturate at 16. */
  public static boolean hasVnni() {
    return has(dnnl.dnnl_cpu_isa_avx2_vnni) || has(dnnl.dnnl_cpu_isa_avx512_core_vnni);
  }

  /** Tells whether the processor multiplies bf16, as any does that has AMX. */
  public static boolean hasBf16() {
    return has(dnnl.dnnl_cpu_isa_avx512_core_bf16);
  }

  /** Tells whether oneDNN has code for bf16, even if that is slower than its code for f32. */
  public static boolean canEmulateBf16() {
    return has(dnnl.dnnl_cpu_isa_avx512_core);
  }

  /** Returns the path of the OpenMP runtime that comes with oneDNN. */
  static synchronized Optional<String> openMp() {
    if (unpackedOpenMp == null && Host.isa().isPresent()) {
      unpackedOpenMp = unpackOpenMp();
    }
    if (unpackedOpenMp != null) {
      return Optional.of(unpackedOpenMp);
    }
    engine();
    Map<String, String> loaded = Loader.getLoadedLibraries();
    return OPEN_MP.stream().map(loaded::get).filter(Objects::nonNull).findFirst();
  }

  /** Unpacks OpenMP to where JavaCPP will find it too, and loads it. */
  private static String unpackOpenMp() {
    try {
      File file = Loader.cacheResource(Library.class, LINUX_OPEN_MP);
      if (file == null) {
        throw new IOException(LINUX_OPEN_MP + " is not on the class path");
      }
      NativeLibrary.getInstance(file.getPath());
      return file.getPath();
    } catch (IOException | LinkageError failure) {
      throw cannotLoad(failure);
    }
  }

  private static IngotException cannotLoad(Throwable failure) {
    return new IngotException(
        "oneDNN cannot be loaded on %s (Linux needs glibc 2.34 or later): %s"
            .formatted(Loader.getPlatform(), failure.getMessage()),
        failure);
  }

  private static boolean has(int instructions) {
    engine();
    return (dnnl.dnnl_get_effective_cpu_isa() & instructions) == instructions;
  }

  static synchronized dnnl_engine engine() {
    if (engine == null) {
      try {
        Loader.load(dnnl.class);
        dnnl_engine created = new dnnl_engine();
        check(dnnl.dnnl_engine_create(created, dnnl.dnnl_cpu, 0), "create an engine");
        engine = created;
      } catch (LinkageError failure) {
        throw cannotLoad(failure);
      }
    }
    return engine;
  }

  static void check(int status, String action) {
    if (status == dnnl.dnnl_out_of_memory) {
      throw new IngotException("oneDNN has too little memory to " + action);
    }
    if (status != dnnl.dnnl_success) {
      throw new IllegalStateException("oneDNN failed to " + action + ", with status " + status);
    }
  }
}
