package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.Pool;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.image.PoolLoop;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.Argument;
import dev.ingot.runtime.lowering.epilogue.Head;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.Target;
import dev.ingot.runtime.primitive.Algorithm;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Lowers poolings, in the format that their operand has.
 *
 * <p>oneDNN's max pooling passes over NaN and minus infinity. A {@code restore_nan} step follows
 * it, which looks for those in the source and then computes the result again in Java.
 */
public final class Poolings {
  static final Reason RESTORES_NAN =
      Reason.of("it only searches for the NaN that oneDNN's max pooling passes over");

  /** The largest window that oneDNN may average, as it adds one tap after another in floats. */
  private static final long MAX_FLOAT_TAPS = 1 << 16;

  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;

  public Poolings(StepEmitter emitter, PostOpLowering postOpLowering) {
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
  }

  public static boolean alwaysCoversData(Operation pool) {
    WindowGeometry window = pool.window();
    Dims kernel = pool.kernel();
    return pool.operand(0).shape().from(2).decide(image -> window.alwaysCoversData(image, kernel));
  }

  /** Returns the part of each pad that counts in the divisor of an average. */
  public static Dims countedPads(Operation pool) {
    return pool.sizes(Pool.COUNTED_PADS, 2 * (pool.shape().rank() - 2));
  }

  public StepOperand lower(
      Operation pool, StepOperand x, Dims shape, List<BoundPostOp<StepOperand>> postOps) {
    boolean repairs = pool.op() == Pool.MAX_POOL && x.type() == ElementType.F32;
    StepOperand source = repairs ? emitter.layouts().strided(x) : x;
    Optional<Head> head =
        alwaysCoversData(pool)
            ? algorithm(pool)
                .flatMap(
                    algorithm ->
                        head(
                            new PrimitiveOp.Pooling(algorithm, pool.window(), pool.kernel()),
                            source,
                            shape))
            : Optional.empty();
    if (head.isEmpty()) {
      emitter.journal().remark(Topic.ALGORITHM, "oneDNN has no fast code for this pooling");
      MemoryFormat format = MemoryFormat.channelsLast(x.rank());
      Loop loop =
          pool.op() == Pool.AVG_POOL
              ? PoolLoop.average(pool.window(), pool.kernel(), countedPads(pool))
              : PoolLoop.max(pool.window(), pool.kernel());
      return postOpLowering.apply(
          emitter.compute(
              "pool",
              loop,
              format.of(x.type(), shape),
              List.of(emitter.layouts().arranged(x, format))),
          postOps);
    }
    if (!repairs) {
      return postOpLowering.run(head.get(), postOps);
    }
    StepOperand result = postOpLowering.run(head.get(), List.of());
    emitter.journal().decline(RESTORES_NAN);
    emitter.loop(
        "restore_nan",
        PoolLoop.restoringNan(pool.window(), pool.kernel()),
        result,
        List.of(source));
    return postOpLowering.apply(result, postOps);
  }

  private Optional<Head> head(PrimitiveOp computation, StepOperand x, Dims shape) {
    MemoryFormat channelsLast = MemoryFormat.channelsLast(x.rank());
    return Stream.of(x.layout().isBlocked() ? x.layout().format() : channelsLast, channelsLast)
        .map(
            format ->
                new Head(
                    computation,
                    Map.of(Role.SOURCE, Argument.arranged(emitter, x, format)),
                    Target.direct(format.of(x.type(), shape), 1)))
        .filter(postOpLowering::isFast)
        .findFirst();
  }

  private static Optional<Algorithm> algorithm(Operation pool) {
    if (pool.op() == Pool.MAX_POOL) {
      return Optional.of(Algorithm.MAX_POOL);
    }
    if (pool.kernel().product() > MAX_FLOAT_TAPS) {
      return Optional.empty();
    }
    if (countedPads(pool).equals(pool.window().pads())) {
      return Optional.of(Algorithm.AVERAGE_WITH_PADDING);
    }
    return countedPads(pool).stream().allMatch(pad -> pad == 0)
        ? Optional.of(Algorithm.AVERAGE_WITHOUT_PADDING)
        : Optional.empty();
  }
}
