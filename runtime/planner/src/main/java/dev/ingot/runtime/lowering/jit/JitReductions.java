package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Quantization;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.jit.Fold;
import dev.ingot.runtime.jit.rows.RowKernel;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.reduce.SortedPositions;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOps;
import dev.ingot.runtime.lowering.family.Reductions;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.rows.ArgMaxWork;
import dev.ingot.runtime.tiling.rows.ColumnWork;
import dev.ingot.runtime.tiling.rows.RowWork;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Lowers reductions, normalisations and softmax of floats to JIT kernels. */
final class JitReductions {
  private static final int MAX_PARTS = 32;

  /** So many columns fill a vector, and leave few enough rows in reach for a float to count. */
  private static final SymInt MIN_ARG_MAX_COLUMNS = SymInt.of(16);

  private final JitFusion jitFusion;
  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;

  JitReductions(JitFusion jitFusion, StepEmitter emitter, PostOpLowering postOpLowering) {
    this.jitFusion = jitFusion;
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
  }

  /** Returns the result, unless JIT kernels cannot compute it. */
  Optional<StepOperand> lower(
      Operation operation, List<StepOperand> operands, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand x = operands.get(0);
    Op op = operation.op();
    if (x.type() != ElementType.F32
        || !emitter.journal().require(Addressing.reaches(x), Addressing.OUT_OF_REACH)) {
      return Optional.empty();
    }
    if (op instanceof Reduce reduction) {
      return reduction != Reduce.REDUCE_PROD && !operation.shape().equals(x.shape())
          ? Optional.of(reduce(reduction, x, operation.shape(), postOps))
          : Optional.empty();
    }
    if (op == Normalization.SOFTMAX || op == Normalization.LOG_SOFTMAX) {
      RowKernel.RowOperation function =
          op == Normalization.LOG_SOFTMAX ? new RowKernel.LogSoftmax() : new RowKernel.Softmax();
      return Optional.of(
          byRows(op.mnemonic(), function, x, operation.get(Attributes.AXIS), postOps));
    }
    if (op == Sequence.ARG_SORT) {
      return firstPositions(operation, x)
          .or(() -> argMaxOfColumns(operation, x))
          .map(y -> postOpLowering.apply(y, postOps));
    }
    if (op instanceof Quantization) {
      return Optional.of(
          postOpLowering.apply(Reductions.scaleAndZeroPoint(emitter, ranges(x)), postOps));
    }
    if (op instanceof Normalization) {
      List<BoundPostOp<StepOperand>> all = new ArrayList<>();
      if (operands.size() > 1) {
        all.add(alongRows(Binary.MUL, operands.get(1), x.rank()));
      }
      if (operands.size() > 2) {
        all.add(alongRows(Binary.ADD, operands.get(2), x.rank()));
      }
      all.addAll(postOps);
      RowKernel.RowOperation function =
          new RowKernel.Normalize(
              operation.get(Normalization.EPSILON), op == Normalization.LAYER_NORM);
      return Optional.of(byRows(op.mnemonic(), function, x, x.rank() - 1, all));
    }
    return Optional.empty();
  }

  /** Lowers an argmax or a top-k of long rows, if it can skip at least half of their blocks. */
  private Optional<StepOperand> firstPositions(Operation sort, StepOperand x) {
    int axis = sort.get(Attributes.AXIS);
    SymInt blockLength = SymInt.of(SortedPositions.BLOCK);
    SymInt blocks = x.symSize(axis).floorDiv(blockLength);
    SymInt wanted = sort.shape().sym(axis);
    if (!x.layout().strides().has(axis, 1) || wanted.is(0) || blocks.isLessThan(wanted.times(2))) {
      return Optional.empty();
    }
    Permutation toEnd = Permutation.moving(x.rank(), axis, x.rank() - 1);
    StepOperand rows = x.sliced(axis, SymInt.ZERO, blocks.times(blockLength)).transposed(toEnd);
    Dims byBlock = rows.shape().dropLast(1).append(Dims.symbolic(blocks));
    StepOperand firsts = emitter.allocate(Layout.rowMajor(ElementType.F32, byBlock));
    boolean descending = sort.get(Sequence.DESCENDING);
    emitter
        .journal()
        .remark(
            Topic.ALGORITHM,
            "finds the first element of each block, so that the search skips most blocks");
    runRows(
        "reduce",
        new RowKernel.Folded(descending ? Fold.MAX : Fold.MIN),
        emitter.layouts().reshaped(rows, byBlock.append(SortedPositions.BLOCK)),
        Output.storing(emitter.layouts().reshaped(firsts, byBlock.append(1))));
    return Optional.of(
        emitter.compute(
            "arg_sort",
            new SortedPositions(axis, descending),
            Layout.rowMajor(ElementType.I64, sort.shape()),
            List.of(x, firsts.transposed(toEnd.inverse()))));
  }

  /** Lowers an argmax of many lines at once, as that of an image's channels is. */
  private Optional<StepOperand> argMaxOfColumns(Operation sort, StepOperand x) {
    int axis = sort.get(Attributes.AXIS);
    SymInt columns = sort.shape().symProduct();
    if (!sort.get(Sequence.DESCENDING)
        || !sort.shape().has(axis, 1)
        || columns.isLessThan(MIN_ARG_MAX_COLUMNS)) {
      return Optional.empty();
    }
    StepOperand matrix =
        emitter
            .layouts()
            .reshaped(
                x.transposed(Permutation.moving(x.rank(), axis, 0)),
                Dims.symbolic(1, x.symSize(axis), columns));
    StepOperand source =
        matrix.layout().strides().has(2, 1) ? matrix : emitter.layouts().rowMajor(matrix);
    StepOperand positions =
        emitter.allocate(Layout.rowMajor(ElementType.F32, source.shape().with(1, 1)));
    Output output = Output.storing(positions);
    Processor processor = jitFusion.processor();
    emitter.journal().remark(Topic.ALGORITHM, "vectors across the lines, as they are many");
    emitter.run(
        "arg_sort",
        sizes -> new ArgMaxWork(processor, source.resolved(sizes), output.resolved(sizes)));
    return Optional.of(
        postOpLowering.apply(
            emitter.layouts().reshaped(positions, sort.shape()),
            List.of(PostOps.cast(ElementType.I64))));
  }

  /** Returns the ends of the ranges of a few equal parts of {@code x}, which threads can share. */
  private StepOperand ranges(StepOperand x) {
    long parts = Dims.symbolic(x.symCount()).decide(count -> equalParts(count.get(0)));
    StepOperand dense = emitter.layouts().dense(x);
    Layout rows =
        Layout.rowMajor(
            ElementType.F32, Dims.symbolic(parts, x.symCount().floorDiv(SymInt.of(parts))));
    StepOperand ends = emitter.allocate(Layout.rowMajor(ElementType.F32, Dims.of(parts, 2)));
    emitter
        .journal()
        .remark(Topic.ALGORITHM, "a pass for the range, as the scale depends on all elements");
    runRows(
        "range",
        new RowKernel.Extremes(),
        dense.with(rows.at(dense.layout().symOffset())),
        Output.storing(ends));
    return ends;
  }

  /** Returns a power of two, so that few plans serve all counts. */
  private static long equalParts(long count) {
    return Math.min(MAX_PARTS, Long.lowestOneBit(count));
  }

  private BoundPostOp<StepOperand> alongRows(Binary function, StepOperand vector, int rank) {
    return BoundPostOp.binary(
        function, emitter.layouts().reshaped(vector, Dims.of(vector.count()).raisedTo(rank)));
  }

  private StepOperand byRows(
      String kind,
      RowKernel.RowOperation function,
      StepOperand x,
      int axis,
      List<BoundPostOp<StepOperand>> postOps) {
    Permutation own = x.layout().format().order();
    MemoryFormat format =
        MemoryFormat.ordered(
            own.then(Permutation.moving(x.rank(), own.inverse().get(axis), x.rank() - 1)));
    StepOperand source =
        x.layout().strides().has(axis, 1) ? x : emitter.layouts().arranged(x, format);
    Set<JitFusion.Ability> abilities =
        function instanceof RowKernel.Softmax
            ? EnumSet.noneOf(JitFusion.Ability.class)
            : EnumSet.of(JitFusion.Ability.BYTES);
    JitFusion.Fit fit = jitFusion.fit(format, x.shape(), axis, postOps, abilities, source);
    UnaryOperator<StepOperand> inOrder = view -> view.transposed(format.order());
    emitter
        .journal()
        .remark(
            Topic.ALGORITHM,
            "one kernel for each row, as a row stays in the cache between its passes");
    runRows(kind, function, inOrder.apply(source), fit.output().viewed(inOrder));
    return postOpLowering.apply(fit.output().result(), fit.rest());
  }

  /** Folds each run of axes that are neighbours in memory, from the outermost in. */
  private StepOperand reduce(
      Reduce reduction, StepOperand x, Dims shape, List<BoundPostOp<StepOperand>> postOps) {
    Fold fold =
        reduction == Reduce.REDUCE_MAX
            ? Fold.MAX
            : reduction == Reduce.REDUCE_MIN ? Fold.MIN : Fold.SUM;
    Permutation order = x.layout().format().order();
    Dims to = shape.permuted(order);
    StepOperand running = x.transposed(order);
    for (int start = 0; start < to.rank(); start++) {
      if (!running.symSize(start).is(to.sym(start))) {
        int end = start;
        while (end < to.rank() && to.has(end, 1)) {
          end++;
        }
        Dims from = running.shape();
        Dims folded =
            from.range(0, start).append(Dims.filled(end - start, 1)).append(from.from(end));
        boolean divides = reduction == Reduce.REDUCE_MEAN && folded.equals(to);
        SymInt divisor = divides ? x.symCount().floorDiv(to.symProduct()) : SymInt.ONE;
        Dims merged =
            Dims.symbolic(
                from.range(0, start).symProduct(),
                from.range(start, end).symProduct(),
                from.from(end).symProduct());
        running =
            emitter
                .layouts()
                .reshaped(
                    foldMiddle(fold, emitter.layouts().reshaped(running, merged), divisor), folded);
      }
    }
    return postOpLowering.apply(running.transposed(order.inverse()), postOps);
  }

  private StepOperand foldMiddle(Fold fold, StepOperand x, SymInt divisor) {
    StepOperand result = emitter.allocate(Layout.rowMajor(ElementType.F32, x.shape().with(1, 1)));
    Output output =
        divisor.is(1)
            ? Output.storing(result)
            : new Output(
                result,
                List.of(PostOp.binary(Binary.DIV, false)),
                List.of(StepOperand.scalar(ElementType.F32, divisor).expanded(result.shape())));
    int inner = x.shape().has(2, 1) ? 1 : 2;
    StepOperand source = x.layout().strides().has(inner, 1) ? x : emitter.layouts().rowMajor(x);
    UnaryOperator<StepOperand> asRows = view -> view.transposed(Permutation.of(0, 2, 1));
    emitter
        .journal()
        .remark(
            Topic.ALGORITHM,
            inner == 1
                ? "vectors along the reduced axes, as they are innermost"
                : "vectors across the reduced axes, as a kept axis is innermost");
    if (inner == 1) {
      runRows("reduce", new RowKernel.Folded(fold), asRows.apply(source), output.viewed(asRows));
    } else {
      Processor processor = jitFusion.processor();
      emitter.run(
          "reduce",
          sizes -> new ColumnWork(processor, fold, source.resolved(sizes), output.resolved(sizes)));
    }
    return result;
  }

  private void runRows(
      String kind, RowKernel.RowOperation function, StepOperand source, Output output) {
    Processor processor = jitFusion.processor();
    emitter.run(
        kind,
        sizes -> new RowWork(processor, function, source.resolved(sizes), output.resolved(sizes)));
  }
}
