package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Pools over a window, or over a whole image. */
public final class PoolOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.ofMany("MaxPool", PoolOperators::maxPool)
              .attributes(SlidingWindow.ATTRIBUTES)
              .attributes("ceil_mode storage_order"),
          Operator.of("AveragePool", PoolOperators::averagePool)
              .attributes(SlidingWindow.ATTRIBUTES)
              .attributes("ceil_mode count_include_pad"),
          Operator.of("LpPool", PoolOperators::lpPool)
              .since(2)
              .attributes(SlidingWindow.ATTRIBUTES)
              .attributes("ceil_mode p"),
          Operator.of("GlobalLpPool", PoolOperators::globalLpPool).since(2).attributes("p"),
          global("GlobalMaxPool", Reduce.REDUCE_MAX),
          global("GlobalAveragePool", Reduce.REDUCE_MEAN));

  private PoolOperators() {}

  private static Operator global(String name, Reduce op) {
    return Operator.of(
        name, (node, ir) -> ir.reduce(op, node.input(0, 2), Emitter.axesFrom(node.input(0), 2)));
  }

  public static Node averagePool(NodeContext node, Emitter ir) {
    SlidingWindow window = SlidingWindow.ofPool(node);
    List<Dim> counted = node.flag("count_include_pad", false) ? window.pads() : List.of();
    return ir.call(
        call(node, Pool.AVG_POOL, window).with(Pool.COUNTED_PADS, counted), node.input(0));
  }

  private static Node lpPool(NodeContext node, Emitter ir) {
    SlidingWindow window = SlidingWindow.ofPool(node);
    OpCall pool = call(node, Pool.AVG_POOL, window);
    OpCall mean = pool.with(Pool.COUNTED_PADS, pool.get(Attributes.PADS));
    Dim taps = Dim.product(window.kernel());
    return norm(node, ir, powers -> ir.call(Binary.MUL, ir.call(mean, powers), taps));
  }

  private static Node globalLpPool(NodeContext node, Emitter ir) {
    List<Integer> image = Emitter.axesFrom(node.input(0, 2), 2);
    return norm(node, ir, powers -> ir.reduce(Reduce.REDUCE_SUM, powers, image));
  }

  private static Node norm(NodeContext node, Emitter ir, UnaryOperator<Node> sum) {
    int p = node.has("p") ? node.positive("p") : 2;
    Node sums = sum.apply(ir.call(Binary.POW, ir.call(Unary.ABS, node.input(0)), p));
    return p == 2 ? ir.call(Unary.SQRT, sums) : ir.call(Binary.POW, sums, 1.0 / p);
  }

  public static List<Node> maxPool(NodeContext node, Emitter ir) {
    SlidingWindow window = SlidingWindow.ofPool(node);
    Node y = ir.call(call(node, Pool.MAX_POOL, window), node.input(0));
    return node.hasOutput(1) ? List.of(y, indices(node, ir, window, y)) : List.of(y);
  }

  private static OpCall call(NodeContext node, Pool op, SlidingWindow window) {
    List<Dim> pads = new ArrayList<>(window.pads());
    if (node.flag("ceil_mode", false) && !window.autoPad().isSame()) {
      for (int axis = 0; axis < window.rank(); axis++) {
        int end = axis + window.rank();
        pads.set(end, roundedUp(window, axis, pads.get(axis), pads.get(end)));
      }
    }
    return window.call(op, pads).with(Pool.KERNEL, window.kernel());
  }

  /** Grows an end pad so that a partial window fits, but none that starts past the image. */
  private static Dim roundedUp(SlidingWindow window, int axis, Dim before, Dim after) {
    int stride = window.strides().get(axis);
    Dim grown = after.plus(stride - 1L).min(window.extent(axis).plus(-1));
    Dim room = window.image().get(axis).plus(before).plus(grown).minus(window.extent(axis));
    Dim unused = room.isConstant() ? Dim.of(Math.floorMod(room.value(), stride)) : Dim.ZERO;
    return grown.minus(unused).max(after);
  }

  /** Finds the first tap of each window that holds its maximum, as an index into all of x. */
  private static Node indices(NodeContext node, Emitter ir, SlidingWindow window, Node y) {
    int rank = window.rank();
    Node pixel = ir.scalar(ElementType.I64, 0);
    Node inside = ir.scalar(ElementType.BOOL, 1);
    for (int axis = 0; axis < rank; axis++) {
      Node starts =
          ir.call(Binary.MUL, ir.iota(y.type().size(axis + 2)), window.strides().get(axis));
      Node taps =
          ir.call(Binary.MUL, ir.iota(window.kernel().get(axis)), window.dilations().get(axis));
      Node at =
          ir.add(
              ir.along(ir.call(Binary.SUB, starts, window.pads().get(axis)), axis, 2 * rank),
              ir.along(taps, axis + rank, 2 * rank));
      Dim size = window.image().get(axis);
      Node within =
          ir.call(
              Binary.AND, ir.call(Binary.GREATER_OR_EQUAL, at, 0), ir.call(Binary.LESS, at, size));
      inside = axis == 0 ? within : ir.call(Binary.AND, inside, within);
      pixel = axis == 0 ? at : ir.add(ir.call(Binary.MUL, pixel, size), at);
    }
    Node maxima = ir.unsqueeze(ir.flatten(y, 2), 3);
    List<Dim> byWindow = List.of(maxima.type().size(2), Dim.product(window.kernel()));
    pixel = ir.reshape(pixel, byWindow);
    inside = ir.reshape(inside, byWindow);
    Node values = ir.gather(ir.flatten(node.input(0), 2), ir.keepWhere(inside, pixel, 0), 2);
    Node wins =
        ir.call(Binary.AND, inside, ir.call(Unary.NOT, ir.call(Binary.LESS, values, maxima)));
    Node first =
        ir.reduce(Reduce.REDUCE_MIN, ir.keepWhere(wins, pixel, Integer.MAX_VALUE), List.of(3));
    if (node.flag("storage_order", false)) {
      first = columnMajor(ir, first, window.image());
    }
    List<Dim> planes = y.type().shape().subList(0, 2);
    Node offsets = ir.call(Binary.MUL, ir.iota(Dim.product(planes)), Dim.product(window.image()));
    return ir.reshape(
        ir.add(first, ir.reshape(offsets, Lists.concat(planes, Dim.listOf(1, 1)))),
        y.type().shape());
  }

  private static Node columnMajor(Emitter ir, Node rowMajor, List<Dim> image) {
    return IntStream.range(0, image.size())
        .mapToObj(
            axis -> {
              Node outer = ir.call(Binary.DIV, rowMajor, Dim.product(Lists.from(image, axis + 1)));
              Node coordinate = ir.call(Binary.MOD, outer, image.get(axis));
              return ir.call(Binary.MUL, coordinate, Dim.product(image.subList(0, axis)));
            })
        .reduce(ir::add)
        .orElseThrow();
  }
}
