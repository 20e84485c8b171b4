package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Rotary;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.type.Dim;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/** The kernels that compute each element from a few others: pointwise ops, joins and gathers. */
final class ElementKernels {
  private ElementKernels() {}

  static View pointwise(NodeKernel kernel) {
    List<Coordinate> at =
        kernel.beginMap(orderOfFirstFull(kernel.operands(), kernel.shape()), axis -> true);
    List<Supplier<PointwiseCode.Expression>> operands =
        kernel.operands().stream().map(operand -> kernel.load(operand, at)).toList();
    return kernel.endMap(
        at, () -> PointwiseCode.compute(kernel.struct(), kernel.call(), operands).text());
  }

  /** A pointwise result takes the order of axes of the first operand that is as large as itself. */
  static List<Integer> orderOfFirstFull(List<View> operands, List<Dim> shape) {
    return operands.stream()
        .filter(operand -> operand.shape().equals(shape))
        .findFirst()
        .map(View::order)
        .orElse(Lists.range(0, shape.size()));
  }

  /** Only a transposition with post-ops comes here. A plain one just changes strides. */
  static View transpose(NodeKernel kernel) {
    View x = kernel.operand(0).picked(kernel.call().get(Movement.PERM));
    List<Coordinate> at = kernel.beginMap(x.order(), axis -> true);
    return kernel.endMap(at, kernel.struct().operand(x, at));
  }

  static View iota(NodeKernel kernel) {
    return kernel.endMap(kernel.beginMap(List.of(0), axis -> false), "first");
  }

  static View sizes(NodeKernel kernel) {
    List<Coordinate> at = kernel.beginMap(rowMajor(kernel), axis -> false);
    KernelStruct k = kernel.struct();
    List<Dim> values = kernel.call().get(Sequence.VALUES);
    k.line("i64 size = 0;");
    for (int i = 0; i < values.size(); i++) {
      k.line("if (first == $) size = $;", i, values.get(i));
    }
    return kernel.endMap(at, "size");
  }

  static View rotary(NodeKernel kernel) {
    View x = kernel.operand(0);
    View cos = kernel.operand(1);
    int last = x.rank() - 1;
    Dim rotated = cos.shape().get(cos.rank() - 1);
    List<Coordinate> at = kernel.beginMap(x.order(), axis -> false);
    KernelStruct k = kernel.struct();
    boolean interleaved = kernel.call().get(Rotary.INTERLEAVED);
    Dim apart = interleaved ? Dim.ONE : rotated.floorDiv(2);
    String leads =
        interleaved ? k.let("$ % 2 == 0", at.get(last)) : k.let("$ < $", at.get(last), apart);
    String partner = k.let("$ + ($ ? $ : -$)", at.get(last), leads, apart, apart);
    String own = k.let("f32($)", k.element(x, at));
    return kernel.endMap(
        at,
        k.let(
            "$ < $ ? $ * $ + ($ ? -1.f : 1.f) * $ * $ : $",
            at.get(last),
            rotated,
            own,
            k.element(cos, at),
            leads,
            k.element(x, Coordinate.replacing(at, last, Coordinate.of(partner))),
            k.element(kernel.operand(2), at),
            own));
  }

  static View concat(NodeKernel kernel) {
    int joined = kernel.call().get(Attributes.AXIS);
    boolean whole =
        kernel.operands().stream().allMatch(part -> View.isWholeVectors(part.shape().get(joined)));
    List<Coordinate> at =
        kernel.beginMap(kernel.operand(0).order(), axis -> axis != joined || whole);
    return join(kernel, at, joined);
  }

  static View append(NodeKernel kernel, CacheAppend append) {
    return join(kernel, kernel.beginAppend(append), append.axis());
  }

  private static View join(NodeKernel kernel, List<Coordinate> at, int joined) {
    KernelStruct k = kernel.struct();
    k.line("Lanes<$, $> part = {};", kernel.operand(0).element(), k.lanes());
    Dim start = Dim.ZERO;
    for (View part : kernel.operands()) {
      Dim size = part.shape().get(joined);
      View shifted = part.sliced(joined, Dim.ZERO.minus(start), size, 1);
      if (!size.is(0)) {
        k.line(
            "if (within($ - $, $)) part = $;",
            at.get(joined),
            start,
            size,
            k.vector(size.is(1) ? part : shifted, at));
      }
      start = start.plus(size);
    }
    return kernel.endMap(at, "part[lane]");
  }

  static View pad(NodeKernel kernel) {
    View x = kernel.operand(0);
    List<Dim> pads = Lists.orCopies(kernel.call().get(Attributes.PADS), 2 * x.rank(), Dim.ZERO);
    IntPredicate kept = axis -> pads.get(axis).is(0) && pads.get(axis + x.rank()).is(0);
    List<Coordinate> at = kernel.beginMap(x.order(), kept);
    KernelStruct k = kernel.struct();
    Assembly.Mode mode = kernel.call().get(Assembly.MODE);
    List<Coordinate> from = new ArrayList<>(at);
    List<String> inside = new ArrayList<>(List.of("true"));
    for (int axis = 0; axis < x.rank(); axis++) {
      if (!kept.test(axis)) {
        String source = k.let("$ - $", at.get(axis), pads.get(axis));
        if (mode == Assembly.Mode.CONSTANT) {
          inside.add(k.text("within($, $)", source, x.shape().get(axis)));
        } else {
          source =
              k.let(
                  "pad_$($, $)", mode.name().toLowerCase(Locale.ROOT), source, x.shape().get(axis));
        }
        from.set(axis, Coordinate.of(source));
      }
    }
    String fill =
        kernel.operands().size() == 1
            ? x.element() + "(0)"
            : k.element(kernel.operand(1).picked(List.of()), at);
    String value =
        k.let(
            "$ ? $ : repeated<$>($)",
            String.join(" && ", inside),
            k.vector(x, from),
            k.lanes(),
            fill);
    return kernel.endMap(at, value + "[lane]");
  }

  static View gather(NodeKernel kernel) {
    int axis = kernel.call().get(Attributes.AXIS);
    int end = axis + kernel.operand(1).rank();
    List<Coordinate> at = kernel.beginMap(rowMajor(kernel), other -> other < axis || other >= end);
    List<Coordinate> from = new ArrayList<>(at.subList(0, axis));
    from.add(index(kernel, at.subList(axis, end), axis));
    from.addAll(Lists.from(at, end));
    return picked(kernel, at, from, List.of(from.get(axis)));
  }

  static View gatherElements(NodeKernel kernel) {
    int axis = kernel.call().get(Attributes.AXIS);
    List<Coordinate> at = kernel.beginMap(rowMajor(kernel), any -> false);
    Coordinate index = index(kernel, at, axis);
    return picked(kernel, at, Coordinate.replacing(at, axis, index), List.of(index));
  }

  static View gatherNd(NodeKernel kernel) {
    int batchAxes = kernel.call().get(Indexing.BATCH_AXES);
    int leading = kernel.operand(1).rank() - 1;
    List<Coordinate> at = kernel.beginMap(rowMajor(kernel), axis -> axis >= leading);
    List<Coordinate> indices = new ArrayList<>();
    for (int i = 0; i < kernel.operand(1).shape().get(leading).value(); i++) {
      List<Coordinate> entry =
          Lists.concat(at.subList(0, leading), List.of(Coordinate.of(Integer.toString(i))));
      indices.add(index(kernel, entry, batchAxes + i));
    }
    List<Coordinate> from =
        Lists.concat(Lists.concat(at.subList(0, batchAxes), indices), Lists.from(at, leading));
    return picked(kernel, at, from, indices);
  }

  /** Reads the second operand at {@code entry}, as a position along an axis of the first. */
  private static Coordinate index(NodeKernel kernel, List<Coordinate> entry, int axis) {
    KernelStruct k = kernel.struct();
    return Coordinate.of(
        k.let(
            "checked($, $)",
            k.element(kernel.operand(1), entry),
            kernel.operand(0).shape().get(axis)));
  }

  /** An index out of range has failed the call. It gives zeros, which later kernels can read. */
  private static View picked(
      NodeKernel kernel, List<Coordinate> at, List<Coordinate> from, List<Coordinate> indices) {
    KernelStruct k = kernel.struct();
    View x = kernel.operand(0);
    String valid =
        indices.stream()
            .map(index -> index.source() + " >= 0")
            .reduce((a, b) -> a + " && " + b)
            .orElse("true");
    k.line("Lanes<$, $> picked = {};", x.element(), k.lanes());
    k.line("if ($) picked = $;", valid, k.vector(x, from));
    return kernel.endMap(at, "picked[lane]");
  }

  private static List<Integer> rowMajor(NodeKernel kernel) {
    return Lists.range(0, kernel.shape().size());
  }
}
