package dev.ingot.runtime.aarch64;

import static dev.ingot.runtime.aarch64.ArmAddressing.ADDRESS;
import static dev.ingot.runtime.aarch64.ArmAddressing.ANCHORS;
import static dev.ingot.runtime.aarch64.ArmAddressing.FIRST_ANCHOR;
import static dev.ingot.runtime.aarch64.ArmAddressing.SCRATCH;
import static dev.ingot.runtime.aarch64.ArmAddressing.STACK_POINTER;
import static dev.ingot.runtime.aarch64.ArmAddressing.number;

import dev.ingot.runtime.aarch64.ArmOpcode.Access;
import dev.ingot.runtime.aarch64.ArmOpcode.Branch;
import dev.ingot.runtime.isa.CallingConvention;
import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.ScalarEmitter;
import java.util.function.IntConsumer;

/**
 * The scalar instructions on AArch64, where an operand in memory passes through a scratch register.
 * All systems follow AAPCS64 in what generated code needs, so there is one calling convention.
 */
public final class ArmScalars implements ScalarEmitter {
  private static final int SECOND_SCRATCH = 17;
  private static final int FRAME_POINTER = 29;
  private static final int LINK = 30;

  // C preserves the low halves of these vector registers.
  private static final int FIRST_PRESERVED_VECTOR = 8;
  private static final int PRESERVED_VECTORS = 8;

  /**
   * The frame record and the preserved registers. A multiple of 16, as the stack pointer must be.
   */
  private static final int SAVED_BYTES = (2 + ANCHORS + PRESERVED_VECTORS) * Long.BYTES;

  private static final int PAGE_BYTES = 4096;
  private static final int LINE_BYTES = 64;
  private static final int PLDL1KEEP = 0;
  private static final int PLDL2KEEP = 2;

  final ArmAssembler out;
  final ArmAddressing addressing;

  public ArmScalars(CodeBuffer buffer) {
    out = new ArmAssembler(buffer);
    addressing = new ArmAddressing(out);
  }

  @Override
  public void load(Register result, Place source) {
    if (source instanceof Memory memory) {
      write(result, d -> addressing.access(Access.LDR_X, d, memory));
    } else {
      write(result, d -> out.add(d, number((Register) source), 0));
    }
  }

  @Override
  public void loadInt(Register result, Place source) {
    if (source instanceof Memory memory) {
      write(result, d -> addressing.access(Access.LDR_W, d, memory));
    } else {
      write(result, d -> out.emit(ArmOpcode.MOV_WORD, d, 0, number((Register) source)));
    }
  }

  @Override
  public void loadAddress(Register result, Memory source) {
    write(result, d -> addressing.add(d, number(source.base()), source.offset()));
  }

  @Override
  public void loadIfAbove(Register result, Register source, Register left, Memory right) {
    addressing.access(Access.LDR_W, SCRATCH, right);
    out.emit(ArmOpcode.CMP_WORDS, 0, number(left), SCRATCH);
    write(result, d -> out.emit(ArmOpcode.CSEL_HIGHER, d, number(source), d));
  }

  @Override
  public void store(Memory target, Register value) {
    addressing.access(Access.STR_X, number(value), target);
  }

  @Override
  public void set(Place target, long value) {
    write(target, d -> out.set(d, value));
  }

  @Override
  public void add(Place target, long value) {
    update(target, d -> addressing.add(d, d, value));
  }

  @Override
  public void add(Register target, Place value) {
    update(target, d -> out.emit(ArmOpcode.ADD, d, d, read(value)));
  }

  @Override
  public void addTo(Place target, Register value) {
    update(target, d -> out.emit(ArmOpcode.ADD, d, d, number(value)));
  }

  @Override
  public void subtract(Register target, Place value) {
    update(target, d -> out.emit(ArmOpcode.SUB, d, d, read(value)));
  }

  @Override
  public void multiply(Register target, Place value) {
    update(target, d -> out.emit(ArmOpcode.MUL, d, d, read(value)));
  }

  @Override
  public void prefetchToL1(Memory line) {
    prefetch(PLDL1KEEP, line);
  }

  @Override
  public void prefetchToL2(Memory line) {
    prefetch(PLDL2KEEP, line);
  }

  @Override
  public Label place(Label label) {
    addressing.forgetAll();
    return out.place(label);
  }

  @Override
  public void jump(Label target) {
    out.jump(Branch.ALWAYS, 0, target);
  }

  @Override
  public void jumpIfZero(Register value, Label target) {
    out.jump(Branch.CBZ, number(value), target);
  }

  @Override
  public void jumpIfLess(Register left, Place right, Label target) {
    out.emit(ArmOpcode.CMP, 0, number(left), read(right));
    out.jump(Branch.LESS, 0, target);
  }

  @Override
  public void countDown(Place counter, Label target) {
    update(counter, d -> out.emit(ArmOpcode.SUBS_1, d, d));
    out.jump(Branch.NOT_EQUAL, 0, target);
  }

  @Override
  public void shiftOutAndJumpIfClear(Register bits, Label target) {
    out.emit(ArmOpcode.TST_1, 0, number(bits));
    update(bits, d -> out.emit(ArmOpcode.LSR_1, d, d));
    out.jump(Branch.EQUAL, 0, target);
  }

  /** Takes exclusive loads and stores, since the first ARMv8 cores have no atomic addition. */
  @Override
  public void fetchAndAdd(Register value, Memory target) {
    int address = addressing.exactly(target);
    Label retry = place(new Label());
    int failed = FIRST_ANCHOR;
    out.emit(ArmOpcode.LDAXR, SCRATCH, address);
    out.emit(ArmOpcode.ADD, SECOND_SCRATCH, SCRATCH, number(value));
    out.emit(ArmOpcode.STLXR, SECOND_SCRATCH, address, failed);
    out.jump(Branch.CBNZ, failed, retry);
    write(value, d -> out.add(d, SCRATCH, 0));
  }

  @Override
  public void loadAcquire(Register result, Memory source) {
    write(result, d -> out.emit(ArmOpcode.LDAR, d, addressing.exactly(source)));
  }

  /** The hint {@code yield} takes no time on most cores, so this drains the pipeline instead. */
  @Override
  public void pause() {
    out.emit(ArmOpcode.ISB);
  }

  @Override
  public void storeFloatMode(Memory target) {
    write(target, d -> out.emit(ArmOpcode.MRS_FPCR, d, 0));
  }

  @Override
  public void loadFloatMode(Memory source) {
    out.emit(ArmOpcode.MSR_FPCR, read(source), 0);
  }

  @Override
  public void call(Register kernel) {
    out.emit(ArmOpcode.BLR, 0, number(kernel));
    addressing.forgetAll();
  }

  @Override
  public Memory callersStack(long offset) {
    return Register.SP.at(offset);
  }

  @Override
  public void ret() {
    out.emit(ArmOpcode.RET);
  }

  @Override
  public void enter(CallingConvention convention, int frameBytes) {
    // Another core wrote the kernels, and this one must not run what it had fetched before.
    out.emit(ArmOpcode.ISB);
    out.add(STACK_POINTER, STACK_POINTER, -SAVED_BYTES);
    movePreserved(Access.STR_X, Access.STR_D);
    out.add(FRAME_POINTER, STACK_POINTER, 0);
    // Windows grows a stack by one guard page at a time, so each page is touched in order.
    for (int depth = PAGE_BYTES; depth < frameBytes + LINE_BYTES; depth += PAGE_BYTES) {
      read(Register.SP.at(-depth));
    }
    out.add(SCRATCH, STACK_POINTER, -frameBytes);
    write(Register.SP, d -> out.emit(ArmOpcode.AND_MINUS_64, d, SCRATCH));
    load(Register.R3, Register.R0);
    load(Register.R4, Register.R1);
  }

  @Override
  public void leave(CallingConvention convention, int frameBytes) {
    out.add(STACK_POINTER, FRAME_POINTER, 0);
    movePreserved(Access.LDR_X, Access.LDR_D);
    out.add(STACK_POINTER, STACK_POINTER, SAVED_BYTES);
  }

  /** The two registers that outlast the call wait in anchors, which C preserves. */
  @Override
  public void callC(CallingConvention convention, Memory function, Place argument) {
    load(Register.R0, argument);
    addressing.access(Access.LDR_X, ADDRESS, function);
    out.add(FIRST_ANCHOR, number(Register.R3), 0);
    out.add(FIRST_ANCHOR + 1, number(Register.R4), 0);
    out.emit(ArmOpcode.BLR, 0, ADDRESS);
    out.add(number(Register.R3), FIRST_ANCHOR, 0);
    out.add(number(Register.R4), FIRST_ANCHOR + 1, 0);
    addressing.forgetAll();
  }

  private void movePreserved(Access general, Access vector) {
    out.emit(general, FRAME_POINTER, STACK_POINTER, 0);
    out.emit(general, LINK, STACK_POINTER, Long.BYTES);
    for (int i = 0; i < ANCHORS; i++) {
      out.emit(general, FIRST_ANCHOR + i, STACK_POINTER, (2 + i) * Long.BYTES);
    }
    for (int i = 0; i < PRESERVED_VECTORS; i++) {
      out.emit(vector, FIRST_PRESERVED_VECTOR + i, STACK_POINTER, (2 + ANCHORS + i) * Long.BYTES);
    }
  }

  /**
   * Any byte nearby names the same line nearly always, so the offset is rounded to be encodable.
   */
  private void prefetch(int kind, Memory line) {
    addressing.access(Access.PRFM, kind, line.base().at(line.offset() & -Long.BYTES));
  }

  /** Returns the number of a register that holds the value. */
  private int read(Place source) {
    if (source instanceof Memory memory) {
      addressing.access(Access.LDR_X, SCRATCH, memory);
      return SCRATCH;
    }
    return number((Register) source);
  }

  /**
   * Lets {@code instruction} compute a value in the register of a given number, for {@code target}.
   */
  private void write(Place target, IntConsumer instruction) {
    if (target instanceof Memory memory) {
      instruction.accept(SCRATCH);
      addressing.access(Access.STR_X, SCRATCH, memory);
    } else {
      instruction.accept(number((Register) target));
      addressing.forget((Register) target);
    }
  }

  /** As {@link #write}, but the register begins with the old value. */
  private void update(Place target, IntConsumer instruction) {
    read(target);
    write(target, instruction);
  }
}
