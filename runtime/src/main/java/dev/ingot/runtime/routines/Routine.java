package dev.ingot.runtime.routines;

import dev.ingot.runtime.x86.Isa;

/**
 * Describes machine code. Equal descriptions give equal code, so each is a record.
 *
 * <p>A routine is called by the {@link Dispatcher} with a count and some addresses. It may read up
 * to a vector past the end of a row, but writes nothing outside its result.
 */
public interface Routine {
  /** Emits the body, which may change any register and its own arguments. */
  void emit(Code code);

  /** Returns the machine code. */
  default byte[] assemble(Isa isa) {
    Code code = new Code(isa);
    emit(code);
    return code.finish();
  }
}
