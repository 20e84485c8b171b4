package dev.ingot.runtime.jit;

import dev.ingot.runtime.isa.Isa;

/**
 * Describes machine code. Equal descriptions give equal code, so each is a record.
 *
 * <p>A JIT kernel is called by the {@link TaskDispatcher} with a count, some addresses and some
 * {@link KernelSize}s. What grows with a batch, a length or an image is among those, and is no part
 * of the record. A JIT kernel may read up to a vector past the end of a row, but writes nothing
 * outside its result.
 */
public interface JitKernel {
  /** Emits the body, which may change any register and its own arguments. */
  void emit(Code code);

  /** Returns the machine code. */
  default byte[] assemble(Isa isa) {
    Code code = new Code(isa);
    emit(code);
    return code.finish();
  }
}
