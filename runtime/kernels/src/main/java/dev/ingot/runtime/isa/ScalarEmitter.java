package dev.ingot.runtime.isa;

import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;

/**
 * Emits arithmetic on 64-bit integers and pointers, and control flow. A {@link Place} is a general
 * register or memory here, and a number has at most 32 bits. No flags outlive a method.
 */
public interface ScalarEmitter {
  void load(Register result, Place source);

  /** Loads 32 bits, and clears the rest. */
  void loadInt(Register result, Place source);

  void loadAddress(Register result, Memory source);

  /**
   * Copies {@code source} to {@code result} if {@code left} is above {@code right}, where both are
   * unsigned and have 32 bits. It does not branch.
   */
  void loadIfAbove(Register result, Register source, Register left, Memory right);

  void store(Memory target, Register value);

  void set(Place target, long value);

  void add(Place target, long value);

  void add(Register target, Place value);

  void addTo(Place target, Register value);

  void subtract(Register target, Place value);

  void multiply(Register target, Place value);

  /** Asks for a line of memory in the first-level cache. No address is an error. */
  void prefetchToL1(Memory line);

  /** Asks for a line of memory in the second-level cache. No address is an error. */
  void prefetchToL2(Memory line);

  /** Puts {@code label} at the next instruction. */
  Label place(Label label);

  void jump(Label target);

  void jumpIfZero(Register value, Label target);

  void jumpIfLess(Register left, Place right, Label target);

  /** Takes one off {@code counter}, and jumps unless that leaves zero. */
  void countDown(Place counter, Label target);

  /** Shifts the lowest bit out of {@code bits}, and jumps if it was zero. */
  void shiftOutAndJumpIfClear(Register bits, Label target);

  /**
   * Adds {@code value} to memory atomically, and leaves the old contents in it. Other threads see
   * no access of this thread move across it.
   */
  void fetchAndAdd(Register value, Memory target);

  /** Loads what another thread has added to, and with it sees all that thread's earlier stores. */
  void loadAcquire(Register result, Memory source);

  /** Tells the processor that this is a waiting loop. */
  void pause();

  /** Stores the floating-point control word, in at most eight bytes. */
  void storeFloatMode(Memory target);

  /** Sets the floating-point control word, as {@link Isa#floatMode} gives it. */
  void loadFloatMode(Memory source);

  /** Calls a kernel, which may change every register. */
  void call(Register kernel);

  /** Returns the memory that is {@code offset} bytes above the stack pointer of the caller. */
  Memory callersStack(long offset);

  void ret();

  /**
   * Begins a function that C calls, and that may then change every register. Its two arguments
   * arrive in {@code R3} and {@code R4}. The stack pointer ends on a cache line, below {@code
   * frameBytes} of free memory.
   */
  void enter(CallingConvention convention, int frameBytes);

  /** Undoes {@link #enter}, ahead of {@link #ret}. */
  void leave(CallingConvention convention, int frameBytes);

  /**
   * Calls C after {@link #enter}. That may change the first 32 bytes of the frame and every
   * register but {@code R3} and {@code R4}. The result is in {@code R0}.
   *
   * @param function holds the address, relative to {@code R3} or {@code R4}
   * @param argument the only one, which a function without parameters ignores
   */
  void callC(CallingConvention convention, Memory function, Place argument);
}
