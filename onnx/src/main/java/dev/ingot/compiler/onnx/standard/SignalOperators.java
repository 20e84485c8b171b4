package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Fourier;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Fourier transforms, and the windows and filter banks that go with them. */
public final class SignalOperators {
  /**
   * The most floats in the matrix of a transform that is computed as a matmul. Up to about here,
   * which is 1,024 real samples, a GEMM is faster than an FFT.
   */
  private static final long MAX_BASIS = 1024 * 1026;

  private static final Dim COMPLEX = Dim.of(2);

  public static final List<Operator> ALL =
      List.of(
          Operator.of("DFT", SignalOperators::dft)
              .inputs(3)
              .constants(1, 2)
              .attributes("axis inverse onesided"),
          Operator.of("STFT", SignalOperators::stft)
              .inputs(4)
              .constants(1, 3)
              .attributes("onesided"),
          cosineWindow("HannWindow", 0.5, -0.5),
          cosineWindow("HammingWindow", 25 / 46.0, -21 / 46.0),
          cosineWindow("BlackmanWindow", 0.42, -0.5, 0.08),
          Operator.of("MelWeightMatrix", SignalOperators::melWeights)
              .inputs(5)
              .constants(0, 1, 2, 3, 4)
              .attributes("output_datatype"));

  /**
   * A transform of {@code length} points, of whose result only a part may be wanted.
   *
   * @param bins how many points of the result are wanted
   * @param parts 2 for a complex result, and 1 for its real part
   */
  private record Transform(Dim length, boolean inverse, Dim bins, Dim parts) {}

  private SignalOperators() {}

  private static Node dft(NodeContext node, Emitter ir) {
    int rank = node.input(0, 2).type().rank();
    long stated =
        node.optionalInput(2).isPresent()
            ? (long) node.number(2)
            : node.integer("axis", node.opset() < 20 ? 1 : -2);
    int axis = node.axis(stated, rank);
    node.check(axis < rank - 1, "cannot transform the last axis, which holds a number's parts");
    Node x = ir.swapAxes(node.input(0), axis, rank - 2);
    boolean inverse = node.flag("inverse", false);
    boolean onesided = node.flag("onesided", false);
    Dim given = x.type().size(-2);
    Dim usual = inverse && onesided ? given.plus(-1).times(2) : given;
    Dim length = node.optionalInput(1).map(input -> node.size(1)).orElse(usual);
    Node y =
        inverse && onesided
            ? inverseOfHalf(node, ir, x, length)
            : transform(
                node, ir, x, new Transform(length, inverse, bins(length, onesided), COMPLEX));
    return ir.swapAxes(y, axis, rank - 2);
  }

  /** In the spectrum of a real signal, a bin that has a mirror image stands for that too. */
  private static Node inverseOfHalf(NodeContext node, Emitter ir, Node spectrum, Dim length) {
    Node half = first(ir, spectrum, bins(length, true));
    Node doubled = ir.call(Binary.MUL, ir.unsqueeze(ir.iota(half.type().size(-2)), 1), 2);
    Node mirrored =
        ir.call(
            Binary.AND, ir.call(Binary.GREATER, doubled, 0), ir.call(Binary.LESS, doubled, length));
    Node counts = ir.cast(ir.keepWhere(mirrored, Node.literal(2), 1), half.type().element());
    return transform(node, ir, ir.mul(half, counts), new Transform(length, true, length, Dim.ONE));
  }

  /** PyTorch's exporter leaves out the last axis of a real signal. */
  private static Node stft(NodeContext node, Emitter ir) {
    Node given = node.input(0, 2);
    Node signal = given.type().rank() == 2 ? ir.unsqueeze(given, 2) : node.inputOfRank(0, 3);
    Optional<Node> window = node.optionalInput(2).map(input -> node.inputOfRank(2, 1));
    Dim length =
        node.optionalInput(3)
            .map(input -> node.size(3))
            .or(() -> window.map(weights -> weights.type().size(0)))
            .orElse(signal.type().size(1));
    Dim hop = node.size(1);
    node.check(!Dim.ZERO.isAtLeast(hop), "expects a frame_step of at least 1, but it is " + hop);
    node.check(!Dim.ZERO.isAtLeast(length), "expects a frame_length of at least 1");
    Node frames = frames(ir, signal, length, hop);
    return transform(
        node,
        ir,
        window.map(weights -> ir.mul(frames, ir.unsqueeze(weights, 1))).orElse(frames),
        new Transform(length, false, bins(length, node.flag("onesided", true)), COMPLEX));
  }

  /**
   * Cuts {@code [batch, samples, parts]} into {@code [batch, frames, length, parts]}. It gathers
   * the longest blocks of which both a frame and a hop are made.
   */
  private static Node frames(Emitter ir, Node signal, Dim length, Dim hop) {
    long block =
        length.isConstant() && hop.isConstant()
            ? BigInteger.valueOf(length.value()).gcd(BigInteger.valueOf(hop.value())).longValue()
            : 1;
    Dim samples = signal.type().size(1);
    Dim parts = signal.type().size(2);
    Dim frames = samples.minus(length).floorDiv(hop).plus(1);
    Dim blocks = samples.floorDiv(block);
    Node cut =
        ir.reshape(
            ir.slice(signal, 1, Dim.ZERO, blocks.times(block)),
            1,
            3,
            List.of(blocks, parts.times(block)));
    Node starts = ir.call(Binary.MUL, ir.unsqueeze(ir.iota(frames), 1), hop.floorDiv(block));
    Node picked = ir.gather(cut, ir.add(starts, ir.iota(length.floorDiv(block))), 1);
    return ir.reshape(picked, 2, 4, List.of(length, parts));
  }

  private static Dim bins(Dim length, boolean onesided) {
    return onesided ? length.floorDiv(2).plus(1) : length;
  }

  /** Keeps at most {@code points} along the axis before the last. */
  private static Node first(Emitter ir, Node x, Dim points) {
    return ir.slice(x, x.type().rank() - 2, Dim.ZERO, x.type().size(-2).min(points));
  }

  /** Transforms {@code [..., points, parts]}, which is cut or filled with zeros to the length. */
  private static Node transform(NodeContext node, Emitter ir, Node signal, Transform wanted) {
    Dim parts = signal.type().size(-1);
    node.check(
        !parts.isConstant() || parts.is(1) || parts.is(2),
        "expects a last axis of 1 or 2, but it is " + parts);
    node.check(!Dim.ZERO.isAtLeast(wanted.length), "expects a length of at least 1");
    Node x = first(ir, signal, wanted.length);
    int axis = x.type().rank() - 2;
    Dim points = x.type().size(axis);
    if (x.type().element() == ElementType.F32
        && Stream.of(points, parts, wanted.length).allMatch(Dim::isConstant)
        && (double) points.times(parts).value() * wanted.bins.value() * wanted.parts.value()
            <= MAX_BASIS) {
      Node basis = Node.constant(basis(points.value(), parts.value(), wanted));
      Node y = ir.call(Matmul.LINEAR, ir.flatten(x, axis), basis);
      return ir.reshape(y, axis, axis + 1, List.of(wanted.bins, wanted.parts));
    }
    Node filled = ir.pad(x, axis, Dim.ZERO, wanted.length.minus(points), 0);
    Node complex = ir.pad(filled, axis + 1, Dim.ZERO, COMPLEX.minus(parts), 0);
    Node y = ir.call(OpCall.of(Fourier.DFT).with(Fourier.INVERSE, wanted.inverse), complex);
    return ir.slice(ir.slice(y, axis, Dim.ZERO, wanted.bins), axis + 1, Dim.ZERO, wanted.parts);
  }

  /** Returns the transform as a matrix from {@code points * parts} floats to those wanted. */
  private static Tensor basis(long points, long parts, Transform wanted) {
    long length = wanted.length.value();
    long resultParts = wanted.parts.value();
    Tensor basis = Tensor.zeros(ElementType.F32, wanted.bins.value() * resultParts, points * parts);
    for (int i = 0; i < basis.elementCount(); i++) {
      long row = i / basis.size(1);
      long column = i % basis.size(1);
      long turns = (row / resultParts) * (column / parts) * (wanted.inverse ? 1 : -1);
      // An imaginary input is a quarter of a turn ahead, and an imaginary result a quarter behind.
      long quarters = 4 * turns + length * (column % parts - row % resultParts);
      long angle = Math.floorMod(quarters, 4 * length);
      double cosine = angle % (2 * length) == length ? 0 : Math.cos(Math.PI / 2 * angle / length);
      basis.setDouble(i, wanted.inverse ? cosine / length : cosine);
    }
    return basis;
  }

  /** A window that is a sum of cosines, of which number {@code k} has {@code k} periods. */
  private static Operator cosineWindow(String name, double... coefficients) {
    return Operator.of(
            name,
            (node, ir) -> {
              Dim size = ir.computed().size(node, 0);
              Dim period = node.flag("periodic", true) ? size : size.plus(-1);
              Node positions = ir.cast(ir.iota(size), ElementType.F32);
              Node turns = ir.div(positions, ir.scalar(ElementType.F32, period));
              Node sum = Node.literal((float) coefficients[0]);
              for (int k = 1; k < coefficients.length; k++) {
                Node cosine = ir.call(Unary.COS, ir.call(Binary.MUL, turns, 2 * Math.PI * k));
                sum = ir.add(sum, ir.call(Binary.MUL, cosine, coefficients[k]));
              }
              return asOutputType(node, ir, sum);
            })
        .attributes("output_datatype periodic");
  }

  /** Each band is a triangle from the peak of the band before it to that of the next. */
  private static Node melWeights(NodeContext node, Emitter ir) {
    long bands = (long) node.number(0);
    long length = (long) node.number(1);
    double rate = node.number(2);
    node.check(bands > 0 && length > 0 && rate > 0, "expects sizes and a sample rate above 0");
    long bins = length / 2 + 1;
    if ((double) bins * bands > MAX_BASIS * 16) {
      throw node.unsupported("of " + bins + " by " + bands + " weights");
    }
    double low = mel(node.number(3));
    double step = (mel(node.number(4)) - low) / (bands + 2);
    long[] peaks =
        LongStream.range(0, bands + 2)
            .map(i -> (long) Math.floor((length + 1) * hertz(low + i * step) / rate))
            .toArray();
    node.check(
        step >= 0 && peaks[0] >= 0 && peaks[peaks.length - 1] < bins,
        "expects edges that rise from 0 to at most half the sample rate");
    Tensor weights = Tensor.zeros(ElementType.F32, bins, bands);
    for (int band = 0; band < bands; band++) {
      long peak = peaks[band + 1];
      for (long bin = peaks[band]; bin <= peaks[band + 2]; bin++) {
        long foot = bin < peak ? peaks[band] : peaks[band + 2];
        weights.setDouble(
            (int) (bin * bands + band), bin == peak ? 1 : (double) (bin - foot) / (peak - foot));
      }
    }
    return asOutputType(node, ir, Node.constant(weights));
  }

  private static double mel(double hertz) {
    return 2595 * Math.log10(1 + hertz / 700);
  }

  private static double hertz(double mel) {
    return 700 * (Math.pow(10, mel / 2595) - 1);
  }

  private static Node asOutputType(NodeContext node, Emitter ir, Node floats) {
    return ir.cast(floats, ir.element(DataType.of(node.integer("output_datatype", 1))));
  }
}
