package dev.ingot.runtime.aot;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.JitKernel;

/** A JIT kernel that was assembled ahead of time, for the instruction set of its plan. */
@SuppressWarnings("ArrayRecordComponent") // A plan has each kernel once, so identity is equality.
record MachineCode(byte[] bytes) implements JitKernel {
  @Override
  public void emit(Code code) {
    throw new UnsupportedOperationException("this kernel is assembled already");
  }

  @Override
  public byte[] assemble(Isa isa) {
    return bytes;
  }
}
