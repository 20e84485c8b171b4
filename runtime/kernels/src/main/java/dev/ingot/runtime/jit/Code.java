package dev.ingot.runtime.jit;

import dev.ingot.runtime.aarch64.ArmScalars;
import dev.ingot.runtime.aarch64.NeonVectors;
import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.ScalarEmitter;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorEmitter;
import dev.ingot.runtime.isa.VectorLoad;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.x86.Avx2Vectors;
import dev.ingot.runtime.x86.Avx512Vectors;
import dev.ingot.runtime.x86.X86Scalars;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * A JIT kernel that is being emitted: its arguments, constants and loops, over the two emitters of
 * an instruction set. The commonest instructions have a shorthand here.
 */
public final class Code {
  /** The number of vector registers, counted from the last, that an {@link Epilogue} may change. */
  public static final int TEMPORARIES = 4;

  /** The number of vectors on the stack that an {@link Epilogue} may change. */
  static final int EPILOGUE_SPILLS = 16;

  /** Points at the size arguments. A JIT kernel that has none may change it. */
  static final Register SIZES = Register.R14;

  /**
   * Where a {@link KernelSize} is multiplied out. A JIT kernel without size arguments may change
   * it.
   */
  private static final Register SIZE_PRODUCT = Register.R13;

  private final Isa isa;
  private final CodeBuffer buffer;
  private final ScalarEmitter scalar;
  private final VectorEmitter vector;
  private final Map<Integer, Place> floats = new HashMap<>();

  Code(Isa isa) {
    this.isa = isa;
    buffer = new CodeBuffer(isa.vectorBytes());
    if (isa == Isa.NEON) {
      ArmScalars arm = new ArmScalars(buffer);
      scalar = arm;
      vector = new NeonVectors(arm);
    } else {
      scalar = new X86Scalars(buffer);
      vector = isa == Isa.AVX512 ? new Avx512Vectors(buffer) : new Avx2Vectors(buffer);
    }
  }

  public Isa isa() {
    return isa;
  }

  public ScalarEmitter scalar() {
    return scalar;
  }

  public VectorEmitter vector() {
    return vector;
  }

  byte[] finish() {
    scalar.ret();
    return buffer.finish();
  }

  /** Returns the first argument of every JIT kernel, which is at least 1. */
  public Memory count() {
    return scalar.callersStack(0);
  }

  /** Returns one of the arguments that follow the count. */
  public Memory address(int index) {
    return scalar.callersStack((index + 1L) * Long.BYTES);
  }

  /** Returns room for a vector on the stack, which an {@link Epilogue} leaves alone. */
  public Memory spill(int index) {
    return epilogueSpill(EPILOGUE_SPILLS + index);
  }

  Memory epilogueSpill(int index) {
    return scalar.callersStack(TaskDispatcher.spillOffset(isa, index));
  }

  public Vector temporary(int index) {
    return isa.temporary(index);
  }

  /** Returns a vector with {@code value} in each lane. */
  public Place constant(float value) {
    return bits(Float.floatToRawIntBits(value));
  }

  /** Returns a vector with a whole number in each lane, as a float. */
  public Place constant(IntUnaryOperator byLane) {
    return buffer.constant(
        IntStream.range(0, isa.lanes())
            .map(lane -> Float.floatToRawIntBits((float) byLane.applyAsInt(lane)))
            .toArray());
  }

  public Place bits(int value) {
    Place place = floats.get(value);
    if (place == null) {
      place = lanes(isa.lanes(), value, 0);
      floats.put(value, place);
    }
    return place;
  }

  /** Returns a vector with the bits {@code inside} in the first lanes, and others in the rest. */
  public Place lanes(int count, int inside, int outside) {
    int[] values = new int[isa.lanes()];
    Arrays.fill(values, outside);
    Arrays.fill(values, 0, count, inside);
    return buffer.constant(values);
  }

  public void emit(VectorOp op, Vector result, Vector left, Place right) {
    vector.emit(op, result, left, right);
  }

  public void emit(UnaryVectorOp op, Vector result, Vector operand) {
    vector.emit(op, result, operand);
  }

  public void load(Vector result, Place source) {
    vector.load(result, source);
  }

  public void load(VectorLoad how, Vector result, Memory source) {
    vector.load(how, result, source);
  }

  public void broadcast(Vector result, Memory source) {
    vector.load(VectorLoad.BROADCAST, result, source);
  }

  /** Returns {@code register} after loading it with a constant. */
  public Vector fill(Vector register, float value) {
    if (Float.floatToRawIntBits(value) == 0) {
      vector.clear(register);
    } else {
      load(register, constant(value));
    }
    return register;
  }

  public void store(Memory target, Vector value) {
    vector.store(target, value, isa.lanes());
  }

  /** See {@link VectorEmitter#store}. */
  public void store(Memory target, Vector value, int lanes) {
    vector.store(target, value, lanes);
  }

  /** See {@link VectorEmitter#compare}. */
  public void compare(Vector left, FloatPredicate comparison, Place right) {
    vector.compare(left, comparison, right);
  }

  /** See {@link VectorEmitter#blend}. */
  public void blend(Vector result, Place source) {
    vector.blend(result, source);
  }

  /** Sets each lane of {@code x} to one of two values, by a comparison. It changes the mask. */
  public void select(
      Vector x, FloatPredicate comparison, Place right, Place ifSo, Place otherwise) {
    compare(x, comparison, right);
    load(x, otherwise);
    blend(x, ifSo);
  }

  /**
   * Takes the maximum or the minimum of each value and {@code limit}, keeping NaN. It changes the
   * first temporary.
   */
  void bound(VectorOp op, float limit, List<Vector> values) {
    Vector filled = fill(temporary(0), limit);
    values.forEach(x -> emit(op, x, filled, x));
  }

  public void load(Register register, Place source) {
    scalar.load(register, source);
  }

  public void add(Place pointer, long bytes) {
    if (bytes != 0) {
      scalar.add(pointer, bytes);
    }
  }

  public void add(Place pointer, KernelSize bytes) {
    if (bytes.isFixed()) {
      add(pointer, bytes.factor());
    } else if (pointer instanceof Register register
        && bytes.factor() == 1
        && bytes.arguments().size() == 1) {
      scalar.add(register, argument(bytes));
    } else {
      evaluate(SIZE_PRODUCT, bytes);
      scalar.addTo(pointer, SIZE_PRODUCT);
    }
  }

  /** Returns the place of a size that is one argument as it was passed. */
  public Memory argument(KernelSize size) {
    return argument(size.arguments().get(0));
  }

  /** Returns the place of the size argument at {@code index}. */
  public Memory argument(int index) {
    return SIZES.at((long) index * Long.BYTES);
  }

  private void evaluate(Register result, KernelSize size) {
    List<Integer> factors = size.arguments();
    if (size.factor() == 1 && !size.isFixed()) {
      load(result, argument(size));
      factors = factors.subList(1, factors.size());
    } else {
      scalar.set(result, size.factor());
    }
    for (int index : factors) {
      scalar.multiply(result, argument(index));
    }
  }

  /** Runs {@code body} as often as {@code counter} says, which counts down to zero. */
  public void repeat(Place counter, Runnable body) {
    Label top = scalar.place(new Label());
    body.run();
    scalar.countDown(counter, top);
  }

  public void repeat(KernelSize times, Register counter, Runnable body) {
    if (times.isFixed()) {
      repeat(times.factor(), counter, body);
    } else {
      evaluate(counter, times);
      repeat(counter, body);
    }
  }

  public void repeat(long times, Register counter, Runnable body) {
    if (times == 1) {
      body.run();
    } else if (times > 1) {
      scalar.set(counter, times);
      repeat(counter, body);
    }
  }

  /**
   * Points {@code pointer} at {@code offset} bytes from {@code line} and runs {@code body}, unless
   * the line is null because it lies in the padding.
   */
  public void withLine(Register pointer, Memory line, Register offset, Runnable body) {
    Label end = new Label();
    load(pointer, line);
    scalar.jumpIfZero(pointer, end);
    scalar.add(pointer, offset);
    body.run();
    scalar.place(end);
  }

  /** Runs one of two bodies, by whether {@code condition} holds zero. */
  public void branch(Register condition, Runnable ifNotZero, Runnable ifZero) {
    Label zero = new Label();
    Label end = new Label();
    scalar.jumpIfZero(condition, zero);
    ifNotZero.run();
    scalar.jump(end);
    scalar.place(zero);
    ifZero.run();
    scalar.place(end);
  }

  public void clear(Register register) {
    scalar.set(register, 0);
  }
}
