package dev.ingot.runtime.dnnl;

import dev.ingot.runtime.cpu.CpuFeature;
import dev.ingot.runtime.cpu.HostCpu;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveLibrary;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import java.util.Optional;
import org.bytedeco.dnnl.global.dnnl;

/**
 * What oneDNN offers on this machine, to the calling thread's thread pool. The first question loads
 * it.
 */
public final class HostLibrary implements PrimitiveLibrary {
  /** The system property that asks for bf16 even where oneDNN has to emulate it. */
  public static final String EMULATE_BF16 = "ingot.emulateBf16";

  @Override
  public Optional<Offer> implement(PrimitiveRequest request) {
    if (absence().isPresent()) {
      return Optional.empty();
    }
    try (PrimitiveDescription description = new PrimitiveDescription(request)) {
      return description.offer();
    }
  }

  @Override
  public Optional<String> absence() {
    return OneDnn.absence();
  }

  @Override
  public boolean hasVnni() {
    return has(dnnl.dnnl_cpu_isa_avx2_vnni) || has(dnnl.dnnl_cpu_isa_avx512_core_vnni);
  }

  @Override
  public boolean hasAvx512() {
    return has(dnnl.dnnl_cpu_isa_avx512_core);
  }

  /** The processor is asked first, so that the answer loads oneDNN only where it may be yes. */
  @Override
  public boolean hasAmx() {
    return HostCpu.has(CpuFeature.AMX_INT8) && has(dnnl.dnnl_cpu_isa_avx512_core_amx);
  }

  @Override
  public Bf16 bf16() {
    if (has(dnnl.dnnl_cpu_isa_avx512_core_bf16)) {
      return Bf16.NATIVE;
    }
    return Boolean.getBoolean(EMULATE_BF16) && has(dnnl.dnnl_cpu_isa_avx512_core)
        ? Bf16.EMULATED
        : Bf16.NONE;
  }

  private static boolean has(int instructions) {
    return OneDnn.absence().isEmpty()
        && (dnnl.dnnl_get_effective_cpu_isa() & instructions) == instructions;
  }
}
