package dev.ingot.runtime.jit.attention;

import static dev.ingot.runtime.isa.Place.Register.R0;

import dev.ingot.ir.op.Scoring;
import dev.ingot.runtime.isa.FloatPredicate;
import dev.ingot.runtime.isa.Label;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.ScalarEmitter;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Fold;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Transcendentals;
import dev.ingot.runtime.shape.Dims;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Computes the weights of an {@link AttentionBlock}, but for their normalisation.
 *
 * <p>It leaves out the keys at either end that are hidden from all its queries, by their positions
 * or by the mask. That is exact while each query has a score that is not {@linkplain
 * Scoring#OVERWHELMING overwhelmed}. If one has none, hidden keys share its weight, and the block
 * is done again with all keys.
 *
 * <p>The count is the number of keys. The addresses are the summary, the scores, the queries as
 * {@link KeyProducts} reads them, the keys, and the mask if there is one.
 *
 * @param positionStep the positions between neighbouring queries, which is 0 for the heads of a
 *     group and else 1
 */
public record AttentionWeights(
    KeyProducts products, Scoring scoring, int positionStep, @Nullable AttentionMask mask)
    implements JitKernel {

  /** Beside a score above this, an overwhelmed one has no weight. */
  private static final float ORDINARY = Scoring.OVERWHELMING / 2;

  /** So many chains of dependent instructions keep the multipliers busy, and fit 16 registers. */
  private static final int EXPONENTIALS_AT_ONCE = 4;

  private static final Register ROW = Register.R5;
  private static final Register MASK = Register.R6;
  private static final Register FIRST = Register.R7;
  private static final Register END = Register.R8;

  private static final int VISIBLE_FIRST = 0;
  private static final int VISIBLE_END = 1;
  private static final int POSITION = 2;

  /** Describes a call whose first query is at {@code position} among so many keys. */
  public SizedJitKernel at(long position, long keys) {
    long last = position + (long) positionStep * (products.block().queries() - 1);
    long first = Math.max(0, scoring.firstKey(position));
    long end = Math.min(keys, scoring.endKey(last));
    boolean skips = fillOverwhelms() && first < end;
    return new SizedJitKernel(this, Dims.of(skips ? first : 0, skips ? end : keys, position));
  }

  private boolean fillOverwhelms() {
    return scoring.fill() <= Scoring.OVERWHELMING;
  }

  @Override
  public void emit(Code code) {
    new Emission(code).run();
  }

  /** The registers and stack slots of one kernel, and the passes that use them. */
  private final class Emission {
    private final Code code;
    private final ScalarEmitter out;
    private final Transcendentals functions;
    private final AttentionBlock block = products.block();
    private final int vectors;
    private final Vector value;
    private final Vector masking;
    private final Vector distance;
    private final Memory firstKey;
    private final Memory keyCount;

    Emission(Code code) {
      this.code = code;
      out = code.scalar();
      functions = new Transcendentals(code);
      vectors = block.vectors(code.isa());
      value = new Vector(2 * vectors);
      masking = new Vector(2 * vectors + 1);
      distance = new Vector(2 * vectors + 2);
      firstKey = code.spill(1);
      keyCount = code.spill(2);
    }

    void run() {
      Label allKeys = new Label();
      Label chosen = new Label();
      Label scored = new Label();
      code.load(FIRST, code.argument(VISIBLE_FIRST));
      code.load(END, code.argument(VISIBLE_END));
      if (mask != null && (!mask.selects() || fillOverwhelms())) {
        trim(mask, allKeys);
      }
      out.jump(chosen);

      out.place(allKeys);
      code.clear(FIRST);
      code.load(END, code.count());

      out.place(chosen);
      out.subtract(END, FIRST);
      out.store(firstKey, FIRST);
      out.store(keyCount, END);
      products.emit(code, code.address(1), code.address(2), code.address(3), firstKey, keyCount);
      score();
      // Keys that minus infinity hides have no weight in any case.
      if (Float.isFinite(scoring.fill()) || (mask != null && !mask.selects())) {
        code.load(R0, code.count());
        out.subtract(R0, keyCount);
        out.jumpIfZero(R0, scored);
        anyQuery(v -> code.compare(maximum(v), FloatPredicate.LESS, code.constant(ORDINARY)));
        out.jumpIfZero(R0, scored);
        out.jump(allKeys);
      }
      out.place(scored);
      exponentiate();
      summarize();
      if (scoring.nanToZero()) {
        zeroNan();
      }
    }

    /** Narrows the range to the keys from the first that the mask shows to the last. */
    private void trim(AttentionMask given, Label ifNoneShows) {
      Label shows = new Label();
      pointAtMask(given, FIRST);
      Label nextFirst = out.place(new Label());
      testMask(given);
      code.branch(R0, () -> out.jump(shows), () -> code.add(FIRST, 1));
      code.add(MASK, given.keyBytes());
      out.jumpIfLess(FIRST, END, nextFirst);
      out.jump(ifNoneShows);

      out.place(shows);
      pointAtMask(given, END);
      Label nextLast = out.place(new Label());
      code.add(MASK, -given.keyBytes());
      code.add(END, -1);
      testMask(given);
      out.jumpIfZero(R0, nextLast);
      code.add(END, 1);
    }

    private void pointAtMask(AttentionMask given, Place key) {
      out.set(MASK, given.keyBytes());
      out.multiply(MASK, key);
      out.add(MASK, code.address(4));
    }

    /** Leaves zero in R0 if the mask hides the current key from all queries. */
    private void testMask(AttentionMask given) {
      Place least = code.constant(given.selects() ? 1 : Math.nextUp(Scoring.OVERWHELMING));
      anyQuery(
          v -> {
            loadMask(given, v, true);
            code.compare(masking, FloatPredicate.NOT_LESS, least);
          });
    }

    private void loadMask(AttentionMask given, int vector, boolean afresh) {
      if (given.byQuery()) {
        code.load(masking, MASK.at((long) vector * code.isa().vectorBytes()));
      } else if (afresh) {
        code.broadcast(masking, MASK.at(0));
      }
    }

    /** Leaves zero in R0 unless a comparison holds for some query. It is told each vector. */
    private void anyQuery(IntConsumer comparison) {
      int lanes = code.isa().lanes();
      code.fill(value, 0);
      // The last vector goes first, since its empty lanes clear what they are blended into.
      for (int v = vectors - 1; v >= 0; v--) {
        comparison.accept(v);
        code.blend(value, code.lanes(Math.min(lanes, block.queries() - v * lanes), 1, 0));
      }
      code.vector().foldLanes(value, masking, () -> code.emit(VectorOp.OR, value, value, masking));
      code.store(code.spill(0), value);
      out.loadInt(R0, code.spill(0));
    }

    /** Turns the products into scores, and finds each query's highest. */
    private void score() {
      // Beside a finite maximum, scores that are all minus infinity get weights of zero.
      IntStream.range(0, vectors).forEach(v -> code.fill(maximum(v), -Float.MAX_VALUE));
      if (mask != null) {
        pointAtMask(mask, firstKey);
      }
      if (scoring.isBanded()) {
        code.load(R0, code.argument(POSITION));
        out.subtract(R0, firstKey);
        out.store(code.spill(0), R0);
        code.broadcast(distance, code.spill(0));
        code.emit(UnaryVectorOp.FROM_INTS, distance, distance);
        code.emit(VectorOp.ADD, distance, distance, code.constant(lane -> lane * positionStep));
      }
      eachKey(
          this::score,
          () -> {
            if (mask != null) {
              code.add(MASK, mask.keyBytes());
            }
            if (scoring.isBanded()) {
              code.emit(VectorOp.SUB, distance, distance, code.constant(1));
            }
          });
    }

    private void score(int v) {
      float cap = scoring.softcap();
      code.load(value, place(v));
      code.emit(VectorOp.MUL, value, value, code.constant(scoring.scale() / (cap > 0 ? cap : 1)));
      if (cap > 0) {
        functions.tanh(value);
        code.emit(VectorOp.MUL, value, value, code.constant(cap));
      }
      // The distances from the key are those of the first vector's queries.
      float further = (float) v * code.isa().lanes() * positionStep;
      if (scoring.isBanded()) {
        hide(
            distance, FloatPredicate.LESS, (scoring.causal() ? 0 : 1 - scoring.window()) - further);
      }
      if (scoring.window() > 0) {
        hide(distance, FloatPredicate.GREATER_OR_EQUAL, scoring.window() - further);
      }
      if (mask != null) {
        loadMask(mask, v, v == 0);
        if (mask.selects()) {
          hide(masking, FloatPredicate.EQUAL, 0);
        } else {
          code.emit(VectorOp.ADD, value, value, masking);
        }
      }
      // A NaN that the maximum loses still reaches the sum.
      code.emit(VectorOp.MAX, maximum(v), maximum(v), value);
      code.store(place(v), value);
    }

    private void hide(Vector left, FloatPredicate comparison, float right) {
      code.compare(left, comparison, code.constant(right));
      code.blend(value, code.constant(scoring.fill()));
    }

    private void exponentiate() {
      IntStream.range(0, vectors).forEach(v -> Fold.SUM.begin(code, sum(v)));
      code.load(ROW, code.address(1));
      code.load(Register.R1, keyCount);
      AttentionBlock.inPieces(
          code, Register.R1, IntStream.of(EXPONENTIALS_AT_ONCE / vectors, 1), this::exponentiate);
    }

    private void exponentiate(int keys) {
      int count = keys * vectors;
      List<Vector> free =
          IntStream.range(0, 3 * count).mapToObj(i -> new Vector(2 * vectors + i)).toList();
      for (int i = 0; i < count; i++) {
        code.load(free.get(i), place(i));
        code.emit(VectorOp.SUB, free.get(i), free.get(i), maximum(i % vectors));
      }
      functions.softmaxWeights(free.subList(0, count), free.subList(count, free.size()));
      for (int i = 0; i < count; i++) {
        code.store(place(i), free.get(i));
        code.emit(VectorOp.ADD, sum(i % vectors), sum(i % vectors), free.get(i));
      }
      code.add(ROW, keys * block.rowBytes(code.isa()));
    }

    private void summarize() {
      code.load(ROW, code.address(0));
      code.load(R0, firstKey);
      out.store(ROW.at(AttentionBlock.FIRST_KEY), R0);
      code.load(R0, keyCount);
      out.store(ROW.at(AttentionBlock.KEY_COUNT), R0);
      for (int v = 0; v < vectors; v++) {
        code.store(place(v).plus(AttentionBlock.MAXIMA), maximum(v));
        code.store(place(v).plus(AttentionBlock.TOTALS), sum(v));
        code.emit(VectorOp.DIV, masking, code.fill(masking, 1), sum(v));
        code.store(
            place(v).plus(AttentionBlock.FACTORS),
            scoring.nanToZero() ? zeroWithoutTotal(v, masking) : masking);
      }
    }

    /** Clears the weights of each query whose total is NaN, as a factor of zero would not. */
    private void zeroNan() {
      Label done = new Label();
      anyQuery(v -> code.compare(sum(v), FloatPredicate.NOT_LESS, code.constant(Float.MAX_VALUE)));
      out.jumpIfZero(R0, done);
      eachKey(v -> code.store(place(v), zeroWithoutTotal(v, place(v))), () -> {});
      out.place(done);
    }

    /** Returns {@code usual} for the queries whose total is above zero, and zero for the others. */
    private Vector zeroWithoutTotal(int v, Place usual) {
      code.fill(value, 0);
      code.compare(sum(v), FloatPredicate.GREATER, value);
      code.blend(value, usual);
      return value;
    }

    private void eachKey(IntConsumer eachVector, Runnable advance) {
      code.load(ROW, code.address(1));
      code.load(Register.R1, keyCount);
      code.repeat(
          Register.R1,
          () -> {
            IntStream.range(0, vectors).forEach(eachVector);
            advance.run();
            code.add(ROW, block.rowBytes(code.isa()));
          });
    }

    private Memory place(int vector) {
      return ROW.at((long) vector * code.isa().vectorBytes());
    }

    private Vector maximum(int vector) {
      return new Vector(vector);
    }

    private Vector sum(int vector) {
      return new Vector(vectors + vector);
    }
  }
}
