package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import java.util.ArrayList;
import java.util.List;

/** Convolutions of floats. */
public final class ConvolutionOperators {
  public static final String ATTRIBUTES = SlidingWindow.ATTRIBUTES + " group";

  public static final List<Operator> ALL =
      List.of(
          Operator.of("Conv", ConvolutionOperators::conv).inputs(3).attributes(ATTRIBUTES),
          Operator.of("ConvTranspose", ConvolutionOperators::convTranspose)
              .inputs(3)
              .attributes(ATTRIBUTES)
              .attributes("output_padding output_shape"));

  private ConvolutionOperators() {}

  /** Returns the call that a node's attributes describe, for the weights {@code w}. */
  public static OpCall call(NodeContext node, Convolution op, Node w) {
    SlidingWindow window = SlidingWindow.ofWeights(node, w);
    List<Dim> pads = op == Convolution.CONV_TRANSPOSE ? crops(node, window) : window.pads();
    return window.call(op, pads).with(Convolution.GROUPS, node.integer("group", 1));
  }

  public static Node conv(NodeContext node, Emitter ir) {
    return ir.call(call(node, Convolution.CONV, node.input(1, 3)), operands(node));
  }

  private static Node convTranspose(NodeContext node, Emitter ir) {
    return ir.call(call(node, Convolution.CONV_TRANSPOSE, node.input(1, 3)), operands(node));
  }

  private static List<Node> operands(NodeContext node) {
    return Lists.concat(
        List.of(node.input(0), node.input(1)), node.optionalInput(2).stream().toList());
  }

  /** Returns what a transposed convolution takes off its full result, or adds if negative. */
  private static List<Dim> crops(NodeContext node, SlidingWindow window) {
    int rank = window.rank();
    List<Integer> extra = node.perAxis("output_padding", rank, 0);
    List<Long> stated = node.integers("output_shape").orElse(List.of());
    node.check(
        stated.isEmpty() || stated.size() == rank || stated.size() == rank + 2,
        "expects an output_shape of " + rank + " sizes, but has " + stated);
    List<Dim> before = new ArrayList<>();
    List<Dim> after = new ArrayList<>();
    for (int axis = 0; axis < rank; axis++) {
      if (stated.isEmpty() && !window.autoPad().isSame()) {
        before.add(Dim.of(window.statedPads().get(axis)));
        after.add(Dim.of((long) window.statedPads().get(axis + rank) - extra.get(axis)));
      } else {
        int stride = window.strides().get(axis);
        Dim scaled = window.image().get(axis).times(stride);
        Dim wanted = stated.isEmpty() ? scaled : Dim.of(stated.get(stated.size() - rank + axis));
        Dim excess = scaled.plus(-stride).plus(window.extent(axis)).minus(wanted);
        // A result that falls short grows at its end alone.
        before.add(window.autoPad().before(excess.plus(extra.get(axis)).max(Dim.ZERO)));
        after.add(excess.minus(before.get(axis)));
      }
    }
    return Lists.concat(before, after);
  }
}
