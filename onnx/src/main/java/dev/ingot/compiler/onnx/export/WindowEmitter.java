package dev.ingot.compiler.onnx.export;

import dev.ingot.compiler.onnx.export.Body.PendingNode;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Emits a convolution, a pooling or a resize. ONNX's pads are numbers, so those that depend on a
 * symbol become an operator of their own.
 */
final class WindowEmitter {
  private final Body body;
  private final Node node;
  private final OpCall call;
  private final int rank;

  WindowEmitter(Body body, Node node) {
    this.body = body;
    this.node = node;
    this.call = node.plainCall().orElseThrow();
    this.rank = node.type().rank() - 2;
  }

  PendingNode operator() {
    if (call.op() == Resize.RESIZE) {
      return node.type().rank() == 0 ? body.operator("Identity", x()) : resize();
    }
    if (call.op() instanceof Convolution convolution) {
      return switch (convolution) {
        case CONV -> sliding(padded("Conv", operandsFrom(1), () -> ""));
        case CONV_INTEGER -> sliding(integerConvolution());
        case CONV_TRANSPOSE -> transposedConvolution();
        default -> throw CallEmitter.lacking(node, call.op().mnemonic());
      };
    }
    if (call.op() == Pool.MAX_POOL) {
      return sliding(padded("MaxPool", List.of(), this::lowest));
    }
    if (call.op() == Pool.AVG_POOL) {
      return sliding(average());
    }
    throw CallEmitter.lacking(node, call.op().mnemonic());
  }

  private PendingNode sliding(PendingNode operator) {
    operator
        .with("strides", call.get(Attributes.STRIDES))
        .with("dilations", call.get(Attributes.DILATIONS));
    return call.op() instanceof Pool
        ? operator.with("kernel_shape", numbers(call.get(Pool.KERNEL), "window"))
        : operator.with("group", call.get(Convolution.GROUPS));
  }

  private PendingNode padded(String type, List<String> others, Supplier<String> fill) {
    List<Dim> pads = pads(Attributes.PADS);
    return areNatural(pads)
        ? body.operator(type, Lists.concat(List.of(x()), others)).with("pads", numbers(pads, "pad"))
        : body.operator(type, Lists.concat(List.of(pad(x(), pads, fill.get()).result()), others));
  }

  private PendingNode integerConvolution() {
    String xZero = CallEmitter.vector(body, node.operand(2), Optional.empty());
    Optional<Dim> length =
        Optional.of(node.operand(3).type().elementCount()).filter(count -> !count.is(1));
    return padded(
        "ConvInteger",
        List.of(
            body.name(node.operand(1)), xZero, CallEmitter.vector(body, node.operand(3), length)),
        () -> xZero);
  }

  /** Where negative pads extend the result, it gets the bias alone. */
  private PendingNode transposedConvolution() {
    List<Dim> crops = pads(Attributes.PADS);
    if (areNatural(crops)) {
      return sliding(body.operator("ConvTranspose", operandsFrom(0)))
          .with("pads", numbers(crops, "pad"));
    }
    String whole =
        sliding(body.operator("ConvTranspose", x(), body.name(node.operand(1)))).result();
    PendingNode sized = pad(whole, crops.stream().map(crop -> crop.times(-1)).toList(), "");
    if (node.operands().size() == 2) {
      return sized;
    }
    List<Dim> perChannel =
        Lists.concat(List.of(node.type().size(1)), Collections.nCopies(rank, Dim.ONE));
    return body.operator(
        "Add",
        sized.result(),
        body.apply("Reshape", body.name(node.operand(2)), body.sizes(perChannel)));
  }

  private static boolean areNatural(List<Dim> pads) {
    return pads.stream().allMatch(pad -> pad.isConstant() && pad.value() >= 0);
  }

  /** ONNX counts all of its padding or none, so the part that counts is written out if need be. */
  private PendingNode average() {
    List<Dim> pads = pads(Attributes.PADS);
    List<Dim> counted = pads(Pool.COUNTED_PADS);
    if (counted.equals(pads)) {
      return padded("AveragePool", List.of(), () -> "").with("count_include_pad", true);
    }
    List<Dim> rest =
        IntStream.range(0, 2 * rank).mapToObj(i -> pads.get(i).minus(counted.get(i))).toList();
    return body.operator("AveragePool", rest.equals(pads) ? x() : pad(x(), counted, "").result())
        .with("pads", numbers(rest, "uncounted pad"));
  }

  private PendingNode resize() {
    List<Float> scales = call.get(Resize.SCALES);
    List<Float> region = call.get(Resize.REGION);
    if (region.isEmpty() && call.get(Resize.COORDINATES) == Resize.Coordinates.TF_CROP_AND_RESIZE) {
      region = Lists.concat(Collections.nCopies(rank + 2, 0f), Collections.nCopies(rank + 2, 1f));
    }
    return withModes(
        body.operator(
            "Resize",
            x(),
            region.isEmpty() ? "" : floats(region),
            scales.isEmpty() ? "" : floats(scales),
            scales.isEmpty() ? body.sizes(node.type().shape()) : ""),
        call);
  }

  /** Gives a Resize the modes of {@code call}. */
  static PendingNode withModes(PendingNode resize, OpCall call) {
    return resize
        .with("mode", call.get(Resize.MODE))
        .with("coordinate_transformation_mode", call.get(Resize.COORDINATES))
        .with("nearest_mode", call.get(Resize.ROUNDING))
        .with("cubic_coeff_a", call.get(Resize.CUBIC_COEFFICIENT))
        .with("exclude_outside", call.get(Resize.EXCLUDE_OUTSIDE))
        .with("antialias", call.get(Resize.ANTIALIAS))
        .with("extrapolation_value", call.get(Resize.EXTRAPOLATION));
  }

  private PendingNode pad(String x, List<Dim> spatial, String fill) {
    List<Dim> all = new ArrayList<>(spatial);
    all.addAll(rank, Dim.listOf(0, 0));
    all.addAll(0, Dim.listOf(0, 0));
    return body.operator("Pad", x, body.sizes(all), fill);
  }

  private List<Dim> pads(Attribute<List<Dim>> attribute) {
    List<Dim> pads = call.get(attribute);
    return pads.isEmpty() ? Collections.nCopies(2 * rank, Dim.ZERO) : pads;
  }

  private List<Long> numbers(List<Dim> sizes, String what) {
    if (!sizes.stream().allMatch(Dim::isConstant)) {
      throw CallEmitter.lacking(node, what + " whose size is a symbol, which --dim can fix");
    }
    return sizes.stream().map(Dim::value).toList();
  }

  private String lowest() {
    Tensor lowest = Tensor.zeros(node.type().element());
    lowest.setDouble(
        0,
        switch (lowest.elementType()) {
          case F32, F64 -> Double.NEGATIVE_INFINITY;
          case I8 -> Byte.MIN_VALUE;
          default -> 0;
        });
    return body.constant(lowest);
  }

  private String floats(List<Float> values) {
    Tensor vector = Tensor.zeros(ElementType.F32, values.size());
    IntStream.range(0, values.size()).forEach(i -> vector.setDouble(i, values.get(i)));
    return body.constant(vector);
  }

  private String x() {
    return body.name(node.operand(0));
  }

  private List<String> operandsFrom(int first) {
    return node.operands().stream().skip(first).map(body::name).toList();
  }
}
