package dev.ingot.runtime.jit;

import dev.ingot.runtime.x86.Assembler;
import dev.ingot.runtime.x86.Assembler.Condition;
import dev.ingot.runtime.x86.Assembler.Label;
import dev.ingot.runtime.x86.Assembler.Width;
import dev.ingot.runtime.x86.Isa;
import dev.ingot.runtime.x86.Place;
import dev.ingot.runtime.x86.Place.Memory;
import dev.ingot.runtime.x86.Place.Register;
import dev.ingot.runtime.x86.Place.Vector;
import dev.ingot.runtime.x86.ScalarOp;
import dev.ingot.runtime.x86.VectorOp;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A JIT kernel that is being written, in operations that mean the same on each instruction set. */
public final class Code {
  /** The number of vector registers, counted from the last, that an {@link Epilogue} may change. */
  static final int TEMPORARIES = 4;

  /** The number of vectors on the stack that an {@link Epilogue} may change. */
  static final int EPILOGUE_SPILLS = 16;

  /** Points at the size arguments. A JIT kernel that has none may change it. */
  static final Register SIZES = Register.R15;

  /** Where a {@link Size} is multiplied out. A JIT kernel without size arguments may change it. */
  private static final Register SIZE_PRODUCT = Register.R14;

  private static final Vector NONE = new Vector(0);
  private static final Vector MASK_REGISTER = new Vector(1);
  private static final Vector SHIFT_LEFT = new Vector(6);

  private final Isa isa;
  private final Width width;
  private final Assembler assembler = new Assembler();
  private final Map<Integer, Place> floats = new HashMap<>();

  Code(Isa isa) {
    this.isa = isa;
    this.width = isa == Isa.AVX512 ? Width.ZMM : Width.YMM;
  }

  Isa isa() {
    return isa;
  }

  Assembler assembler() {
    return assembler;
  }

  byte[] finish() {
    assembler.ret();
    return assembler.finish();
  }

  /** Returns the first argument of every JIT kernel, which is at least 1. */
  Memory count() {
    return Register.RSP.at(Long.BYTES);
  }

  /** Returns one of the arguments that follow the count. */
  Memory address(int index) {
    return Register.RSP.at((index + 2L) * Long.BYTES);
  }

  /** Returns room for a vector on the stack, which an {@link Epilogue} leaves alone. */
  Memory spill(int index) {
    return epilogueSpill(EPILOGUE_SPILLS + index);
  }

  Memory epilogueSpill(int index) {
    return Register.RSP.at(
        Long.BYTES + TaskDispatcher.ARGUMENT_BYTES + (long) index * isa.vectorBytes());
  }

  Vector temporary(int index) {
    return new Vector(isa.registers() - 1 - index);
  }

  /** Returns a vector with {@code value} in each lane. */
  Place constant(float value) {
    return bits(Float.floatToRawIntBits(value));
  }

  Place bits(int value) {
    Place place = floats.get(value);
    if (place == null) {
      place = lanes(isa.lanes(), value, 0);
      floats.put(value, place);
    }
    return place;
  }

  /** Returns a vector with the bits {@code inside} in the first lanes, and others in the rest. */
  Place lanes(int count, int inside, int outside) {
    int[] values = new int[isa.lanes()];
    Arrays.fill(values, outside);
    Arrays.fill(values, 0, count, inside);
    return assembler.constant(values);
  }

  void emit(VectorOp op, Vector result, Vector left, Place right) {
    emit(op, result, left, right, Assembler.NO_IMMEDIATE);
  }

  void emit(VectorOp op, Vector result, Vector left, Place right, int immediate) {
    assembler.emit(op, width, result, left, right, immediate);
  }

  void emit(VectorOp op, Vector result, Place operand) {
    emit(op, result, NONE, operand);
  }

  void emit(VectorOp op, Vector result, Place operand, int immediate) {
    emit(op, result, NONE, operand, immediate);
  }

  void load(Vector result, Place source) {
    emit(VectorOp.LOAD, result, source);
  }

  /** Returns {@code register} after loading it with a constant. */
  Vector fill(Vector register, float value) {
    if (Float.floatToRawIntBits(value) == 0) {
      emit(VectorOp.XOR, register, register, register);
    } else {
      load(register, constant(value));
    }
    return register;
  }

  void shiftLeft(Vector value, int bits) {
    emit(VectorOp.SHIFT, SHIFT_LEFT, value, value, bits);
  }

  void store(Memory target, Vector value) {
    emit(VectorOp.STORE, value, target);
  }

  /** Stores the first {@code lanes} floats. It may change the first temporary. */
  void store(Memory target, Vector value, int lanes) {
    if (lanes == isa.lanes()) {
      store(target, value);
    } else if (isa == Isa.AVX512) {
      storeMasked(VectorOp.STORE, target, value, lanes);
    } else if (lanes == 1 || lanes == 4) {
      narrow(lanes == 1 ? VectorOp.STORE_FLOAT : VectorOp.STORE, value, NONE, target);
    } else {
      load(temporary(0), lanes(lanes, -1, 0));
      emit(VectorOp.STORE_SELECTED, value, temporary(0), target);
    }
  }

  /**
   * Stores the first {@code lanes} integers, which fit a byte, as bytes. It may change them and the
   * first temporary.
   */
  void storeBytes(Memory target, Vector value, int lanes, boolean signed) {
    if (isa == Isa.AVX512) {
      storeMasked(VectorOp.STORE_BYTES, target, value, lanes);
      return;
    }
    emit(VectorOp.EXTRACT_HALF, value, temporary(0), 1);
    narrow(VectorOp.PACK_INTS, value, value, temporary(0));
    narrow(
        signed ? VectorOp.PACK_SIGNED_SHORTS : VectorOp.PACK_UNSIGNED_SHORTS, value, value, value);
    if (lanes == isa.lanes()) {
      narrow(VectorOp.STORE_LONG, value, NONE, target);
      return;
    }
    for (int lane = 0; lane < lanes; lane++) {
      Memory place = target.base().at((long) target.offset() + lane);
      assembler.emit(VectorOp.STORE_BYTE, Width.XMM, value, NONE, place, lane);
    }
  }

  /**
   * Sets the mask to the lanes for which a comparison holds. For AVX2 the mask is the first
   * temporary, and a partial store changes it on either instruction set.
   */
  void compare(Vector left, FloatPredicate comparison, Place right) {
    Vector mask = isa == Isa.AVX512 ? MASK_REGISTER : temporary(0);
    emit(VectorOp.COMPARE, mask, left, right, comparison.code);
  }

  /** Copies the lanes of {@code source} that the mask has into {@code result}. */
  void blend(Vector result, Place source) {
    if (isa == Isa.AVX512) {
      assembler.emit(VectorOp.LOAD, Width.MASKED_ZMM, result, NONE, source, Assembler.NO_IMMEDIATE);
    } else {
      emit(VectorOp.BLEND, result, result, source, temporary(0).number() << 4);
    }
  }

  /** Sets each lane of {@code x} to one of two values, by a comparison. It changes the mask. */
  void select(Vector x, FloatPredicate comparison, Place right, Place ifSo, Place otherwise) {
    compare(x, comparison, right);
    load(x, otherwise);
    blend(x, ifSo);
  }

  /** Makes {@code result} NaN wherever {@code source} is. The mask must be those lanes. */
  void spreadNan(Vector result, Vector source) {
    if (isa == Isa.AVX512) {
      blend(result, source);
    } else {
      // A lane of all ones is a NaN, and a union is cheaper than a blend.
      emit(VectorOp.OR, result, result, temporary(0));
    }
  }

  /**
   * Takes the maximum or the minimum of each value and {@code limit}, keeping NaN. It changes the
   * first temporary.
   */
  void bound(VectorOp op, float limit, List<Vector> values) {
    Vector filled = fill(temporary(0), limit);
    values.forEach(x -> emit(op, x, filled, x));
  }

  /** Emits an instruction on the first four lanes of registers below 16. */
  void narrow(VectorOp op, Vector first, Vector middle, Place last) {
    assembler.emit(op, Width.XMM, first, middle, last, Assembler.NO_IMMEDIATE);
  }

  void load(Register register, Place source) {
    assembler.emit(ScalarOp.LOAD, register, source);
  }

  void add(Place pointer, long bytes) {
    if (bytes != 0) {
      assembler.emit(ScalarOp.Immediate.ADD, pointer, bytes);
    }
  }

  void add(Place pointer, Size bytes) {
    if (bytes.isFixed()) {
      add(pointer, bytes.factor());
    } else if (pointer instanceof Register register
        && bytes.factor() == 1
        && bytes.arguments().size() == 1) {
      assembler.emit(ScalarOp.ADD, register, argument(bytes));
    } else {
      evaluate(SIZE_PRODUCT, bytes);
      assembler.emit(ScalarOp.ADD_TO, SIZE_PRODUCT, pointer);
    }
  }

  /** Returns the place of a size that is one argument as it was passed. */
  Memory argument(Size size) {
    return argument(size.arguments().get(0));
  }

  private static Memory argument(int index) {
    return SIZES.at((long) index * Long.BYTES);
  }

  private void evaluate(Register result, Size size) {
    List<Integer> factors = size.arguments();
    if (size.factor() == 1 && !size.isFixed()) {
      load(result, argument(size));
      factors = factors.subList(1, factors.size());
    } else {
      assembler.emit(ScalarOp.Immediate.SET, result, size.factor());
    }
    for (int index : factors) {
      assembler.emit(ScalarOp.MULTIPLY, result, argument(index));
    }
  }

  /** Runs {@code body} as often as {@code counter} says, which counts down to zero. */
  void repeat(Place counter, Runnable body) {
    Label top = assembler.place(new Label());
    body.run();
    assembler.emit(ScalarOp.Single.DECREMENT, counter);
    assembler.jump(Condition.NOT_ZERO, top);
  }

  void repeat(Size times, Register counter, Runnable body) {
    if (times.isFixed()) {
      repeat(times.factor(), counter, body);
    } else {
      evaluate(counter, times);
      repeat(counter, body);
    }
  }

  void repeat(long times, Register counter, Runnable body) {
    if (times == 1) {
      body.run();
    } else if (times > 1) {
      assembler.emit(ScalarOp.Immediate.SET, counter, times);
      repeat(counter, body);
    }
  }

  /**
   * Points {@code pointer} at {@code offset} bytes from {@code line} and runs {@code body}, unless
   * the line is null because it lies in the padding.
   */
  void withLine(Register pointer, Memory line, Register offset, Runnable body) {
    Label end = new Label();
    load(pointer, line);
    assembler.emit(ScalarOp.TEST, pointer, pointer);
    assembler.jump(Condition.ZERO, end);
    assembler.emit(ScalarOp.ADD, pointer, offset);
    body.run();
    assembler.place(end);
  }

  /** Runs one of two bodies, by whether {@code condition} holds zero. */
  void branch(Register condition, Runnable ifNotZero, Runnable ifZero) {
    Label zero = new Label();
    Label end = new Label();
    assembler.emit(ScalarOp.TEST, condition, condition);
    assembler.jump(Condition.ZERO, zero);
    ifNotZero.run();
    assembler.jump(Condition.ALWAYS, end);
    assembler.place(zero);
    ifZero.run();
    assembler.place(end);
  }

  void clear(Register register) {
    assembler.emit(ScalarOp.Immediate.SET, register, 0);
  }

  private void storeMasked(VectorOp op, Memory target, Vector value, int lanes) {
    boolean whole = lanes == isa.lanes();
    if (!whole) {
      narrow(VectorOp.LOAD_MASK, MASK_REGISTER, NONE, assembler.constant((1 << lanes) - 1));
    }
    assembler.emit(
        op, whole ? Width.ZMM : Width.MASKED_ZMM, value, NONE, target, Assembler.NO_IMMEDIATE);
  }
}
