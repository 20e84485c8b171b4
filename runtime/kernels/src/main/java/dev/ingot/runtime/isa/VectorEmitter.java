package dev.ingot.runtime.isa;

import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Vector;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Emits SIMD instructions on lanes of 32 bits. A {@link Place} is a vector register, memory or a
 * constant here. Some methods may change the first {@linkplain Isa#temporary temporary}, as they
 * say, and that is also where <em>the mask</em> may be kept.
 */
public interface VectorEmitter {
  /** The columns that {@link #transpose} takes. */
  int TRANSPOSED_COLUMNS = 8;

  /** The most rows that {@link #transpose} gives. */
  int TRANSPOSED_ROWS = 4;

  void emit(VectorOp op, Vector result, Vector left, Place right);

  void emit(UnaryVectorOp op, Vector result, Vector operand);

  /** Exchanges lanes whose numbers differ in one bit, {@code distance}, which is at most 4. */
  void swapLanes(Vector result, Vector source, int distance);

  void shiftLeft(Vector value, int bits);

  /** Shifts zeros in. */
  void shiftRight(Vector value, int bits);

  void clear(Vector result);

  void load(Vector result, Place source);

  void load(VectorLoad how, Vector result, Memory source);

  /** Stores the first {@code lanes}. Fewer than all may change the first temporary and the mask. */
  void store(Memory target, Vector value, int lanes);

  /**
   * Stores the first {@code lanes} integers, which fit a byte, as bytes. It may change them, the
   * first temporary and the mask.
   */
  void storeBytes(Memory target, Vector value, int lanes, boolean signed);

  /** Copies 32 bits. It may change vector register 0. */
  void copyFloat(Memory target, Memory source);

  /** Sets the mask to the lanes for which a comparison holds. */
  void compare(Vector left, FloatPredicate comparison, Place right);

  /** Copies the lanes of {@code source} that the mask has into {@code result}. */
  void blend(Vector result, Place source);

  /** Prepares for {@link #spreadNan} from {@code source}. It may change the mask. */
  void findNan(Vector source);

  /** Makes a minimum or maximum NaN wherever its left operand, {@code source}, is. */
  void spreadNan(Vector result, Vector source);

  /**
   * Adds one float times each of {@code weights} to the sum at the same index: the step of a GEMM.
   * It may change the first temporary.
   */
  void addProducts(List<Vector> sums, Memory factor, List<Place> weights);

  /**
   * As {@link #addProducts} on integers, where the factor is four unsigned bytes, and each lane of
   * the weights is four signed ones. The instruction must be one of this processor family.
   */
  void addDotProducts(
      DotProduct instruction, List<Vector> sums, Memory factor, List<Place> weights);

  /**
   * As {@link #addDotProducts}, but the factor's bytes are signed, and the weights are unsigned
   * levels less {@link DotProduct#offset}. With {@link DotProduct#PAIRS}, levels are below 16, and
   * at most eight calls add to one sum. It may change the first two temporaries.
   *
   * @param begins whether the products replace what the sums hold
   */
  void addLevelProducts(
      DotProduct instruction,
      List<Vector> sums,
      Memory factor,
      List<Vector> levels,
      boolean begins);

  /** Makes integers of the sums of {@link #addLevelProducts}. It may change the first temporary. */
  void finishLevelProducts(DotProduct instruction, List<Vector> sums);

  /** Evaluates a polynomial by Horner's rule. Coefficients go from the lowest power up. */
  default void polynomial(Vector result, Vector x, IntFunction<Place> coefficients, int degree) {
    load(result, coefficients.apply(degree));
    for (int power = degree - 1; power >= 0; power--) {
      emit(VectorOp.MUL_THEN_ADD, result, x, coefficients.apply(power));
    }
  }

  /**
   * Brings each lane of {@code total} together with all others, in a few rounds. In each, {@code
   * partners} gets the lanes in another order, and {@code fold} must combine it into the total.
   */
  void foldLanes(Vector total, Vector partners, Runnable fold);

  /**
   * Turns {@link #TRANSPOSED_COLUMNS} runs of {@link #TRANSPOSED_ROWS} floats into {@code height}
   * runs across them. It may change any vector register, and asks for each place once, in order.
   */
  void transpose(IntFunction<Memory> columns, IntFunction<Memory> rows, int height);

  /**
   * Writes the floats of two runs of {@link #TRANSPOSED_ROWS} alternately. It may change any vector
   * register, and asks for each run once, in order.
   */
  void interleave(IntFunction<Memory> runs, Memory target);
}
