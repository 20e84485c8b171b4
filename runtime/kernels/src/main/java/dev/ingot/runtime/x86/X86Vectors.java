package dev.ingot.runtime.x86;

import dev.ingot.runtime.isa.CodeBuffer;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorEmitter;
import dev.ingot.runtime.isa.VectorLoad;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.x86.X86Assembler.Width;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/** The vector instructions that differ between AVX2 and AVX-512 only in their width. */
abstract sealed class X86Vectors implements VectorEmitter permits Avx2Vectors, Avx512Vectors {
  /** For an operand that an instruction does not have. */
  static final Vector NONE = new Vector(0);

  // Orders of four lanes, or of four quarters of a register.
  static final int SWAP_PAIRS = 0b01_00_11_10;
  static final int SWAP_NEIGHBOURS = 0b10_11_00_01;

  // The immediates of vroundps, and that of vcmpps for "either is NaN".
  private static final int TO_NEAREST = 8;
  private static final int DOWN = 9;
  private static final int UP = 10;
  private static final int UNORDERED = 3;

  // A shift has its direction where other instructions have their first operand.
  private static final Vector LEFT = new Vector(6);
  private static final Vector RIGHT = new Vector(2);

  private static final int SHORT_ONES = 0x00010001;

  final X86Assembler out;
  final CodeBuffer buffer;
  final Vector temporary;
  private final Isa isa;
  private final Width width;
  private final Vector mask;

  X86Vectors(CodeBuffer buffer, Isa isa, Width width, Vector mask) {
    this.out = new X86Assembler(buffer);
    this.temporary = isa.temporary(0);
    this.buffer = buffer;
    this.isa = isa;
    this.width = width;
    this.mask = mask;
  }

  @Override
  public void emit(VectorOp op, Vector result, Vector left, Place right) {
    VectorOpcode opcode =
        switch (op) {
          case ADD -> VectorOpcode.ADD;
          case SUB -> VectorOpcode.SUB;
          case MUL -> VectorOpcode.MUL;
          case DIV -> VectorOpcode.DIV;
          case MIN -> VectorOpcode.MIN;
          case MAX, MAX_NUMBER -> VectorOpcode.MAX;
          case AND -> VectorOpcode.AND;
          case OR -> VectorOpcode.OR;
          case XOR -> VectorOpcode.XOR;
          case ADD_PRODUCT -> VectorOpcode.ADD_PRODUCT;
          case SUB_PRODUCT -> VectorOpcode.SUB_PRODUCT;
          case MUL_THEN_ADD -> VectorOpcode.MUL_THEN_ADD;
          case ADD_INTS -> VectorOpcode.ADD_INTS;
          case MUL_INTS -> VectorOpcode.MUL_INTS;
        };
    wide(opcode, result, left, right);
  }

  @Override
  public void emit(UnaryVectorOp op, Vector result, Vector operand) {
    VectorOpcode opcode =
        switch (op) {
          case SQRT -> VectorOpcode.SQRT;
          case ROUND, FLOOR, CEIL -> VectorOpcode.ROUND;
          case FROM_INTS -> VectorOpcode.FROM_INTS;
          case FROM_HALVES -> VectorOpcode.FROM_HALVES;
          case TO_INTS -> VectorOpcode.TO_INTS;
        };
    int immediate =
        switch (op) {
          case ROUND -> TO_NEAREST;
          case FLOOR -> DOWN;
          case CEIL -> UP;
          default -> X86Assembler.NO_IMMEDIATE;
        };
    if (op == UnaryVectorOp.FROM_HALVES) {
      narrowToShorts(result, operand);
      wide(opcode, result, NONE, result);
    } else {
      wide(opcode, result, NONE, operand, immediate);
    }
  }

  /** Puts the lanes, which fit 16 bits, side by side in the lower half of {@code result}. */
  abstract void narrowToShorts(Vector result, Vector operand);

  @Override
  public void swapLanes(Vector result, Vector source, int distance) {
    if (distance == 4) {
      swapQuads(result, source);
    } else {
      wide(
          VectorOpcode.SHUFFLE,
          result,
          source,
          source,
          distance == 1 ? SWAP_NEIGHBOURS : SWAP_PAIRS);
    }
  }

  /** Exchanges each even run of four lanes with the next. */
  abstract void swapQuads(Vector result, Vector source);

  @Override
  public void shiftLeft(Vector value, int bits) {
    wide(VectorOpcode.SHIFT, LEFT, value, value, bits);
  }

  @Override
  public void shiftRight(Vector value, int bits) {
    wide(VectorOpcode.SHIFT, RIGHT, value, value, bits);
  }

  @Override
  public void clear(Vector result) {
    wide(VectorOpcode.XOR, result, result, result);
  }

  @Override
  public void load(Vector result, Place source) {
    wide(VectorOpcode.LOAD, result, NONE, source);
  }

  @Override
  public void load(VectorLoad how, Vector result, Memory source) {
    VectorOpcode opcode =
        switch (how) {
          case WHOLE -> VectorOpcode.LOAD;
          case BROADCAST -> VectorOpcode.BROADCAST;
          case UNSIGNED_BYTES -> VectorOpcode.LOAD_UNSIGNED_BYTES;
          case SIGNED_BYTES -> VectorOpcode.LOAD_SIGNED_BYTES;
        };
    wide(opcode, result, NONE, source);
  }

  @Override
  public void copyFloat(Memory target, Memory source) {
    narrow(VectorOpcode.LOAD_FLOAT, new Vector(0), NONE, source);
    narrow(VectorOpcode.STORE_FLOAT, new Vector(0), NONE, target);
  }

  @Override
  public void compare(Vector left, FloatPredicate comparison, Place right) {
    int predicate =
        switch (comparison) {
          case EQUAL -> 0x00;
          case LESS -> 0x11;
          case LESS_OR_EQUAL -> 0x12;
          case GREATER_OR_EQUAL -> 0x1D;
          case GREATER -> 0x1E;
          case NOT_LESS -> 0x15;
        };
    wide(VectorOpcode.COMPARE, mask, left, right, predicate);
  }

  @Override
  public void findNan(Vector source) {
    wide(VectorOpcode.COMPARE, mask, source, source, UNORDERED);
  }

  @Override
  public void addProducts(List<Vector> sums, Memory factor, List<Place> weights) {
    load(VectorLoad.BROADCAST, temporary, factor);
    for (int i = 0; i < sums.size(); i++) {
      wide(VectorOpcode.ADD_PRODUCT, sums.get(i), temporary, weights.get(i));
    }
  }

  @Override
  public void addDotProducts(
      DotProduct instruction, List<Vector> sums, Memory factor, List<Place> weights) {
    load(VectorLoad.BROADCAST, temporary, factor);
    for (int i = 0; i < sums.size(); i++) {
      if (instruction == DotProduct.VNNI) {
        wide(VectorOpcode.ADD_DOT_PRODUCT, sums.get(i), temporary, weights.get(i));
      } else {
        Vector pairs = isa.temporary(1);
        wide(VectorOpcode.MUL_BYTE_PAIRS, pairs, temporary, weights.get(i));
        wide(VectorOpcode.MUL_SHORT_PAIRS, pairs, pairs, repeated(SHORT_ONES, isa.lanes()));
        wide(VectorOpcode.ADD_INTS, sums.get(i), sums.get(i), pairs);
      }
    }
  }

  /** Without VNNI the sums are pairs of shorts, which saves an instruction for each product. */
  @Override
  public void addLevelProducts(
      DotProduct instruction,
      List<Vector> sums,
      Memory factor,
      List<Vector> levels,
      boolean begins) {
    load(VectorLoad.BROADCAST, temporary, factor);
    for (int i = 0; i < sums.size(); i++) {
      Vector sum = sums.get(i);
      if (instruction == DotProduct.VNNI) {
        if (begins) {
          clear(sum);
        }
        wide(VectorOpcode.ADD_DOT_PRODUCT, sum, levels.get(i), temporary);
      } else if (begins) {
        wide(VectorOpcode.MUL_BYTE_PAIRS, sum, levels.get(i), temporary);
      } else {
        wide(VectorOpcode.MUL_BYTE_PAIRS, isa.temporary(1), levels.get(i), temporary);
        wide(VectorOpcode.ADD_SHORTS, sum, sum, isa.temporary(1));
      }
    }
  }

  @Override
  public void finishLevelProducts(DotProduct instruction, List<Vector> sums) {
    if (instruction == DotProduct.PAIRS) {
      load(temporary, repeated(SHORT_ONES, isa.lanes()));
      sums.forEach(sum -> wide(VectorOpcode.MUL_SHORT_PAIRS, sum, sum, temporary));
    }
  }

  /** Columns {@code c} and {@code c + 4} share a register, and each half turns by itself. */
  @Override
  public void transpose(IntFunction<Memory> columns, IntFunction<Memory> rows, int height) {
    int none = X86Assembler.NO_IMMEDIATE;
    for (int column = 0; column < TRANSPOSED_COLUMNS; column++) {
      Vector pair = new Vector(column % TRANSPOSED_ROWS);
      if (column < TRANSPOSED_ROWS) {
        narrow(VectorOpcode.LOAD, pair, NONE, columns.apply(column));
      } else {
        out.emit(VectorOpcode.INSERT_HALF, Width.YMM, pair, pair, columns.apply(column), 1);
      }
    }
    for (int i = 0; i < TRANSPOSED_ROWS; i++) {
      VectorOpcode op = i < 2 ? VectorOpcode.INTERLEAVE_LOW : VectorOpcode.INTERLEAVE_HIGH;
      int left = i % 2 * 2;
      Vector mixed = new Vector(TRANSPOSED_ROWS + i);
      out.emit(op, Width.YMM, mixed, new Vector(left), new Vector(left + 1), none);
    }
    for (int row = 0; row < height; row++) {
      int left = TRANSPOSED_ROWS + row / 2 * 2;
      int order = row % 2 == 0 ? 0b01_00_01_00 : 0b11_10_11_10;
      Vector turned = new Vector(row);
      out.emit(
          VectorOpcode.SHUFFLE, Width.YMM, turned, new Vector(left), new Vector(left + 1), order);
      out.emit(VectorOpcode.STORE, Width.YMM, turned, NONE, rows.apply(row), none);
    }
  }

  @Override
  public void interleave(IntFunction<Memory> runs, Memory target) {
    Vector first = new Vector(0);
    Vector second = new Vector(1);
    Vector mixed = new Vector(2);
    narrow(VectorOpcode.LOAD, first, NONE, runs.apply(0));
    narrow(VectorOpcode.LOAD, second, NONE, runs.apply(1));
    narrow(VectorOpcode.INTERLEAVE_LOW, mixed, first, second);
    narrow(VectorOpcode.STORE, mixed, NONE, target);
    narrow(VectorOpcode.INTERLEAVE_HIGH, mixed, first, second);
    narrow(VectorOpcode.STORE, mixed, NONE, target.plus((long) TRANSPOSED_ROWS * Float.BYTES));
  }

  /** Returns a constant with the same bits in its first {@code lanes}, and zeros in the rest. */
  final Place repeated(int bits, int lanes) {
    int[] values = new int[lanes];
    Arrays.fill(values, bits);
    return buffer.constant(values);
  }

  /** Emits an instruction on whole registers. */
  final void wide(VectorOpcode op, Vector first, Vector middle, Place last) {
    wide(op, first, middle, last, X86Assembler.NO_IMMEDIATE);
  }

  final void wide(VectorOpcode op, Vector first, Vector middle, Place last, int immediate) {
    out.emit(op, width, first, middle, last, immediate);
  }

  /** Emits an instruction on the first four lanes of registers below 16. */
  final void narrow(VectorOpcode op, Vector first, Vector middle, Place last) {
    out.emit(op, Width.XMM, first, middle, last, X86Assembler.NO_IMMEDIATE);
  }
}
