package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Sampling;
import dev.ingot.ir.type.Dim;
import java.util.List;

/** Operators that read an image between its pixels, at positions that are data. */
public final class SamplingOperators {
  /** GridSample's modes, with the names that they have before opset 20. */
  private enum Mode {
    LINEAR,
    BILINEAR,
    NEAREST,
    CUBIC,
    BICUBIC
  }

  private enum Coordinates {
    HALF_PIXEL,
    OUTPUT_HALF_PIXEL
  }

  public static final List<Operator> ALL =
      List.of(
          Operator.of("GridSample", SamplingOperators::gridSample)
              .inputs(2)
              .attributes("mode padding_mode align_corners"),
          Operator.of("RoiAlign", SamplingOperators::roiAlign)
              .inputs(3)
              .attributes("mode output_height output_width sampling_ratio spatial_scale")
              .attributes("coordinate_transformation_mode"));

  private SamplingOperators() {}

  private static Node gridSample(NodeContext node, Emitter ir) {
    Resize.Interpolation mode =
        switch (node.choice("mode", Mode.LINEAR)) {
          case LINEAR, BILINEAR -> Resize.Interpolation.LINEAR;
          case NEAREST -> Resize.Interpolation.NEAREST;
          case CUBIC, BICUBIC -> Resize.Interpolation.CUBIC;
        };
    return ir.call(
        OpCall.of(Sampling.GRID_SAMPLE)
            .with(Sampling.MODE, mode)
            .with(Sampling.OUTSIDE, node.choice("padding_mode", Sampling.Outside.ZEROS))
            .with(Sampling.ALIGN_CORNERS, node.flag("align_corners", false)),
        node.input(0),
        node.input(1));
  }

  private static Node roiAlign(NodeContext node, Emitter ir) {
    Coordinates usual = node.opset() < 16 ? Coordinates.OUTPUT_HALF_PIXEL : Coordinates.HALF_PIXEL;
    return ir.call(
        OpCall.of(Sampling.ROI_ALIGN)
            .with(
                Attributes.SHAPE,
                Dim.listOf(node.integer("output_height", 1), node.integer("output_width", 1)))
            .with(Sampling.POOLING, node.choice("mode", Sampling.Pooling.AVG))
            .with(Sampling.SAMPLES, node.integer("sampling_ratio", 0))
            .with(Sampling.SCALE, node.real("spatial_scale", 1))
            .with(
                Sampling.HALF_PIXEL,
                node.choice("coordinate_transformation_mode", usual) == Coordinates.HALF_PIXEL),
        node.input(0),
        node.input(1),
        node.input(2));
  }
}
