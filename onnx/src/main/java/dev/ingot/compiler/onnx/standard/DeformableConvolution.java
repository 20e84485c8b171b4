package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * DeformConv in plain ops. Each tap is interpolated between the pixels around its moved position,
 * and a pointwise convolution then weighs the taps. Values that belong to a position have the axes
 * {@code [batch, offset group, tap, result pixel]}.
 */
final class DeformableConvolution {
  private final NodeContext node;
  private final Emitter ir;
  private final Node x;
  private final Node w;
  private final SlidingWindow window;
  private final Dim groups;

  /** The spatial sizes of the result. */
  private final List<Dim> result = new ArrayList<>();

  /** One of the pixels around each position: its number among all, and its share of the value. */
  private record Corner(Node pixel, Node share, Node inside) {}

  DeformableConvolution(NodeContext node, Emitter ir) {
    this.node = node;
    this.ir = ir;
    x = node.input(0, 3);
    w = node.input(1, 3);
    window = SlidingWindow.ofWeights(node, w);
    groups = Dim.of(node.has("offset_group") ? node.positive("offset_group") : 1);
    for (int axis = 0; axis < window.rank(); axis++) {
      Dim pads = window.pads().get(axis).plus(window.pads().get(axis + window.rank()));
      Dim room = window.image().get(axis).plus(pads).minus(window.extent(axis));
      result.add(room.floorDiv(window.strides().get(axis)).plus(1));
    }
  }

  Node lower() {
    Dim batch = x.type().size(0);
    Dim width = x.type().size(1).floorDiv(groups);
    Dim planes = batch.times(groups);
    Dim area = Dim.product(window.image());
    Node pixels =
        ir.reshape(
            ir.swapAxes(ir.reshape(x, List.of(planes, width, area)), 1, 2),
            List.of(planes.times(area), width));
    List<Corner> corners =
        List.of(
            new Corner(
                ir.reshape(ir.iota(planes), List.of(batch, groups, Dim.ONE, Dim.ONE)),
                node.optionalInput(4).map(this::byPosition).orElseGet(() -> Node.literal(1)),
                ir.scalar(ElementType.BOOL, 1)));
    for (int axis = 0; axis < window.rank(); axis++) {
      corners = split(corners, axis);
    }
    Node taps = corners.stream().map(corner -> term(pixels, corner)).reduce(ir::add).orElseThrow();
    Dim channels = x.type().size(1).times(Dim.product(window.kernel()));
    Node columns =
        ir.reshape(
            ir.transpose(taps, List.of(0, 1, 4, 2, 3)),
            Lists.concat(List.of(batch, channels), result));
    List<Dim> pointwise = new ArrayList<>(ir.flatten(w, 1).type().shape());
    pointwise.addAll(Collections.nCopies(window.rank(), Dim.ONE));
    return ir.call(
        OpCall.of(Convolution.CONV).with(Convolution.GROUPS, node.integer("group", 1)),
        Lists.concat(
            List.of(columns, ir.reshape(w, pointwise)), node.optionalInput(3).stream().toList()));
  }

  private Node term(Node pixels, Corner corner) {
    Node values = ir.gather(pixels, ir.keepWhere(corner.inside, corner.pixel, 0), 0);
    Node weighed = ir.mul(values, ir.unsqueeze(corner.share, 4));
    return ir.keepWhere(ir.unsqueeze(corner.inside, 4), weighed, 0);
  }

  /** Doubles the corners, by the pixel before each position along an axis and that after it. */
  private List<Corner> split(List<Corner> corners, int axis) {
    Node position = position(axis);
    Node before = ir.call(Unary.FLOOR, position);
    Node fraction = ir.sub(position, before);
    Dim size = window.image().get(axis);
    List<Corner> doubled = new ArrayList<>();
    for (int side = 0; side < 2; side++) {
      Node at = ir.call(Binary.ADD, before, side);
      Node share = side == 0 ? ir.sub(Node.literal(1), fraction) : fraction;
      Node inside =
          ir.call(
              Binary.AND, ir.call(Binary.GREATER_OR_EQUAL, at, 0), ir.call(Binary.LESS, at, size));
      Node index = ir.cast(at, ElementType.I64);
      for (Corner corner : corners) {
        doubled.add(
            new Corner(
                ir.add(ir.call(Binary.MUL, corner.pixel, size), index),
                ir.mul(corner.share, share),
                ir.call(Binary.AND, corner.inside, inside)));
      }
    }
    return doubled;
  }

  /** Returns the coordinate along an axis of each tap, with its offset. */
  private Node position(int axis) {
    Node taps = coordinates(window.kernel(), axis, window.dilations().get(axis));
    Node starts = coordinates(result, axis, window.strides().get(axis));
    Node regular =
        ir.add(ir.unsqueeze(taps, 1), ir.call(Binary.SUB, starts, window.pads().get(axis)));
    Node offsets =
        ir.reshape(
            node.input(2),
            List.of(
                x.type().size(0),
                groups,
                Dim.product(window.kernel()),
                Dim.of(window.rank()),
                Dim.product(result)));
    Node own = byPosition(ir.slice(offsets, 3, Dim.of(axis), Dim.ONE));
    return ir.add(own, ir.cast(regular, ElementType.F32));
  }

  /** Lists for each element of {@code shape} its coordinate along an axis, times {@code step}. */
  private Node coordinates(List<Dim> shape, int axis, int step) {
    Node line = ir.along(ir.call(Binary.MUL, ir.iota(shape.get(axis)), step), axis, shape.size());
    return ir.flatten(ir.expand(line, shape), 0);
  }

  private Node byPosition(Node values) {
    return ir.reshape(
        values,
        List.of(x.type().size(0), groups, Dim.product(window.kernel()), Dim.product(result)));
  }
}
