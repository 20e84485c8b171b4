package dev.ingot.runtime.cpu;

/** The extensions of an instruction set that JIT kernels ask for, or tell processors apart by. */
public enum CpuFeature {
  FMA("fma"),
  AVX2("avx2"),
  AVX_VNNI("avx_vnni"),
  AVX512_F("avx512f"),
  AVX512_DQ("avx512dq"),
  AVX512_BW("avx512bw"),
  AVX512_VL("avx512vl"),
  AVX512_VNNI("avx512_vnni"),
  AMX_INT8("amx_int8"),
  /** Only AMD's processors have it. */
  SSE4A("sse4a"),
  VAES("vaes"),
  /** ARM's {@code sdot} and {@code udot}. */
  DOT_PRODUCT("asimddp");

  /** Its name in Linux's {@code /proc/cpuinfo}. */
  final String flag;

  CpuFeature(String flag) {
    this.flag = flag;
  }
}
