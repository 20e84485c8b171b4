package dev.ingot.runtime.cpu;

import dev.ingot.runtime.ffi.OperatingSystem;
import dev.ingot.runtime.isa.CallingConvention;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.tensor.IngotException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * The processor that this process runs on. Asking oneDNN instead would load 90 MB of code, which a
 * plan of JIT kernels never needs.
 */
public final class HostCpu {
  private static final String ARCHITECTURE = System.getProperty("os.arch", "");
  private static final CpuDescription CPU = describe();
  private static final Optional<Isa> ISA = findIsa();

  private HostCpu() {}

  /**
   * Returns the instructions for JIT kernels. They keep to any limit that the environment sets for
   * oneDNN.
   */
  public static Optional<Isa> isa() {
    return ISA;
  }

  /**
   * Returns the fastest way in which code for {@code isa} multiplies bytes here, within the limit
   * that the environment sets for oneDNN. The first ARMv8 cores have none.
   */
  public static Optional<DotProduct> dotProduct(Isa isa) {
    if (isa == Isa.NEON) {
      return has(CpuFeature.DOT_PRODUCT) ? Optional.of(DotProduct.SDOT) : Optional.empty();
    }
    boolean allowed = !List.of("avx2", "avx512_core").contains(isaLimit());
    boolean vnni = has(isa == Isa.AVX512 ? CpuFeature.AVX512_VNNI : CpuFeature.AVX_VNNI);
    return Optional.of(allowed && vnni ? DotProduct.VNNI : DotProduct.PAIRS);
  }

  /** Returns how this system calls generated code. */
  public static CallingConvention callingConvention() {
    return OperatingSystem.WINDOWS.isCurrent() ? CallingConvention.WINDOWS : CallingConvention.UNIX;
  }

  /** Tells whether the processor has a feature, and the operating system supports it. */
  public static boolean has(CpuFeature feature) {
    return CPU.features().contains(feature);
  }

  /**
   * Tells whether the vector adders can work while all multipliers do. They can on AMD's cores from
   * Zen 3 on, which was also their first with VAES.
   */
  public static boolean hasSpareAdders() {
    return has(CpuFeature.SSE4A) && has(CpuFeature.VAES);
  }

  /** Returns the size of a core's second-level cache. */
  public static long cacheBytes() {
    // Some virtual machines report nonsense, so the size stays within that of real cores.
    return CPU.cacheBytes() == 0
        ? 1 << 20
        : Math.max(256 << 10, Math.min(2 << 20, CPU.cacheBytes()));
  }

  public static boolean isX86() {
    return ARCHITECTURE.equals("amd64") || ARCHITECTURE.equals("x86_64");
  }

  public static boolean isArm64() {
    return ARCHITECTURE.equals("aarch64");
  }

  private static CpuDescription describe() {
    try {
      if (isX86()) {
        return OperatingSystem.LINUX.isCurrent()
            ? CpuDescription.ofLinuxOnX86().orElseGet(Cpuid::describe)
            : Cpuid.describe();
      }
      return isArm64() ? CpuDescription.ofArm() : new CpuDescription(Set.of(), 0);
    } catch (IngotException noNativeCode) {
      // Then no JIT kernel could run either.
      return new CpuDescription(Set.of(), 0);
    }
  }

  private static Optional<Isa> findIsa() {
    if (OperatingSystem.OTHER.isCurrent()) {
      return Optional.empty();
    }
    if (isArm64()) {
      return Optional.of(Isa.NEON);
    }
    String limit = isaLimit();
    if (!has(CpuFeature.AVX2)
        || !has(CpuFeature.FMA)
        || limit.equals("sse41")
        || limit.equals("avx")) {
      return Optional.empty();
    }
    boolean avx512 =
        has(CpuFeature.AVX512_F)
            && has(CpuFeature.AVX512_DQ)
            && has(CpuFeature.AVX512_BW)
            && has(CpuFeature.AVX512_VL);
    return Optional.of(avx512 && !limit.startsWith("avx2") ? Isa.AVX512 : Isa.AVX2);
  }

  private static String isaLimit() {
    String former = System.getenv().getOrDefault("DNNL_MAX_CPU_ISA", "");
    return System.getenv().getOrDefault("ONEDNN_MAX_CPU_ISA", former).toLowerCase(Locale.ROOT);
  }
}
