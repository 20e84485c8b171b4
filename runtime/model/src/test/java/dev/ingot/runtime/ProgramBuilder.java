package dev.ingot.runtime;

import static dev.ingot.ir.op.Attributes.AXIS;

import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Quantization;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.ir.type.Dim;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Shorthand for the calls that generated code makes. An optional operand may be null. */
public final class ProgramBuilder {
  private final Recorder k;

  public ProgramBuilder(Recorder k) {
    this.k = k;
  }

  public static Program record(Map<String, ValueType> inputs, Consumer<ProgramBuilder> body) {
    return Recorder.record(inputs, k -> body.accept(new ProgramBuilder(k)));
  }

  /** Returns the recorder itself, for what needs no shorthand. */
  public Recorder recorder() {
    return k;
  }

  public Value input(int index) {
    return k.input(index);
  }

  public Value weight(String name, ElementType type, long offset, long... shape) {
    return k.weight(name, type, offset, shape);
  }

  public Value scalar(float value) {
    return k.scalar(value);
  }

  public Value integers(ElementType type, long... values) {
    return k.integers(type, values);
  }

  public Value view(String name, Value value) {
    return k.view(name, value);
  }

  public void output(Value value) {
    k.output(value);
  }

  public KernelBuilder call(OpCall call, Value... operands) {
    return new KernelBuilder(k, call, Stream.of(operands).filter(Objects::nonNull).toList());
  }

  public KernelBuilder call(Op op, Value... operands) {
    return call(OpCall.of(op), operands);
  }

  public KernelBuilder conv(Value x, Value w, Value b, WindowGeometry window, int groups) {
    return call(sliding(Convolution.CONV, window).with(Convolution.GROUPS, groups), x, w, b);
  }

  public KernelBuilder convTranspose(Value x, Value w, Value b, WindowGeometry window, int groups) {
    return call(
        sliding(Convolution.CONV_TRANSPOSE, window).with(Convolution.GROUPS, groups), x, w, b);
  }

  public KernelBuilder convInteger(
      Value x, Value w, Value xZero, Value wZero, WindowGeometry window, int groups) {
    return call(
        sliding(Convolution.CONV_INTEGER, window).with(Convolution.GROUPS, groups),
        x,
        w,
        xZero,
        wZero);
  }

  public KernelBuilder linear(Value x, Value w, Value b) {
    return call(Matmul.LINEAR, x, w, b);
  }

  public KernelBuilder matmul(Value a, Value b) {
    return call(Matmul.MATMUL, a, b);
  }

  public KernelBuilder matmulInteger(Value a, Value b, Value aZero, Value bZero) {
    return call(Matmul.MATMUL_INTEGER, a, b, aZero, bZero);
  }

  public KernelBuilder attention(Value query, Value key, Value value, Value mask, float scale) {
    return attention(query, key, value, mask, scale, Float.NEGATIVE_INFINITY);
  }

  public KernelBuilder attention(
      Value query, Value key, Value value, Value mask, float scale, float fill) {
    return call(
        OpCall.of(Matmul.ATTENTION).with(Matmul.SCALE, scale).with(Matmul.FILL, fill),
        query,
        key,
        value,
        mask);
  }

  public KernelBuilder maxPool(Value x, WindowGeometry window, long... kernel) {
    return call(sliding(Pool.MAX_POOL, window).with(Pool.KERNEL, Dim.listOf(kernel)), x);
  }

  public KernelBuilder avgPool(Value x, WindowGeometry window, long[] countedPads, long... kernel) {
    return call(
        sliding(Pool.AVG_POOL, window)
            .with(Pool.KERNEL, Dim.listOf(kernel))
            .with(Pool.COUNTED_PADS, Dim.listOf(countedPads)),
        x);
  }

  public KernelBuilder reduce(Reduce reduction, Value x, int... axes) {
    return call(OpCall.of(reduction).with(Attributes.AXES, IntStream.of(axes).boxed().toList()), x);
  }

  public KernelBuilder softmax(Value x, int axis) {
    return call(OpCall.of(Normalization.SOFTMAX).with(AXIS, axis), x);
  }

  public KernelBuilder logSoftmax(Value x, int axis) {
    return call(OpCall.of(Normalization.LOG_SOFTMAX).with(AXIS, axis), x);
  }

  public KernelBuilder layerNorm(Value x, Value scale, Value shift, float epsilon) {
    return call(
        OpCall.of(Normalization.LAYER_NORM).with(Normalization.EPSILON, epsilon),
        x,
        scale == null && shift != null ? scalar(1).expanded(shift.shape().toArray()) : scale,
        shift);
  }

  public KernelBuilder rmsNorm(Value x, Value scale, float epsilon) {
    return call(OpCall.of(Normalization.RMS_NORM).with(Normalization.EPSILON, epsilon), x, scale);
  }

  public KernelBuilder cumSum(Value x, int axis) {
    return call(OpCall.of(Sequence.CUM_SUM).with(AXIS, axis), x);
  }

  public KernelBuilder argSort(Value x, int axis, long count, boolean descending) {
    return call(
        OpCall.of(Sequence.ARG_SORT)
            .with(AXIS, axis)
            .with(Attributes.SIZE, Dim.of(count))
            .with(Sequence.DESCENDING, descending),
        x);
  }

  public KernelBuilder unary(UnaryFunction function, Value x, float... parameters) {
    return call(function.with(parameters), x);
  }

  public KernelBuilder binary(Binary function, Value a, Value b) {
    return call(function, a, b);
  }

  public KernelBuilder where(Value condition, Value a, Value b) {
    return call(Conversion.WHERE, condition, a, b);
  }

  public KernelBuilder cast(Value x, ElementType type) {
    return call(OpCall.of(Conversion.CAST).with(Attributes.TYPE, type), x);
  }

  public KernelBuilder quantize(Value x, Value scale, Value zeroPoint) {
    return call(Conversion.QUANTIZE, x, scale, zeroPoint);
  }

  public KernelBuilder dequantize(Value x, Value scale, Value zeroPoint) {
    return call(Conversion.DEQUANTIZE, x, scale, zeroPoint);
  }

  public KernelBuilder dynamicLevels(Value x) {
    return call(Quantization.DYNAMIC_LEVELS, x);
  }

  public KernelBuilder concat(int axis, Value... parts) {
    return call(OpCall.of(Assembly.CONCAT).with(AXIS, axis), parts);
  }

  public KernelBuilder pad(Value x, Assembly.Mode mode, Value fill, long... pads) {
    return call(
        OpCall.of(Assembly.PAD).with(Assembly.MODE, mode).with(Attributes.PADS, Dim.listOf(pads)),
        x,
        fill);
  }

  public KernelBuilder resize(Value x, OpCall resize, long... shape) {
    return call(resize.with(Attributes.SHAPE, Dim.listOf(shape)), x);
  }

  public KernelBuilder iota(long count) {
    return call(OpCall.of(Sequence.IOTA).with(Attributes.SIZE, Dim.of(count)));
  }

  public KernelBuilder gather(Value x, Value indices, int axis) {
    return call(OpCall.of(Indexing.GATHER).with(AXIS, axis), x, indices);
  }

  public KernelBuilder gatherElements(Value x, Value indices, int axis) {
    return call(OpCall.of(Indexing.GATHER_ELEMENTS).with(AXIS, axis), x, indices);
  }

  public KernelBuilder gatherNd(Value x, Value indices, int batchAxes) {
    return call(OpCall.of(Indexing.GATHER_ND).with(Indexing.BATCH_AXES, batchAxes), x, indices);
  }

  public KernelBuilder scatterNd(Value x, Value indices, Value updates, Indexing.Update update) {
    return call(OpCall.of(Indexing.SCATTER_ND).with(Indexing.UPDATE, update), x, indices, updates);
  }

  /** Returns a resize that still lacks its shape. */
  static OpCall resizing(Resize.Interpolation mode, Resize.Coordinates coordinates) {
    return OpCall.of(Resize.RESIZE).with(Resize.MODE, mode).with(Resize.COORDINATES, coordinates);
  }

  private static OpCall sliding(Op op, WindowGeometry window) {
    return OpCall.of(op)
        .with(Attributes.STRIDES, window.strides().stream().mapToObj(Math::toIntExact).toList())
        .with(Attributes.DILATIONS, window.dilations().stream().mapToObj(Math::toIntExact).toList())
        .with(Attributes.PADS, Dim.listOf(window.pads().toArray()));
  }
}
