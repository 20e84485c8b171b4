package dev.ingot.runtime.x86;

import dev.ingot.runtime.x86.Place.Memory;
import dev.ingot.runtime.x86.Place.Pooled;
import dev.ingot.runtime.x86.Place.Register;
import dev.ingot.runtime.x86.Place.Vector;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Encodes instructions into code that runs at any address, followed by a pool of constants. */
public final class Assembler {
  /** For a vector instruction that has no immediate. */
  public static final int NO_IMMEDIATE = -1;

  private static final int POOL_ALIGNMENT = 64;

  private byte[] bytes = new byte[4096];
  private int size;
  private final Label pool = new Label();
  private final Map<ByteBuffer, Pooled> constants = new LinkedHashMap<>();
  private final List<Reference> references = new ArrayList<>();

  /** A position in the code, which may be jumped to before it is placed. */
  public static final class Label {
    private int position = -1;
  }

  /** When a jump is taken. */
  public enum Condition {
    ALWAYS(0xE9),
    ZERO(0x0F84),
    NOT_ZERO(0x0F85),
    NO_CARRY(0x0F83),
    LESS(0x0F8C),
    NOT_LESS(0x0F8D);

    private final int opcode;

    Condition(int opcode) {
      this.opcode = opcode;
    }
  }

  /**
   * The width of a vector instruction, and for AVX-512 whether mask register 1 selects its lanes.
   */
  public enum Width {
    XMM,
    YMM,
    ZMM,
    MASKED_ZMM
  }

  /** Four bytes at {@code position} that hold the distance to a label, plus {@code addend}. */
  private record Reference(int position, Label target, int addend) {}

  public void emit(ScalarOp op, Register register, Place other) {
    if (op == ScalarOp.FETCH_AND_ADD) {
      put(0xF0);
    }
    scalar(op.wide, op.opcode, register.number, other);
  }

  public void emit(ScalarOp.Single op, Place operand) {
    scalar(op.wide, op.opcode, op.extension, operand);
  }

  public void emit(ScalarOp.Immediate op, Place operand, long value) {
    scalar(true, op.opcode, op.extension, operand);
    putInt(Math.toIntExact(value));
  }

  /** Emits a vector instruction. One that has no middle operand takes register 0 for it. */
  public void emit(
      VectorOp op, Width width, Vector first, Vector middle, Place last, int immediate) {
    int a = first.number();
    int b = middle.number();
    int c = number(last);
    boolean repeated = last instanceof Memory memory && memory.repeated();
    int unit = 1;
    if (width == Width.XMM || width == Width.YMM) {
      if ((a | b | c) > 15 || repeated) {
        throw new IllegalArgumentException(op + " needs AVX-512 for its operands");
      }
      put(0xC4);
      put((~a & 8) << 4 | 0x40 | (~c & 8) << 2 | op.map);
      put((~b & 15) << 3 | (width == Width.YMM ? 4 : 0) | op.prefix);
    } else {
      put(0x62);
      put((~a & 8) << 4 | (~c & 24) << 2 | (~a & 16) | op.map);
      put((~b & 15) << 3 | 4 | op.prefix);
      put(0x40 | (repeated ? 16 : 0) | (~b & 16) >> 1 | (width == Width.MASKED_ZMM ? 1 : 0));
      unit = repeated ? Float.BYTES : op.reach.bytes;
    }
    put(op.opcode);
    operands(a, last, unit, immediate == NO_IMMEDIATE ? 0 : 1);
    if (immediate != NO_IMMEDIATE) {
      put(immediate);
    }
  }

  public void jump(Condition condition, Label target) {
    opcode(condition.opcode);
    refer(target, 0);
  }

  /** Puts {@code label} at the next instruction. */
  public Label place(Label label) {
    label.position = size;
    return label;
  }

  public void ret() {
    put(0xC3);
  }

  /** Tells the processor that this is a waiting loop. */
  public void pause() {
    opcode(0xF390);
  }

  /** Calls Linux by the number of a system call. It changes RAX, RCX and R11. */
  public void callSystem(int number) {
    emit(ScalarOp.Immediate.SET, Register.RAX, number);
    opcode(0x0F05);
  }

  /** Clears the upper parts of the vector registers, which would slow the caller's SSE code. */
  public void clearUpperLanes() {
    put(0xC5);
    put(0xF8);
    put(0x77);
  }

  /** Returns the place of up to 16 integers in the pool. */
  public Pooled constant(int... values) {
    ByteBuffer entry = ByteBuffer.allocate(POOL_ALIGNMENT).order(ByteOrder.LITTLE_ENDIAN);
    entry.asIntBuffer().put(values);
    return constants.computeIfAbsent(entry, key -> new Pooled(constants.size() * POOL_ALIGNMENT));
  }

  /** Returns the code and its pool, for an address that is a multiple of 64. */
  public byte[] finish() {
    pool.position = (size + POOL_ALIGNMENT - 1) & -POOL_ALIGNMENT;
    ByteBuffer code =
        ByteBuffer.wrap(Arrays.copyOf(bytes, pool.position + constants.size() * POOL_ALIGNMENT))
            .order(ByteOrder.LITTLE_ENDIAN);
    constants.forEach(
        (entry, place) -> code.put(pool.position + place.offset(), entry, 0, POOL_ALIGNMENT));
    for (Reference reference : references) {
      if (reference.target.position < 0) {
        throw new IllegalStateException("a label was never placed");
      }
      int next = reference.position + Integer.BYTES;
      code.putInt(reference.position, reference.target.position - next + reference.addend);
    }
    return code.array();
  }

  private void scalar(boolean wide, int opcode, int register, Place other) {
    int extensions = (wide ? 8 : 0) | (register & 8) >> 1 | (number(other) & 8) >> 3;
    if (extensions != 0) {
      put(0x40 | extensions);
    }
    opcode(opcode);
    operands(register, other, 1, 0);
  }

  /**
   * Encodes a register and a place.
   *
   * @param unit the bytes that an offset of one byte counts in
   * @param trailing the bytes of the instruction that are yet to come
   */
  private void operands(int register, Place place, int unit, int trailing) {
    int fields = (register & 7) << 3 | (number(place) & 7);
    if (place instanceof Pooled pooled) {
      put(fields | 5);
      refer(pool, pooled.offset() - trailing);
    } else if (place instanceof Memory memory) {
      int units = memory.offset() / unit;
      boolean isShort = memory.offset() % unit == 0 && units == (byte) units;
      put((isShort ? 0x40 : 0x80) | fields);
      if ((fields & 7) == Register.RSP.number) {
        // This number announces an index byte, which here says that there is no index.
        put(0x24);
      }
      if (isShort) {
        put(units);
      } else {
        putInt(memory.offset());
      }
    } else {
      put(0xC0 | fields);
    }
  }

  private static int number(Place place) {
    if (place instanceof Vector vector) {
      return vector.number();
    }
    if (place instanceof Memory memory) {
      return memory.base().number;
    }
    return place instanceof Register register ? register.number : 0;
  }

  private void refer(Label target, int addend) {
    references.add(new Reference(size, target, addend));
    putInt(0);
  }

  private void opcode(int opcode) {
    if (opcode > 0xFF) {
      put(opcode >> 8);
    }
    put(opcode);
  }

  private void putInt(int value) {
    for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
      put(value >> shift);
    }
  }

  private void put(int value) {
    if (size == bytes.length) {
      bytes = Arrays.copyOf(bytes, 2 * size);
    }
    bytes[size++] = (byte) value;
  }
}
