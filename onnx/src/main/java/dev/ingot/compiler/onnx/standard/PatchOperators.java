package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.RoiPool;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** Operators on images whose pixels are found by arithmetic on coordinates. */
public final class PatchOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.of("AffineGrid", PatchOperators::affineGrid)
              .inputs(2)
              .attributes("align_corners"),
          Operator.of("CenterCropPad", PatchOperators::centerCropPad).inputs(2).attributes("axes"),
          Operator.of("Col2Im", PatchOperators::col2Im)
              .inputs(3)
              .attributes("dilations pads strides"),
          Operator.of("MaxUnpool", PatchOperators::maxUnpool)
              .inputs(3)
              .attributes("kernel_shape pads strides"),
          Operator.of("MaxRoiPool", PatchOperators::maxRoiPool)
              .inputs(2)
              .attributes("pooled_shape spatial_scale"),
          Operator.of("DeformConv", (node, ir) -> new DeformableConvolution(node, ir).lower())
              .inputs(5)
              .attributes("dilations group kernel_shape offset_group pads strides"));

  private PatchOperators() {}

  /** Each row of theta weighs the coordinates, of which the first is along the last axis. */
  private static Node affineGrid(NodeContext node, Emitter ir) {
    Node theta = node.inputOfRank(0, 3);
    List<Dim> size = ir.computed().sizes(node, 1);
    node.check(size.size() == 4 || size.size() == 5, "expects 4 or 5 sizes, but has " + size);
    List<Dim> image = Lists.from(size, 2);
    int rank = image.size();
    List<Dim> columns = new ArrayList<>(List.of(theta.type().size(0)));
    columns.addAll(Collections.nCopies(rank, Dim.ONE));
    columns.addAll(Dim.listOf(rank, rank + 1));
    Node matrices = ir.reshape(theta, columns);
    IntFunction<Node> column =
        i -> ir.squeeze(ir.slice(matrices, rank + 2, Dim.of(i), Dim.ONE), List.of(rank + 2));
    Node grid = column.apply(rank);
    for (int axis = 0; axis < rank; axis++) {
      Node coordinates =
          centred(ir, image.get(axis), node.flag("align_corners", false), theta.type().element());
      grid =
          ir.add(
              grid, ir.mul(ir.along(coordinates, axis, rank + 1), column.apply(rank - 1 - axis)));
    }
    return grid;
  }

  /** Returns the centres of pixels, where -1 and 1 are the outer centres or the outer edges. */
  private static Node centred(Emitter ir, Dim size, boolean aligned, ElementType element) {
    Dim span = aligned ? size.plus(-1).max(Dim.ONE) : size;
    Node doubled = ir.call(Binary.MUL, ir.cast(ir.iota(size), element), 2);
    Node shifted = ir.call(Binary.SUB, doubled, aligned ? span : span.plus(-1));
    return ir.call(Binary.DIV, shifted, span);
  }

  private static Node centerCropPad(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    List<Dim> sizes = ir.computed().sizes(node, 1);
    List<Integer> axes =
        node.integers("axes")
            .map(given -> node.axes(given, node.input(0).type().rank()))
            .orElse(Emitter.axesFrom(x, 0));
    node.check(sizes.size() == axes.size(), "expects " + axes.size() + " sizes, but has " + sizes);
    for (int i = 0; i < axes.size(); i++) {
      int axis = axes.get(i);
      Dim size = x.type().size(axis);
      Dim missing = sizes.get(i).minus(size).max(Dim.ZERO);
      Dim excess = size.minus(sizes.get(i)).max(Dim.ZERO);
      Node padded = ir.pad(x, axis, missing.floorDiv(2), missing.minus(missing.floorDiv(2)), 0);
      x = ir.slice(padded, axis, excess.floorDiv(2), sizes.get(i));
    }
    return x;
  }

  /** Adds each tap of each block to its pixel of a padded image, for all planes at once. */
  private static Node col2Im(NodeContext node, Emitter ir) {
    Node x = node.inputOfRank(0, 3);
    List<Dim> image = ir.computed().sizes(node, 1);
    List<Dim> block = ir.computed().sizes(node, 2);
    int rank = image.size();
    node.check(block.size() == rank, "has the block " + block + ", but the image " + image);
    List<Integer> pads = node.perAxis("pads", 2 * rank, 0);
    List<Integer> strides = node.perAxis("strides", rank, 1);
    List<Integer> dilations = node.perAxis("dilations", rank, 1);
    node.check(
        Stream.concat(strides.stream(), dilations.stream()).allMatch(step -> step > 0),
        "expects strides and dilations of at least 1");
    List<Dim> padded = new ArrayList<>();
    Node pixels = ir.reshape(ir.scalar(ElementType.I64, 0), Dim.listOf(1, 1));
    for (int axis = 0; axis < rank; axis++) {
      Dim size = image.get(axis).plus((long) pads.get(axis) + pads.get(axis + rank));
      Dim extent = block.get(axis).plus(-1).times(dilations.get(axis)).plus(1);
      Dim count = size.minus(extent).floorDiv(strides.get(axis)).plus(1);
      Node taps = ir.call(Binary.MUL, ir.iota(block.get(axis)), dilations.get(axis));
      Node starts = ir.call(Binary.MUL, ir.iota(count), strides.get(axis));
      Node outer = ir.unsqueeze(ir.unsqueeze(ir.call(Binary.MUL, pixels, size), 2), 1);
      Node all = ir.add(ir.add(outer, ir.along(taps, 1, 4)), starts);
      pixels =
          ir.reshape(ir.flatten(all, 2), 0, 2, List.of(all.type().size(0).times(block.get(axis))));
      padded.add(size);
    }
    Dim taps = Dim.product(block);
    List<Dim> planes = List.of(x.type().size(0), x.type().size(1).floorDiv(taps));
    Node updates =
        ir.transpose(ir.reshape(x, 1, 2, List.of(planes.get(1), taps)), List.of(2, 3, 0, 1));
    Node sums =
        ir.call(
            OpCall.of(Indexing.SCATTER_ND).with(Indexing.UPDATE, Indexing.Update.ADD),
            zeros(ir, x, Lists.concat(List.of(Dim.product(padded)), planes)),
            ir.unsqueeze(pixels, 2),
            updates);
    Node y = ir.reshape(ir.transpose(sums, List.of(1, 2, 0)), 2, 3, padded);
    for (int axis = 0; axis < rank; axis++) {
      y = ir.slice(y, axis + 2, Dim.of(pads.get(axis)), image.get(axis));
    }
    return y;
  }

  /** The indices count through the whole result, in the shape that it is given. */
  private static Node maxUnpool(NodeContext node, Emitter ir) {
    Node x = node.input(0, 3);
    SlidingWindow window = SlidingWindow.ofPool(node);
    List<Dim> inferred = new ArrayList<>(x.type().shape().subList(0, 2));
    for (int axis = 0; axis < window.rank(); axis++) {
      Dim lastStart = window.image().get(axis).plus(-1).times(window.strides().get(axis));
      Dim pads = window.pads().get(axis).plus(window.pads().get(axis + window.rank()));
      inferred.add(lastStart.plus(window.extent(axis)).minus(pads));
    }
    List<Dim> shape =
        node.optionalInput(2).map(given -> ir.computed().sizes(node, 2)).orElse(inferred);
    Node y =
        ir.call(
            Indexing.SCATTER_ND,
            zeros(ir, x, List.of(Dim.product(shape))),
            ir.unsqueeze(ir.flatten(node.input(1), 0), 1),
            ir.flatten(x, 0));
    return ir.reshape(y, shape);
  }

  private static Node maxRoiPool(NodeContext node, Emitter ir) {
    List<Dim> bins = node.perAxis("pooled_shape", 2, 0).stream().map(Dim::of).toList();
    return ir.call(
        OpCall.of(RoiPool.MAX_ROI_POOL)
            .with(Attributes.SHAPE, bins)
            .with(RoiPool.SCALE, node.real("spatial_scale", 1)),
        node.input(0),
        node.input(1));
  }

  private static Node zeros(Emitter ir, Node like, List<Dim> shape) {
    return ir.expand(ir.scalar(like.type().element(), 0), shape);
  }
}
