package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The attributes that convolutions and pools share.
 *
 * @param image the spatial sizes of the input
 */
public record SlidingWindow(
    List<Dim> image,
    List<Dim> kernel,
    List<Integer> strides,
    List<Integer> dilations,
    AutoPad autoPad,
    List<Integer> statedPads) {

  public static final String ATTRIBUTES = "auto_pad dilations kernel_shape pads strides";

  private static final int MAX_RANK = 3;

  /** How the pads are found. */
  enum AutoPad {
    NOTSET,
    VALID,
    SAME_UPPER,
    SAME_LOWER;

    boolean isSame() {
      return this == SAME_UPPER || this == SAME_LOWER;
    }

    /** Returns the part of a total pad that goes before the image. */
    Dim before(Dim total) {
      return this == SAME_UPPER ? total.floorDiv(2) : total.minus(total.floorDiv(2));
    }
  }

  /** Reads the window of a convolution with the weights {@code w}. */
  static SlidingWindow ofWeights(NodeContext node, Node w) {
    List<Dim> kernel = Lists.from(w.type().shape(), 2);
    List<Dim> stated = statedKernel(node);
    node.check(
        stated.isEmpty() || stated.equals(kernel) || !w.type().isStatic(),
        "has the kernel_shape " + stated + ", but " + NodeContext.describe(w));
    return of(node, kernel);
  }

  static SlidingWindow ofPool(NodeContext node) {
    return of(node, statedKernel(node));
  }

  private static List<Dim> statedKernel(NodeContext node) {
    return node.integers("kernel_shape").orElse(List.of()).stream().map(Dim::of).toList();
  }

  private static SlidingWindow of(NodeContext node, List<Dim> kernel) {
    Node x = node.input(0, 3);
    int rank = x.type().rank() - 2;
    node.check(
        kernel.size() == rank, "has the kernel " + kernel + ", but " + NodeContext.describe(x));
    if (rank > MAX_RANK) {
      throw node.unsupported("over more than " + MAX_RANK + " spatial axes");
    }
    List<Integer> strides = node.perAxis("strides", rank, 1);
    node.check(strides.stream().allMatch(stride -> stride > 0), "expects strides of at least 1");
    AutoPad autoPad = node.choice("auto_pad", AutoPad.NOTSET);
    return new SlidingWindow(
        Lists.from(x.type().shape(), 2),
        kernel,
        strides,
        node.perAxis("dilations", rank, 1),
        autoPad,
        autoPad == AutoPad.NOTSET
            ? node.perAxis("pads", 2 * rank, 0)
            : Collections.nCopies(2 * rank, 0));
  }

  public int rank() {
    return kernel.size();
  }

  /** Returns the distance from the first tap to just past the last. */
  Dim extent(int axis) {
    return kernel.get(axis).plus(-1).times(dilations.get(axis)).plus(1);
  }

  /** Returns what is added before each axis, and then after each, with auto_pad worked out. */
  List<Dim> pads() {
    List<Dim> pads = new ArrayList<>(statedPads.stream().map(Dim::of).toList());
    for (int axis = 0; autoPad.isSame() && axis < rank(); axis++) {
      int stride = strides.get(axis);
      Dim lastStart = image.get(axis).plus(-1).floorDiv(stride).times(stride);
      Dim overhang = lastStart.plus(extent(axis)).minus(image.get(axis));
      // Without the max, the size of the result simplifies to ceil(size / stride).
      Dim total = extent(axis).isAtLeast(Dim.of(stride)) ? overhang : overhang.max(Dim.ZERO);
      pads.set(axis, autoPad.before(total));
      pads.set(axis + rank(), total.minus(autoPad.before(total)));
    }
    return pads;
  }

  public OpCall call(Op op, List<Dim> pads) {
    return OpCall.of(op)
        .with(Attributes.STRIDES, strides)
        .with(Attributes.DILATIONS, dilations)
        .with(Attributes.PADS, pads);
  }
}
