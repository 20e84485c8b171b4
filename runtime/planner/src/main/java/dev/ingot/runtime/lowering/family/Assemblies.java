package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.index.IndexLoops;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** Lowers padding, which keeps the order of axes that it is given, and counting. */
public final class Assemblies {
  /** The inside, sides, edges and corners of a volume. Wider padding repeats the data. */
  private static final int MAX_BOXES = 27;

  /** With fewer elements, a step for each box would cost more than gathering them one by one. */
  private static final int MIN_BOXED = 1 << 11;

  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;

  public Assemblies(StepEmitter emitter, PostOpLowering postOpLowering) {
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
  }

  public StepOperand lower(
      Operation operation,
      List<StepOperand> operands,
      Dims shape,
      List<BoundPostOp<StepOperand>> postOps) {

    StepOperand result;
    if (operation.op() == Assembly.PAD) {
      Assembly.Mode mode = operation.get(Assembly.MODE);
      Dims pads = operation.sizes(Attributes.PADS, 2 * shape.rank());
      StepOperand x = emitter.layouts().strided(operands.get(0));
      StepOperand fill =
          operands.size() == 1
              ? StepOperand.scalar(x.type(), 0)
              : emitter.layouts().reshaped(operands.get(1), Dims.of());
      result =
          mode == Assembly.Mode.CONSTANT
              ? padWith(fill, x, pads)
              : padFromData(mode, x, pads, shape);
    } else {
      result =
          emitter.compute(
              "iota", IndexLoops.iota(), Layout.rowMajor(ElementType.I64, shape), List.of());
    }
    return postOpLowering.apply(result, postOps);
  }

  /** Surrounds {@code x}, which is not blocked, with the one element of {@code fill}. */
  StepOperand padWith(StepOperand fill, StepOperand x, Dims pads) {
    Dims shape =
        Dims.generate(x.rank(), axis -> pads.get(axis) + x.size(axis) + pads.get(x.rank() + axis));
    StepOperand result = emitter.allocate(x.layout().format().of(x.type(), shape));
    StepOperand inside = result;
    for (int axis = 0; axis < x.rank(); axis++) {
      long before = pads.get(axis);
      emitter.fill(fill, inside.sliced(axis, 0, before));
      emitter.fill(fill, inside.sliced(axis, before + x.size(axis), pads.get(x.rank() + axis)));
      inside = inside.sliced(axis, before, x.size(axis));
    }
    emitter.copy(
        x,
        inside,
        PlanRemark.of(
            PlanRemark.Topic.LAYOUT, "%s is copied inside its padding", emitter.nameOf(x)));
    return result;
  }

  private StepOperand padFromData(Assembly.Mode mode, StepOperand x, Dims pads, Dims shape) {
    Map<Integer, long[]> sources = new TreeMap<>();
    long boxes = 1;
    for (int axis = 0; axis < x.rank(); axis++) {
      if (shape.get(axis) != x.size(axis)) {
        long[] along = sources(mode, x.size(axis), pads.get(axis), shape.get(axis));
        sources.put(axis, along);
        boxes = Math.min(MAX_BOXES + 1, boxes * IndexRun.of(along).size());
      }
    }
    Layout layout = x.layout().format().of(x.type(), shape);
    if (!sources.isEmpty() && boxes <= MAX_BOXES && shape.symProduct().exceeds(MIN_BOXED)) {
      StepOperand result = emitter.allocate(layout);
      PlanRemark why =
          PlanRemark.of(
              PlanRemark.Topic.LAYOUT,
              "%s is copied into its padded form, box by box",
              emitter.nameOf(x));
      copyBoxes(x, result, sources, 0, why);
      return result;
    }
    StepOperand result = x;
    for (Map.Entry<Integer, long[]> along : sources.entrySet()) {
      result = emitter.gathered(result, along.getKey(), along.getValue());
    }
    return result;
  }

  /** Copies a box for each combination of runs along the axes from {@code axis} on. */
  private void copyBoxes(
      StepOperand from, StepOperand to, Map<Integer, long[]> sources, int axis, PlanRemark why) {
    long[] along = sources.get(axis);
    if (axis == from.rank()) {
      emitter.copy(from, to, why);
    } else if (along == null) {
      copyBoxes(from, to, sources, axis + 1, why);
    } else {
      for (IndexRun run : IndexRun.of(along)) {
        copyBoxes(
            run.sourceIn(from, axis),
            to.sliced(axis, run.start(), run.count()),
            sources,
            axis + 1,
            why);
      }
    }
  }

  /** Returns the position in the data for each position along a padded axis. */
  private static long[] sources(Assembly.Mode mode, long size, long before, long padded) {
    long period = Math.max(1, 2 * size - 2);
    LongUnaryOperator source =
        switch (mode) {
          case REFLECT -> i -> Math.min(Math.floorMod(i, period), Math.floorMod(-i, period));
          case WRAP -> i -> Math.floorMod(i, size);
          case EDGE, CONSTANT -> i -> Math.max(0, Math.min(size - 1, i));
        };
    return LongStream.range(-before, padded - before).map(source).toArray();
  }
}
