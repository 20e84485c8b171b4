package dev.ingot.runtime.cpu;

import dev.ingot.runtime.ffi.NativeFunction;
import dev.ingot.runtime.offheap.ExecutableMemory;
import dev.ingot.runtime.offheap.NativeMemory;
import java.nio.IntBuffer;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.Set;

/** Asks an x86 processor itself what it has, which works on every operating system. */
final class Cpuid {
  private static final String CPUID = "0fa2";
  private static final String XGETBV = "0f01d0";

  private static final int EAX = 0;
  private static final int EBX = 1;
  private static final int ECX = 2;
  private static final int EDX = 3;

  /** The bits of XCR0 that say which registers the operating system saves. */
  private static final int YMM_STATE = 0x06;

  private static final int ZMM_STATE = 0xE6;

  private static final int OSXSAVE = 27;
  private static final int INTEL_CACHES = 4;
  private static final int AMD_FEATURES = 0x80000001;
  private static final int AMD_CACHES = 0x80000006;
  private static final int MAX_CACHES = 8;

  private Cpuid() {}

  static CpuDescription describe() {
    Set<CpuFeature> features = EnumSet.noneOf(CpuFeature.class);
    int basic = run(CPUID, 1, 0)[ECX];
    if (run(CPUID, 0, 0)[EAX] < 7 || !isSet(basic, OSXSAVE)) {
      return new CpuDescription(features, 0);
    }
    int saved = run(XGETBV, 0, 0)[EAX];
    boolean ymm = (saved & YMM_STATE) == YMM_STATE;
    boolean zmm = (saved & ZMM_STATE) == ZMM_STATE;
    int[] extended = run(CPUID, 7, 0);
    for (CpuFeature feature : CpuFeature.values()) {
      boolean present =
          switch (feature) {
            case FMA -> ymm && isSet(basic, 12);
            case AVX2 -> ymm && isSet(extended[EBX], 5);
            case AVX_VNNI -> ymm && extended[EAX] >= 1 && isSet(run(CPUID, 7, 1)[EAX], 4);
            case AVX512_F -> zmm && isSet(extended[EBX], 16);
            case AVX512_DQ -> zmm && isSet(extended[EBX], 17);
            case AVX512_BW -> zmm && isSet(extended[EBX], 30);
            case AVX512_VL -> zmm && isSet(extended[EBX], 31);
            case AVX512_VNNI -> zmm && isSet(extended[ECX], 11);
            case AMX_INT8 -> zmm && isSet(extended[EDX], 25);
            case SSE4A -> isSet(run(CPUID, AMD_FEATURES, 0)[ECX], 6);
            case VAES -> ymm && isSet(extended[ECX], 9);
            case DOT_PRODUCT -> false;
          };
      if (present) {
        features.add(feature);
      }
    }
    return new CpuDescription(features, cacheBytes());
  }

  /** Intel lists its caches in one leaf, which AMD leaves empty. */
  private static long cacheBytes() {
    for (int index = 0; index < MAX_CACHES; index++) {
      int[] cache = run(CPUID, INTEL_CACHES, index);
      if ((cache[EAX] & 31) != 0 && (cache[EAX] >> 5 & 7) == 2) {
        long ways = (cache[EBX] >>> 22) + 1L;
        long partitions = (cache[EBX] >> 12 & 1023) + 1L;
        long lineBytes = (cache[EBX] & 4095) + 1L;
        return ways * partitions * lineBytes * (cache[ECX] + 1L);
      }
    }
    return (long) (run(CPUID, AMD_CACHES, 0)[ECX] >>> 16) << 10;
  }

  /** Runs one instruction, and returns EAX, EBX, ECX and EDX. */
  private static int[] run(String instruction, int eax, int ecx) {
    String function =
        "4989c8" // mov r8, rcx
            + "4989d9" // mov r9, rbx
            + "418b00" // mov eax, [r8]
            + "418b4808" // mov ecx, [r8 + 8]
            + instruction
            + "418900" // mov [r8], eax
            + "41895804" // mov [r8 + 4], ebx
            + "41894808" // mov [r8 + 8], ecx
            + "4189500c" // mov [r8 + 12], edx
            + "4c89cb" // mov rbx, r9
            + "c3"; // ret
    int[] registers = {eax, 0, ecx, 0};
    int bytes = registers.length * Integer.BYTES;
    try (ExecutableMemory code = new ExecutableMemory(HexFormat.of().parseHex(function));
        NativeMemory memory = new NativeMemory(bytes)) {
      IntBuffer shared = memory.span().buffer(0, bytes).asIntBuffer().put(0, registers);
      long address = memory.span().address();
      // RCX is the first argument on Windows, and the fourth elsewhere.
      new NativeFunction(code.address()).call(address, 0, 0, address);
      shared.get(0, registers);
    }
    return registers;
  }

  private static boolean isSet(int register, int bit) {
    return (register >>> bit & 1) != 0;
  }
}
