package dev.ingot.runtime.lowering;

import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.lowering.chain.Chains;
import dev.ingot.runtime.lowering.chain.Link;
import dev.ingot.runtime.lowering.chain.RoutineFusion;
import dev.ingot.runtime.lowering.emit.Emitter;
import dev.ingot.runtime.program.AlongAxes;
import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Reduction;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.routines.AlongRows;
import dev.ingot.runtime.routines.Fold;
import dev.ingot.runtime.routines.Term;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.Permutation;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.ColumnWise;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.RowWise;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Lowers reductions, normalisations and softmax of floats to Ingot's own routines. */
final class OwnReductions {
  private static final int MAX_PARTS = 32;

  private final RoutineFusion routineFusion;
  private final Emitter emitter;
  private final Chains chains;

  OwnReductions(RoutineFusion routineFusion, Emitter emitter, Chains chains) {
    this.routineFusion = routineFusion;
    this.emitter = emitter;
    this.chains = chains;
  }

  /** Returns the result, unless routines cannot compute it. */
  Optional<Operand> lower(
      AlongAxes operation, Function<Value, Operand> operands, List<Link> links) {
    Operand x = operands.apply(operation.x());
    if (x.type() != ElementType.F32 || !Addressing.reaches(x)) {
      return Optional.empty();
    }
    if (operation instanceof AlongAxes.Softmax softmax) {
      AlongRows.Job job =
          softmax.logarithmic() ? new AlongRows.LogSoftmax() : new AlongRows.Softmax();
      return Optional.of(
          byRows(softmax.logarithmic() ? "log_softmax" : "softmax", job, x, softmax.axis(), links));
    }
    if (operation instanceof AlongAxes.Levels) {
      return Optional.of(chains.apply(Reductions.levels(emitter, ranges(x)), links));
    }
    if (operation instanceof AlongAxes.Normalize norm) {
      List<Link> all = new ArrayList<>();
      if (norm.scale() != null) {
        all.add(alongRows(Binary.MUL, operands.apply(norm.scale()), x.rank()));
      }
      if (norm.shift() != null) {
        all.add(alongRows(Binary.ADD, operands.apply(norm.shift()), x.rank()));
      }
      all.addAll(links);
      AlongRows.Job job = new AlongRows.Normalize(norm.epsilon(), norm.subtractsMean());
      return Optional.of(
          byRows(norm.subtractsMean() ? "layer_norm" : "rms_norm", job, x, x.rank() - 1, all));
    }
    Dims shape = operation.resultType().shape();
    return operation instanceof AlongAxes.Reduce reduce
            && reduce.reduction() != Reduction.PROD
            && !shape.equals(x.shape())
        ? Optional.of(reduce(reduce.reduction(), x, shape, links))
        : Optional.empty();
  }

  /** Returns the ends of the ranges of a few equal parts of {@code x}, which threads can share. */
  private Operand ranges(Operand x) {
    long parts = MAX_PARTS;
    while (parts > 1 && x.count() % parts != 0) {
      parts--;
    }
    Operand dense = emitter.dense(x);
    Layout rows = Layout.rowMajor(ElementType.F32, Dims.of(parts, x.count() / parts));
    Operand ends = emitter.allocate(Layout.rowMajor(ElementType.F32, Dims.of(parts, 2)));
    emitter.run(
        "range",
        new RowWise(
            routineFusion.processor(),
            new AlongRows.Extremes(),
            dense.with(rows.at(dense.layout().offset())),
            Output.storing(ends)));
    return ends;
  }

  private Link alongRows(Binary function, Operand vector, int rank) {
    return new Link.Combine(
        function, emitter.reshaped(vector, Dims.of(vector.count()).raisedTo(rank)), false);
  }

  private Operand byRows(String kind, AlongRows.Job job, Operand x, int axis, List<Link> links) {
    Permutation own = x.layout().format().order();
    Format format =
        Format.ordered(
            own.then(Permutation.moving(x.rank(), own.inverse().get(axis), x.rank() - 1)));
    Operand source = x.layout().strides().get(axis) == 1 ? x : emitter.arranged(x, format);
    Set<RoutineFusion.Ability> abilities =
        job instanceof AlongRows.Softmax
            ? EnumSet.noneOf(RoutineFusion.Ability.class)
            : EnumSet.of(RoutineFusion.Ability.BYTES);
    RoutineFusion.Fit fit = routineFusion.fit(format, x.shape(), axis, links, abilities, source);
    UnaryOperator<Operand> inOrder = view -> view.transposed(format.order());
    emitter.run(
        kind,
        new RowWise(
            routineFusion.processor(), job, inOrder.apply(source), fit.output().viewed(inOrder)));
    return chains.apply(fit.output().result(), fit.rest());
  }

  /** Folds each run of axes that are neighbours in memory, from the outermost in. */
  private Operand reduce(Reduction reduction, Operand x, Dims shape, List<Link> links) {
    Fold fold =
        reduction == Reduction.MAX ? Fold.MAX : reduction == Reduction.MIN ? Fold.MIN : Fold.SUM;
    Permutation order = x.layout().format().order();
    Dims to = order.apply(shape);
    Operand running = x.transposed(order);
    for (int start = 0; start < to.rank(); start++) {
      if (running.size(start) != to.get(start)) {
        int end = start;
        while (end < to.rank() && to.get(end) == 1) {
          end++;
        }
        Dims from = running.shape();
        Dims folded =
            from.range(0, start).append(Dims.filled(end - start, 1)).append(from.from(end));
        boolean divides = reduction == Reduction.MEAN && folded.equals(to);
        long divisor = divides ? x.count() / to.product() : 1;
        Dims merged =
            Dims.of(
                from.range(0, start).product(),
                from.range(start, end).product(),
                from.from(end).product());
        running =
            emitter.reshaped(foldMiddle(fold, emitter.reshaped(running, merged), divisor), folded);
      }
    }
    return chains.apply(running.transposed(order.inverse()), links);
  }

  private Operand foldMiddle(Fold fold, Operand x, long divisor) {
    Operand result = emitter.allocate(Layout.rowMajor(ElementType.F32, x.shape().with(1, 1)));
    Output output =
        divisor == 1
            ? Output.storing(result)
            : new Output(
                result,
                List.of(new Term.Combine(Binary.DIV, false)),
                List.of(
                    Operand.scalar(ElementType.F32, (double) divisor).expanded(result.shape())));
    int inner = x.size(2) == 1 ? 1 : 2;
    Operand source = x.layout().strides().get(inner) == 1 ? x : emitter.rowMajor(x);
    UnaryOperator<Operand> asRows = view -> view.transposed(Permutation.of(0, 2, 1));
    emitter.run(
        "reduce",
        inner == 1
            ? new RowWise(
                routineFusion.processor(),
                new AlongRows.Reduce(fold),
                asRows.apply(source),
                output.viewed(asRows))
            : new ColumnWise(routineFusion.processor(), fold, source, output));
    return result;
  }
}
