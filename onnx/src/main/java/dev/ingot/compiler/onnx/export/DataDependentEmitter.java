package dev.ingot.compiler.onnx.export;

import dev.ingot.compiler.onnx.export.Body.PendingNode;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Sampling;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;

/** Emits the ops that select or sample where their data says. */
final class DataDependentEmitter {
  private final Body body;
  private final Node node;
  private final OpCall call;

  DataDependentEmitter(Body body, Node node) {
    this.body = body;
    this.node = node;
    this.call = node.plainCall().orElseThrow();
  }

  /** Writes all but the last operator, and returns that one. */
  PendingNode operator(DataDependent op) {
    String x = body.name(node.operand(0));
    return switch (op) {
      case DEFINE_SIZE -> body.operator("Identity", x);
      case COUNT_NONZERO ->
          body.operator(
                  "ReduceSum",
                  body.operator("Cast", x).with("to", Fields.code(ElementType.I64)).result())
              .with("keepdims", false);
      case NONZERO -> fitted(body.apply("NonZero", x), 0);
      case DENSE_RANK -> body.operator("Unique", x).with("axis", 0).secondResult().secondResult();
      case NON_MAX_SUPPRESSION -> fitted(suppression(), -1);
    };
  }

  /** As the other {@code operator}. */
  PendingNode operator(Sampling op) {
    return switch (op) {
      case GRID_SAMPLE ->
          body.operator("GridSample", operands())
              .with("mode", call.get(Sampling.MODE))
              .with("padding_mode", call.get(Sampling.OUTSIDE))
              .with("align_corners", call.get(Sampling.ALIGN_CORNERS));
      case ROI_ALIGN -> roiAlign();
      case RESIZE_BY -> resize();
    };
  }

  private PendingNode roiAlign() {
    List<Dim> bins = call.get(Attributes.SHAPE);
    if (!bins.stream().allMatch(Dim::isConstant)) {
      throw CallEmitter.lacking(node, "RoiAlign into a symbolic number of bins");
    }
    String images =
        body.operator("Cast", operands().get(2)).with("to", Fields.code(ElementType.I64)).result();
    return body.operator("RoiAlign", operands().get(0), operands().get(1), images)
        .with("output_height", bins.get(0).value())
        .with("output_width", bins.get(1).value())
        .with("mode", call.get(Sampling.POOLING))
        .with("sampling_ratio", call.get(Sampling.SAMPLES))
        .with("spatial_scale", call.get(Sampling.SCALE))
        .with(
            "coordinate_transformation_mode",
            call.get(Sampling.HALF_PIXEL) ? "half_pixel" : "output_half_pixel");
  }

  /** ONNX takes the shape from the scales, so a reshape fails where that is another. */
  private PendingNode resize() {
    List<String> given = operands();
    PendingNode resize =
        body.operator("Resize", given.get(0), given.size() > 2 ? given.get(2) : "", given.get(1));
    String resized = WindowEmitter.withModes(resize, call).result();
    return body.operator("Reshape", resized, body.sizes(node.type().shape()))
        .with("allowzero", true);
  }

  private List<String> operands() {
    return node.operands().stream().map(body::name).toList();
  }

  private String suppression() {
    List<String> inputs = new ArrayList<>(operands());
    inputs.add(2, body.size(call.get(Attributes.SIZE)));
    return body.operator("NonMaxSuppression", inputs)
        .with("center_point_box", call.get(DataDependent.CENTERED))
        .result();
  }

  /** Pads or crops the ends of a matrix to the node's shape. */
  private PendingNode fitted(String matrix, long fill) {
    String missing =
        body.apply("Sub", body.sizes(node.type().shape()), body.apply("Shape", matrix));
    String pads =
        body.operator("Concat", body.integers(List.of(0, 0)), missing).with("axis", 0).result();
    return body.operator("Pad", matrix, pads, body.constant(Tensor.of(new long[] {fill})));
  }
}
