package dev.ingot.runtime;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Operand;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.program.KernelRecorder;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.Value;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Records a kernel as generated code does, with the result type that its ops infer. */
public final class KernelBuilder {
  private final KernelRecorder kernel;
  private TensorType type;

  KernelBuilder(Recorder k, OpCall call, List<Value> operands) {
    kernel = k.call(call.op(), operands.toArray(Value[]::new));
    typed(call, operands.stream().map(KernelBuilder::operand).toList());
  }

  public KernelBuilder then(UnaryFunction function, float... parameters) {
    return then(function.with(parameters));
  }

  public KernelBuilder then(Binary function, Value other) {
    return then(OpCall.of(function), other);
  }

  public KernelBuilder then(OpCall call, Value... others) {
    kernel.then(call.op(), others);
    return typed(
        call,
        Lists.concat(List.of(running()), Stream.of(others).map(KernelBuilder::operand).toList()));
  }

  public KernelBuilder thenReversed(Binary function, Value other) {
    kernel.thenReversed(function, other);
    return typed(OpCall.of(function), List.of(operand(other), running()));
  }

  public KernelBuilder thenTransposed(int... perm) {
    return then(OpCall.transpose(IntStream.of(perm).boxed().toList()));
  }

  public KernelBuilder thenCast(ElementType element) {
    return then(OpCall.of(Conversion.CAST).with(Attributes.TYPE, element));
  }

  public KernelBuilder thenQuantize(Value scale, Value zeroPoint) {
    return then(OpCall.of(Conversion.QUANTIZE), scale, zeroPoint);
  }

  public Value as(String name) {
    return kernel.as(name, type.element(), type.sizes());
  }

  private KernelBuilder typed(OpCall call, List<Operand> operands) {
    call.attributes().forEach(kernel::with);
    type = call.infer(operands, unproved -> {});
    return this;
  }

  private Operand running() {
    return new Operand("the running value", type);
  }

  private static Operand operand(Value value) {
    return new Operand(value.name(), TensorType.of(value.elementType(), value.shape().toArray()));
  }
}
