package dev.ingot.runtime.x86;

import static dev.ingot.runtime.x86.X86Registers.R12;
import static dev.ingot.runtime.x86.X86Registers.R13;
import static dev.ingot.runtime.x86.X86Registers.R14;
import static dev.ingot.runtime.x86.X86Registers.R15;
import static dev.ingot.runtime.x86.X86Registers.RAX;
import static dev.ingot.runtime.x86.X86Registers.RBP;
import static dev.ingot.runtime.x86.X86Registers.RBX;
import static dev.ingot.runtime.x86.X86Registers.RCX;
import static dev.ingot.runtime.x86.X86Registers.RDI;
import static dev.ingot.runtime.x86.X86Registers.RDX;
import static dev.ingot.runtime.x86.X86Registers.RSI;
import static dev.ingot.runtime.x86.X86Registers.RSP;

import dev.ingot.runtime.isa.CallingConvention;
import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.ScalarEmitter;
import dev.ingot.runtime.x86.ScalarOpcode.Immediate;
import dev.ingot.runtime.x86.ScalarOpcode.Single;
import dev.ingot.runtime.x86.X86Assembler.Condition;
import dev.ingot.runtime.x86.X86Assembler.Width;
import java.util.List;

/** The scalar instructions on x86-64, where nearly each is one of the processor's. */
public final class X86Scalars implements ScalarEmitter {
  private static final int LINE_BYTES = 64;
  private static final int PAGE_BYTES = 4096;

  /** Windows preserves the low 16 bytes of the vector registers from this one up to 15. */
  private static final int FIRST_PRESERVED_VECTOR = 6;

  private static final int PRESERVED_VECTORS = 10;
  private static final int XMM_BYTES = 16;

  private final X86Assembler out;

  public X86Scalars(CodeBuffer buffer) {
    out = new X86Assembler(buffer);
  }

  @Override
  public void load(Register result, Place source) {
    out.emit(ScalarOpcode.LOAD, result, source);
  }

  @Override
  public void loadInt(Register result, Place source) {
    out.emit(ScalarOpcode.LOAD_INT, result, source);
  }

  @Override
  public void loadAddress(Register result, Memory source) {
    out.emit(ScalarOpcode.LOAD_ADDRESS, result, source);
  }

  @Override
  public void loadIfAbove(Register result, Register source, Register left, Memory right) {
    out.emit(ScalarOpcode.COMPARE_INT, left, right);
    out.emit(ScalarOpcode.LOAD_IF_ABOVE, result, source);
  }

  @Override
  public void store(Memory target, Register value) {
    out.emit(ScalarOpcode.STORE, value, target);
  }

  @Override
  public void set(Place target, long value) {
    out.emit(Immediate.SET, target, value);
  }

  @Override
  public void add(Place target, long value) {
    out.emit(Immediate.ADD, target, value);
  }

  @Override
  public void add(Register target, Place value) {
    out.emit(ScalarOpcode.ADD, target, value);
  }

  @Override
  public void addTo(Place target, Register value) {
    out.emit(ScalarOpcode.ADD_TO, value, target);
  }

  @Override
  public void subtract(Register target, Place value) {
    out.emit(ScalarOpcode.SUBTRACT, target, value);
  }

  @Override
  public void multiply(Register target, Place value) {
    out.emit(ScalarOpcode.MULTIPLY, target, value);
  }

  @Override
  public void prefetchToL1(Memory line) {
    out.emit(Single.PREFETCH_TO_L1, line);
  }

  @Override
  public void prefetchToL2(Memory line) {
    out.emit(Single.PREFETCH_TO_L2, line);
  }

  @Override
  public Label place(Label label) {
    return out.place(label);
  }

  @Override
  public void jump(Label target) {
    out.jump(Condition.ALWAYS, target);
  }

  @Override
  public void jumpIfZero(Register value, Label target) {
    out.emit(ScalarOpcode.TEST, value, value);
    out.jump(Condition.ZERO, target);
  }

  @Override
  public void jumpIfLess(Register left, Place right, Label target) {
    out.emit(ScalarOpcode.COMPARE, left, right);
    out.jump(Condition.LESS, target);
  }

  @Override
  public void countDown(Place counter, Label target) {
    out.emit(Single.DECREMENT, counter);
    out.jump(Condition.NOT_ZERO, target);
  }

  @Override
  public void shiftOutAndJumpIfClear(Register bits, Label target) {
    out.emit(Single.HALVE, bits);
    out.jump(Condition.NO_CARRY, target);
  }

  @Override
  public void fetchAndAdd(Register value, Memory target) {
    out.emit(ScalarOpcode.FETCH_AND_ADD, value, target);
  }

  @Override
  public void loadAcquire(Register result, Memory source) {
    load(result, source);
  }

  @Override
  public void pause() {
    out.pause();
  }

  @Override
  public void storeFloatMode(Memory target) {
    out.emit(Single.STORE_FLOAT_MODE, target);
  }

  @Override
  public void loadFloatMode(Memory source) {
    out.emit(Single.LOAD_FLOAT_MODE, source);
  }

  @Override
  public void call(Register kernel) {
    out.emit(Single.CALL, kernel);
  }

  @Override
  public Memory callersStack(long offset) {
    // The return address lies in between.
    return RSP.at(Long.BYTES + offset);
  }

  @Override
  public void ret() {
    out.ret();
  }

  /**
   * Above the frame lie the vectors that Windows preserves, and then the stack pointer to restore.
   */
  @Override
  public void enter(CallingConvention convention, int frameBytes) {
    preserved(convention).forEach(register -> out.emit(Single.PUSH, register));
    int bytes = savedStackPointer(frameBytes).offset() + Long.BYTES;
    // Windows grows a stack by one guard page at a time, so each page is touched in order.
    for (int depth = PAGE_BYTES; depth < bytes + LINE_BYTES; depth += PAGE_BYTES) {
      load(RAX, RSP.at(-depth));
    }
    load(RAX, RSP);
    add(RSP, -bytes);
    out.emit(Immediate.AND, RSP, -LINE_BYTES);
    store(savedStackPointer(frameBytes), RAX);
    movePreservedVectors(convention, VectorOpcode.STORE, frameBytes);
    load(RBX, firstArgument(convention));
    load(RBP, convention == CallingConvention.WINDOWS ? RDX : RSI);
  }

  @Override
  public void leave(CallingConvention convention, int frameBytes) {
    out.clearUpperLanes();
    movePreservedVectors(convention, VectorOpcode.LOAD, frameBytes);
    load(RSP, savedStackPointer(frameBytes));
    List<Register> preserved = preserved(convention);
    for (int i = preserved.size() - 1; i >= 0; i--) {
      out.emit(Single.POP, preserved.get(i));
    }
  }

  @Override
  public void callC(CallingConvention convention, Memory function, Place argument) {
    out.clearUpperLanes();
    load(firstArgument(convention), argument);
    out.emit(Single.CALL, function);
  }

  private void movePreservedVectors(CallingConvention convention, VectorOpcode op, int frameBytes) {
    for (int i = 0; convention == CallingConvention.WINDOWS && i < PRESERVED_VECTORS; i++) {
      Vector preserved = new Vector(FIRST_PRESERVED_VECTOR + i);
      Memory slot = RSP.at(frameBytes + (long) i * XMM_BYTES);
      out.emit(op, Width.XMM, preserved, X86Vectors.NONE, slot, X86Assembler.NO_IMMEDIATE);
    }
  }

  private static Memory savedStackPointer(int frameBytes) {
    return RSP.at((long) frameBytes + PRESERVED_VECTORS * XMM_BYTES);
  }

  private static List<Register> preserved(CallingConvention convention) {
    return convention == CallingConvention.WINDOWS
        ? List.of(RBX, RBP, RSI, RDI, R12, R13, R14, R15)
        : List.of(RBX, RBP, R12, R13, R14, R15);
  }

  private static Register firstArgument(CallingConvention convention) {
    return convention == CallingConvention.WINDOWS ? RCX : RDI;
  }
}
