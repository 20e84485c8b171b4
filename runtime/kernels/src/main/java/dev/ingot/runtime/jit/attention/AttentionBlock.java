package dev.ingot.runtime.jit.attention;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/**
 * Some queries that attend to the same keys, and the scratch memory in which {@link
 * AttentionWeights} hands over to {@link AttentionMix}. Scores have a row for each key and a lane
 * for each query, so a softmax needs no work across lanes.
 *
 * <p>The <em>summary</em> holds the first key that has a row and the number of rows. Then come, for
 * each query, the factor that makes its weights sum to one, its highest score, and the total of its
 * weights.
 */
public record AttentionBlock(int queries) {
  /** The size of the widest row of scores on any instruction set. */
  private static final int MAX_ROW_BYTES = 256;

  public static final int FACTORS = 64;
  public static final int SUMMARY_BYTES = FACTORS + 3 * MAX_ROW_BYTES;

  static final int MAXIMA = FACTORS + MAX_ROW_BYTES;
  static final int TOTALS = MAXIMA + MAX_ROW_BYTES;
  static final int FIRST_KEY = 0;
  static final int KEY_COUNT = Long.BYTES;

  /** Returns the most queries of a block. */
  public static int maxQueries(Isa isa) {
    return GemmKernel.maxVectors(isa) * isa.lanes();
  }

  /** Returns the size of a row of scores. */
  public long rowBytes(Isa isa) {
    return (long) vectors(isa) * isa.vectorBytes();
  }

  int vectors(Isa isa) {
    return (int) isa.vectors(queries);
  }

  /**
   * Emits a loop for each of the falling {@code sizes}, which takes so many keys at a time while
   * {@code left} has them. The body is told the size.
   */
  static void inPieces(Code code, Register left, IntStream sizes, IntConsumer body) {
    sizes
        .distinct()
        .forEachOrdered(
            size -> {
              Label done = new Label();
              Label next = code.scalar().place(new Label());
              code.scalar().set(Register.R0, size);
              code.scalar().jumpIfLess(left, Register.R0, done);
              body.accept(size);
              code.add(left, -size);
              code.scalar().jump(next);
              code.scalar().place(done);
            });
  }
}
