package dev.ingot.runtime.dnnl;

import com.sun.jna.NativeLibrary;
import dev.ingot.runtime.x86.Isa;
import dev.ingot.tensor.IngotException;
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

  private static @Nullable dnnl_engine engine;

  private Library() {}

  /**
   * Loads the native code, unless that has been done.
   *
   * @throws IngotException if there is none for this system
   */
  public static void load() {
    engine();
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

  /**
   * Returns the instructions for Ingot's own routines, which follow oneDNN's choice. They use the
   * calling convention and the system calls of Linux.
   */
  public static Optional<Isa> isa() {
    load();
    if (!Loader.getPlatform().equals("linux-x86_64")
        || openMp().isEmpty()
        || !has(dnnl.dnnl_cpu_isa_avx2)) {
      return Optional.empty();
    }
    return Optional.of(has(dnnl.dnnl_cpu_isa_avx512_core) ? Isa.AVX512 : Isa.AVX2);
  }

  /** Returns the path of the OpenMP runtime that oneDNN was loaded with. */
  static Optional<String> openMp() {
    Map<String, String> loaded = Loader.getLoadedLibraries();
    return OPEN_MP.stream().map(loaded::get).filter(Objects::nonNull).findFirst();
  }

  private static boolean has(int instructions) {
    load();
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
        throw new IngotException(
            "oneDNN cannot be loaded on %s (Linux needs glibc 2.34 or later): %s"
                .formatted(Loader.getPlatform(), failure.getMessage()),
            failure);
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
