package dev.ingot.runtime.aarch64;

import dev.ingot.runtime.aarch64.ArmOpcode.Access;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Pooled;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorEmitter;
import dev.ingot.runtime.isa.VectorLoad;
import dev.ingot.runtime.isa.VectorOp;
import java.util.List;
import java.util.function.IntFunction;

/**
 * The vector instructions on NEON. Its arithmetic reads only registers, so the last two are kept
 * from kernels, and take operands from memory. The mask is the first temporary.
 */
public final class NeonVectors implements VectorEmitter {
  private static final int LANES = Isa.NEON.lanes();
  private static final int MASK = Isa.NEON.temporary(0).number();
  private static final int SCRATCH = Isa.NEON.registers();
  private static final int SECOND_SCRATCH = SCRATCH + 1;

  private final ArmAssembler out;
  private final ArmAddressing addressing;

  /** Emits into the same code as {@code scalars}, whose registers address the memory. */
  public NeonVectors(ArmScalars scalars) {
    out = scalars.out;
    addressing = scalars.addressing;
  }

  @Override
  public void emit(VectorOp op, Vector result, Vector left, Place right) {
    ArmOpcode opcode =
        switch (op) {
          case ADD -> ArmOpcode.FADD;
          case SUB -> ArmOpcode.FSUB;
          case MUL -> ArmOpcode.FMUL;
          case DIV -> ArmOpcode.FDIV;
          case MIN -> ArmOpcode.FMIN;
          case MAX -> ArmOpcode.FMAX;
          case MAX_NUMBER -> ArmOpcode.FMAXNM;
          case AND -> ArmOpcode.AND;
          case OR -> ArmOpcode.ORR;
          case XOR -> ArmOpcode.EOR;
          case ADD_PRODUCT, MUL_THEN_ADD -> ArmOpcode.FMLA;
          case SUB_PRODUCT -> ArmOpcode.FMLS;
          case ADD_INTS -> ArmOpcode.ADD_INTS;
          case MUL_INTS -> ArmOpcode.MUL_INTS;
        };
    if (op == VectorOp.MUL_THEN_ADD) {
      // The sum always replaces the addend.
      load(SCRATCH, right);
      out.emit(opcode, SCRATCH, result.number(), left.number());
      move(result.number(), SCRATCH);
    } else {
      out.emit(opcode, result.number(), left.number(), read(right));
    }
  }

  @Override
  public void emit(UnaryVectorOp op, Vector result, Vector operand) {
    ArmOpcode opcode =
        switch (op) {
          case SQRT -> ArmOpcode.FSQRT;
          case ROUND -> ArmOpcode.FRINTN;
          case FLOOR -> ArmOpcode.FRINTM;
          case CEIL -> ArmOpcode.FRINTP;
          case FROM_INTS -> ArmOpcode.SCVTF;
          case FROM_HALVES -> ArmOpcode.FCVTL;
          case TO_INTS -> ArmOpcode.FCVTNS;
        };
    if (op == UnaryVectorOp.FROM_HALVES) {
      out.emit(ArmOpcode.XTN_TO_SHORTS, result.number(), operand.number());
      out.emit(opcode, result.number(), result.number());
    } else {
      out.emit(opcode, result.number(), operand.number());
    }
  }

  @Override
  public void swapLanes(Vector result, Vector source, int distance) {
    switch (distance) {
      case 1 -> out.emit(ArmOpcode.REV64, result.number(), source.number());
      case 2 -> out.emit(ArmOpcode.EXT_8, result.number(), source.number(), source.number());
      default -> throw new IllegalArgumentException("no lanes are " + distance + " apart");
    }
  }

  @Override
  public void shiftLeft(Vector value, int bits) {
    out.shiftLeft(value.number(), value.number(), bits);
  }

  @Override
  public void shiftRight(Vector value, int bits) {
    out.shiftRight(value.number(), value.number(), bits);
  }

  @Override
  public void clear(Vector result) {
    out.emit(ArmOpcode.MOVI_0, result.number(), 0);
  }

  @Override
  public void load(Vector result, Place source) {
    load(result.number(), source);
  }

  @Override
  public void load(VectorLoad how, Vector result, Memory source) {
    int d = result.number();
    switch (how) {
      case WHOLE -> load(d, source);
      case BROADCAST -> out.emit(ArmOpcode.LD1R, d, addressing.exactly(source));
      case UNSIGNED_BYTES -> widen(d, source, ArmOpcode.UXTL_BYTES, ArmOpcode.UXTL_SHORTS);
      case SIGNED_BYTES -> widen(d, source, ArmOpcode.SXTL_BYTES, ArmOpcode.SXTL_SHORTS);
    }
  }

  @Override
  public void store(Memory target, Vector value, int lanes) {
    Access first = lanes == LANES ? Access.STR_Q : lanes == 1 ? Access.STR_S : Access.STR_D;
    addressing.access(first, value.number(), target);
    if (lanes == 3) {
      out.emit(ArmOpcode.DUP_THIRD_LANE, SCRATCH, value.number());
      addressing.access(Access.STR_S, SCRATCH, target.plus(first.bytes));
    }
  }

  @Override
  public void storeBytes(Memory target, Vector value, int lanes, boolean signed) {
    out.emit(ArmOpcode.XTN_TO_SHORTS, SCRATCH, value.number());
    out.emit(ArmOpcode.XTN_TO_BYTES, SCRATCH, SCRATCH);
    Access first = lanes == LANES ? Access.STR_S : lanes == 1 ? Access.STR_B : Access.STR_H;
    addressing.access(first, SCRATCH, target);
    if (lanes == 3) {
      out.emit(ArmOpcode.DUP_THIRD_BYTE, SCRATCH, SCRATCH);
      addressing.access(Access.STR_B, SCRATCH, target.plus(first.bytes));
    }
  }

  @Override
  public void copyFloat(Memory target, Memory source) {
    addressing.access(Access.LDR_S, SCRATCH, source);
    addressing.access(Access.STR_S, SCRATCH, target);
  }

  @Override
  public void compare(Vector left, FloatPredicate comparison, Place right) {
    int a = left.number();
    int b = read(right);
    switch (comparison) {
      case EQUAL -> out.emit(ArmOpcode.FCMEQ, MASK, a, b);
      case GREATER -> out.emit(ArmOpcode.FCMGT, MASK, a, b);
      case GREATER_OR_EQUAL -> out.emit(ArmOpcode.FCMGE, MASK, a, b);
      case LESS -> out.emit(ArmOpcode.FCMGT, MASK, b, a);
      case LESS_OR_EQUAL -> out.emit(ArmOpcode.FCMGE, MASK, b, a);
      case NOT_LESS -> {
        out.emit(ArmOpcode.FCMGT, MASK, b, a);
        out.emit(ArmOpcode.NOT, MASK, MASK);
      }
    }
  }

  @Override
  public void blend(Vector result, Place source) {
    out.emit(ArmOpcode.BIT, result.number(), read(source), MASK);
  }

  @Override
  public void findNan(Vector source) {
    // NEON's minimum and maximum pass on a NaN from either side.
  }

  @Override
  public void spreadNan(Vector result, Vector source) {
    // See findNan.
  }

  /** Multiplies by a lane, so the factor takes a load and no slot of the vector pipelines. */
  @Override
  public void addProducts(List<Vector> sums, Memory factor, List<Place> weights) {
    addressing.access(Access.LDR_S, SECOND_SCRATCH, factor);
    for (int i = 0; i < sums.size(); i++) {
      out.emit(ArmOpcode.FMLA_BY_LANE, sums.get(i).number(), read(weights.get(i)), SECOND_SCRATCH);
    }
  }

  /** The factor is made signed in a general register, which leaves the vector pipelines free. */
  @Override
  public void addDotProducts(
      DotProduct instruction, List<Vector> sums, Memory factor, List<Place> weights) {
    addressing.access(Access.LDR_W, ArmAddressing.SCRATCH, factor);
    out.emit(ArmOpcode.EOR_SIGN_BITS, ArmAddressing.SCRATCH, ArmAddressing.SCRATCH);
    out.emit(ArmOpcode.FMOV_TO_LANE, SECOND_SCRATCH, ArmAddressing.SCRATCH);
    for (int i = 0; i < sums.size(); i++) {
      out.emit(ArmOpcode.SDOT_BY_LANE, sums.get(i).number(), read(weights.get(i)), SECOND_SCRATCH);
    }
  }

  @Override
  public void addLevelProducts(
      DotProduct instruction,
      List<Vector> sums,
      Memory factor,
      List<Vector> levels,
      boolean begins) {
    addressing.access(Access.LDR_S, SECOND_SCRATCH, factor);
    for (int i = 0; i < sums.size(); i++) {
      if (begins) {
        clear(sums.get(i));
      }
      out.emit(
          ArmOpcode.SDOT_BY_LANE, sums.get(i).number(), levels.get(i).number(), SECOND_SCRATCH);
    }
  }

  @Override
  public void finishLevelProducts(DotProduct instruction, List<Vector> sums) {
    // The sums are integers already.
  }

  /** Each sum replaces its coefficient, so two registers take turns, and the last is the result. */
  @Override
  public void polynomial(Vector result, Vector x, IntFunction<Place> coefficients, int degree) {
    int[] sums = {result.number(), SCRATCH};
    load(sums[degree % 2], coefficients.apply(degree));
    for (int power = degree - 1; power >= 0; power--) {
      load(sums[power % 2], coefficients.apply(power));
      out.emit(ArmOpcode.FMLA, sums[power % 2], sums[(power + 1) % 2], x.number());
    }
  }

  @Override
  public void foldLanes(Vector total, Vector partners, Runnable fold) {
    swapLanes(partners, total, 2);
    fold.run();
    swapLanes(partners, total, 1);
    fold.run();
  }

  /**
   * Turns two squares of four registers each, which then are the left and right half of the rows.
   */
  @Override
  public void transpose(IntFunction<Memory> columns, IntFunction<Memory> rows, int height) {
    for (int column = 0; column < TRANSPOSED_COLUMNS; column++) {
      load(column, columns.apply(column));
    }
    int zipped = TRANSPOSED_COLUMNS;
    for (int column = 0; column < TRANSPOSED_COLUMNS; column += 2) {
      out.emit(ArmOpcode.ZIP1, zipped + column, column, column + 1);
      out.emit(ArmOpcode.ZIP2, zipped + column + 1, column, column + 1);
    }
    for (int row = 0; row < height; row++) {
      Memory target = rows.apply(row);
      for (int column = 0; column < TRANSPOSED_COLUMNS; column += LANES) {
        int left = zipped + column + row / 2;
        out.emit(
            row % 2 == 0 ? ArmOpcode.ZIP1_HALVES : ArmOpcode.ZIP2_HALVES, SCRATCH, left, left + 2);
        addressing.access(Access.STR_Q, SCRATCH, target.plus((long) column * Float.BYTES));
      }
    }
  }

  @Override
  public void interleave(IntFunction<Memory> runs, Memory target) {
    load(0, runs.apply(0));
    load(1, runs.apply(1));
    out.emit(ArmOpcode.ZIP1, SCRATCH, 0, 1);
    addressing.access(Access.STR_Q, SCRATCH, target);
    out.emit(ArmOpcode.ZIP2, SCRATCH, 0, 1);
    addressing.access(Access.STR_Q, SCRATCH, target.plus((long) LANES * Float.BYTES));
  }

  private void widen(int d, Memory source, ArmOpcode toShorts, ArmOpcode toInts) {
    addressing.access(Access.LDR_S, d, source);
    out.emit(toShorts, d, d);
    out.emit(toInts, d, d);
  }

  /** Returns the number of a register that holds the value. */
  private int read(Place source) {
    if (source instanceof Vector vector) {
      return vector.number();
    }
    load(SCRATCH, source);
    return SCRATCH;
  }

  private void load(int d, Place source) {
    if (source instanceof Memory memory) {
      addressing.access(Access.LDR_Q, d, memory);
    } else if (source instanceof Pooled constant) {
      out.load(d, constant);
    } else {
      move(d, ((Vector) source).number());
    }
  }

  private void move(int d, int n) {
    out.emit(ArmOpcode.ORR, d, n, n);
  }
}
