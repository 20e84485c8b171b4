package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.ComputedSizes;
import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.shape.SizeAlgebra;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Operators that cut tensors, join them or pad them. */
public final class SliceOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.of("Slice", SliceOperators::slice)
              .inputs(5)
              .constants(3)
              .attributes("starts ends axes"),
          Operator.ofMany("Split", SliceOperators::split)
              .inputs(2)
              .attributes("axis split num_outputs"),
          Operator.of("Concat", SliceOperators::concat)
              .inputs(Operator.ANY_NUMBER)
              .attributes("axis"),
          Operator.of("Pad", SliceOperators::pad)
              .since(2)
              .inputs(4)
              .constants(3)
              .attributes("mode pads value"));

  private SliceOperators() {}

  private static Node slice(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    ComputedSizes computed = ir.computed();
    List<Node> starts =
        computed.scalars(node, "starts", 1).orElseThrow(() -> node.invalid("needs starts"));
    List<Node> ends =
        computed.scalars(node, "ends", 2).orElseThrow(() -> node.invalid("needs ends"));
    int count = starts.size();
    List<Integer> axes =
        node.axes(3, x.type().rank())
            .orElseGet(
                () ->
                    node.axes(
                        LongStream.range(0, count).boxed().toList(), node.input(0).type().rank()));
    List<Node> steps =
        computed
            .scalars(node, "steps", 4)
            .orElse(Collections.nCopies(count, ir.scalar(ElementType.I64, 1)));
    node.check(
        ends.size() == count && axes.size() == count && steps.size() == count,
        "expects as many ends, axes and steps as its " + count + " starts");
    for (int i = 0; i < count; i++) {
      Node step =
          ir.call(
              Binary.MIN,
              ir.call(Binary.MAX, steps.get(i), -Tensor.MAX_ELEMENTS),
              Tensor.MAX_ELEMENTS);
      Optional<Integer> stride =
          computed.known(step).filter(Dim::isConstant).map(size -> (int) size.value());
      node.check(!stride.equals(Optional.of(0)), "expects no step of 0");
      Optional<Dim> start = computed.known(starts.get(i));
      Optional<Dim> end = computed.known(ends.get(i));
      x =
          stride.isPresent() && start.isPresent() && end.isPresent()
              ? sliceAxis(
                  ir, x, axes.get(i), start.get(), endOf(x, axes.get(i), end.get()), stride.get())
              : sliceByData(ir, x, axes.get(i), starts.get(i), ends.get(i), step);
    }
    return x;
  }

  /**
   * PyTorch's roll writes "to the end" as the number of elements. That falls short only in an empty
   * tensor, and to allow for it would make every later size an ever longer expression.
   */
  private static Dim endOf(Node x, int axis, Dim end) {
    return !end.isConstant() && end.equals(x.type().elementCount()) ? x.type().size(axis) : end;
  }

  /**
   * Only the result's size becomes a symbol. A computed start stays data, or each would need a
   * plan.
   */
  private static Node sliceByData(Emitter ir, Node x, int axis, Node start, Node end, Node step) {
    Node length = ir.scalar(ElementType.I64, ir.algebra().assumeNatural(x.type().size(axis)));
    Node backward = ir.cast(ir.call(Binary.LESS, step, 0), ElementType.I64);
    Node highest = ir.sub(length, backward);
    Node first = ir.call(Binary.MIN, ir.call(Binary.MAX, fromStart(ir, start, length), 0), highest);
    Node lowest = ir.call(Unary.NEG, backward);
    Node last =
        ir.call(Binary.MIN, ir.call(Binary.MAX, fromStart(ir, end, length), lowest), highest);
    Dim size = ir.computedSize(GeneratorOperators.stepCount(ir, ir.sub(last, first), step));
    Optional<Dim> offset = ir.computed().known(first);
    Optional<Dim> stride = ir.computed().known(step).filter(Dim::isConstant);
    return offset.isPresent() && stride.isPresent()
        ? ir.slice(x, axis, offset.get(), size, (int) stride.get().value())
        : ir.gather(x, ir.add(ir.mul(ir.iota(size), step), first), axis);
  }

  private static Node fromStart(Emitter ir, Node index, Node length) {
    Node isNegative = ir.cast(ir.call(Binary.LESS, index, 0), ElementType.I64);
    return ir.add(index, ir.mul(length, isNegative));
  }

  private static Node sliceAxis(Emitter ir, Node x, int axis, Dim start, Dim end, int step) {
    Dim length = x.type().size(axis);
    if (!length.isConstant() && step == 1 && takesOne(start, end)) {
      // The exact size is min(length, 1), which would not broadcast. The element has to exist.
      return ir.slice(x, axis, start.value() < 0 ? length.plus(start) : start, Dim.ONE);
    }
    SizeAlgebra algebra = ir.algebra();
    algebra.assumeNatural(length);
    Dim from = position(start, length, algebra);
    Dim to = position(end, length, algebra);
    if (step == 1
        && algebra.isNatural(from)
        && algebra.isAtLeast(to, from)
        && ir.sliceBounds().fits(from, to, length)) {
      return ir.slice(x, axis, from, to.minus(from));
    }
    Dim first = algebra.min(algebra.max(from, Dim.ZERO), step > 0 ? length : length.plus(-1));
    // Each span is min(high, length) - max(low, 0), expanded so that the terms that can never
    // be the least drop away. The length then occurs once, and a run of slices stays simple.
    Dim low = step > 0 ? from : to.plus(1);
    Dim high = step > 0 ? to : algebra.max(from, Dim.ZERO).plus(1);
    Dim span =
        algebra.min(algebra.min(high.minus(low), length.minus(low)), algebra.min(high, length));
    int stride = Math.abs(step);
    Dim size = algebra.positivePart(span.plus(stride - 1L).floorDiv(stride));
    return size.is(0)
        ? ir.slice(x, axis, Dim.ZERO, size)
        : ir.slice(x, axis, first, size, size.is(1) ? 1 : step);
  }

  private static boolean takesOne(Dim start, Dim end) {
    if (!start.isConstant() || !end.isConstant() || isBeyond(start)) {
      return false;
    }
    return start.is(-1) ? end.value() >= Tensor.MAX_ELEMENTS : end.is(start.value() + 1);
  }

  /** Counts an index from the start. It may lie outside the axis. */
  private static Dim position(Dim index, Dim length, SizeAlgebra algebra) {
    if (isBeyond(index)) {
      return index.value() > 0 ? length : Dim.of(-1);
    }
    return index.plus(length.times(algebra.less(index, Dim.ZERO)));
  }

  /** Tells whether an index is past either end of any axis, as exporters write "to the end". */
  private static boolean isBeyond(Dim index) {
    return index.isConstant() && Math.abs((double) index.value()) >= Tensor.MAX_ELEMENTS;
  }

  private static List<Node> split(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    int axis = node.axis(0);
    Dim length = x.type().size(axis);
    List<Dim> sizes =
        ir.computed()
            .sizes(node, "split", 1)
            .filter(given -> !given.isEmpty())
            .orElseGet(() -> equalParts(node, length));
    node.check(
        sizes.size() == node.outputCount(),
        "has " + node.outputCount() + " outputs, but " + sizes.size() + " parts");
    return split(node, ir, axis, sizes);
  }

  /** Cuts the first input into parts of the given sizes. */
  public static List<Node> split(NodeContext node, Emitter ir, int axis, List<Dim> sizes) {
    Node x = node.input(0);
    Dim length = x.type().size(axis);
    Dim total = sizes.stream().reduce(Dim.ZERO, Dim::plus);
    node.check(
        total.equals(length) || !total.minus(length).isConstant(),
        "expects parts that add up to " + length + ", but has " + sizes);
    // Where the sum is not provably right, this reshape has it checked when the model is called.
    Node whole = ir.reshape(x, x.type().withSize(axis, total).shape());
    List<Node> parts = new ArrayList<>();
    Dim start = Dim.ZERO;
    for (Dim size : sizes) {
      parts.add(ir.slice(whole, axis, start, size));
      start = start.plus(size);
    }
    return parts;
  }

  /** From opset 18 on, the last part may be smaller than the others. */
  private static List<Dim> equalParts(NodeContext node, Dim length) {
    int count = node.outputCount();
    node.check(
        node.integer("num_outputs", count) == count, "expects num_outputs to be its " + count);
    if (node.opset() < 18) {
      return Collections.nCopies(count, length.floorDiv(count));
    }
    Dim part = length.plus(count - 1L).floorDiv(count);
    return Lists.concat(
        Collections.nCopies(count - 1, part), List.of(length.minus(part.times(count - 1L))));
  }

  private static Node concat(NodeContext node, Emitter ir) {
    node.check(node.has("axis") || node.opset() < 4, "needs the attribute axis");
    int axis = node.axis(1);
    List<Node> filled =
        node.inputs().stream()
            .filter(part -> part.type().rank() <= axis || !part.type().size(axis).is(0))
            .toList();
    Node joined = ir.concat(filled.isEmpty() ? node.inputs() : filled, axis);
    return filled.size() > 1 && filled.get(0).is(Movement.SLICE)
        ? withSizeOf(filled.get(0).operand(0).type(), joined, axis, ir)
        : joined;
  }

  /** Slices that add up to their source, as those of a roll do, get its plain size back. */
  private static Node withSizeOf(TensorType source, Node joined, int axis, Emitter ir) {
    Dim sum = joined.type().size(axis);
    Dim size = source.size(axis);
    return ir.algebra().isAtLeast(sum, size) && ir.algebra().isAtLeast(size, sum)
        ? ir.reshape(joined, axis, axis + 1, List.of(size))
        : joined;
  }

  private static Node pad(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    int rank = x.type().rank();
    List<Dim> pads = padsOfAllAxes(node, ir, rank);
    Assembly.Mode mode = node.choice("mode", Assembly.Mode.CONSTANT);
    List<Dim> added = pads.stream().map(ir.algebra()::positivePart).toList();
    // Modes that repeat elements see only what a negative pad leaves.
    Node padded = mode == Assembly.Mode.CONSTANT ? x : crop(x, pads, added, ir);
    if (!added.stream().allMatch(size -> size.is(0))) {
      OpCall pad = OpCall.of(Assembly.PAD).with(Attributes.PADS, added).with(Assembly.MODE, mode);
      List<Node> fill =
          mode == Assembly.Mode.CONSTANT ? fill(node, ir).stream().toList() : List.of();
      padded = ir.call(pad, Lists.concat(List.of(padded), fill));
    }
    return mode == Assembly.Mode.CONSTANT ? crop(padded, pads, added, ir) : padded;
  }

  private static List<Dim> padsOfAllAxes(NodeContext node, Emitter ir, int rank) {
    List<Dim> given =
        ir
            .computed()
            .scalars(node, "pads", 1)
            .orElseThrow(() -> node.invalid("needs pads"))
            .stream()
            .map(ir.computed()::signed)
            .toList();
    List<Integer> axes = node.axes(3, rank).orElse(Lists.range(0, rank));
    node.check(
        given.size() == 2 * axes.size(), "expects " + 2 * axes.size() + " pads, but has " + given);
    List<Dim> pads = new ArrayList<>(Collections.nCopies(2 * rank, Dim.ZERO));
    for (int i = 0; i < axes.size(); i++) {
      pads.set(axes.get(i), given.get(i));
      pads.set(axes.get(i) + rank, given.get(i + axes.size()));
    }
    return pads;
  }

  /** Takes off the part of each pad that is negative, and so is missing from {@code added}. */
  private static Node crop(Node x, List<Dim> pads, List<Dim> added, Emitter ir) {
    int rank = x.type().rank();
    Node cropped = x;
    for (int axis = 0; axis < rank; axis++) {
      Dim before = added.get(axis).minus(pads.get(axis));
      Dim after = added.get(axis + rank).minus(pads.get(axis + rank));
      cropped = ir.slice(cropped, axis, before, x.type().size(axis).minus(before).minus(after));
    }
    return cropped;
  }

  /** Returns the value to pad with, unless it is known to be zero. */
  private static Optional<Node> fill(NodeContext node, Emitter ir) {
    Node fill =
        node.optionalInput(2)
            .filter(value -> !value.type().elementCount().is(0))
            .map(value -> ir.reshape(value, List.of()))
            .orElseGet(() -> ir.scalar(node.input(0).type().element(), node.real("value", 0)));
    boolean isZero =
        ir.known()
            .constant(fill)
            .filter(value -> value.elementType() != ElementType.STRING && value.getDouble(0) == 0)
            .isPresent();
    return isZero ? Optional.empty() : Optional.of(fill);
  }
}
