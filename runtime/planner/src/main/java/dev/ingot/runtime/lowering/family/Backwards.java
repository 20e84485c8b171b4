package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.Backward;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.image.MaxPoolGradient;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.primitive.Algorithm;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Lowers the gradients of convolutions and poolings to oneDNN's backward primitives. */
public final class Backwards {
  private final StepEmitter emitter;
  private final Convolutions convolutions;
  private final CoveredWindows windows;

  public Backwards(StepEmitter emitter, Convolutions convolutions, CoveredWindows windows) {
    this.windows = windows;
    this.emitter = emitter;
    this.convolutions = convolutions;
  }

  public StepOperand lower(Operation operation, StepOperand x, StepOperand gradient) {
    Dims shape = operation.shape();
    if (x.count() == 0 || gradient.count() == 0) {
      return StepOperand.scalar(ElementType.F32, 0).expanded(shape);
    }
    return operation.op() == Backward.CONV_WEIGHTS_GRADIENT
        ? ofWeights(operation, x, channelsLast(gradient), shape)
        : ofPool(operation, x, channelsLast(gradient));
  }

  /** The primitive writes a layout of its own choice, from which a reorder takes the result. */
  private StepOperand ofWeights(Operation conv, StepOperand x, StepOperand gradient, Dims shape) {
    CoveredWindows.WindowSource source =
        windows.restate(x, StepOperand.scalar(ElementType.F32, 0), conv.window(), conv.kernel());
    StepOperand result = emitter.allocate(Layout.rowMajor(ElementType.F32, shape));
    StepOperand grouped = convolutions.grouped(result, conv.groups());
    StepOperand data = channelsLast(source.data());
    Offer offer =
        offer(
            new PrimitiveOp.WeightsGradient(source.window()),
            Map.of(
                Role.SOURCE, Descriptor.of(data.layout()),
                Role.GRADIENT, Descriptor.of(gradient.layout()),
                Role.RESULT, new Descriptor.Any(ElementType.F32, grouped.shape())));
    Descriptor.Packed packing = offer.packing().orElseThrow();
    StepOperand packed = bytes(packing.bytes());
    emitter.call(
        offer, Map.of(Role.SOURCE, data, Role.GRADIENT, gradient, Role.RESULT, packed), List.of());
    PrimitiveRequest unpacking = PrimitiveRequest.reorder(packing, Descriptor.of(grouped.layout()));
    emitter.call(
        emitter.ask(unpacking).orElseThrow(() -> emitter.unsupported(unpacking)),
        Map.of(Role.SOURCE, packed, Role.RESULT, grouped),
        List.of());
    return result;
  }

  /**
   * A max pooling is run once more to note its winners, which frees the forward one to be fused.
   */
  private StepOperand ofPool(Operation pool, StepOperand x, StepOperand gradient) {
    boolean max = pool.op() == Backward.MAX_POOL_GRADIENT;
    StepOperand result =
        emitter.allocate(MemoryFormat.channelsLast(x.rank()).of(ElementType.F32, x.shape()));
    PrimitiveOp.Pooling forward =
        new PrimitiveOp.Pooling(
            max ? Algorithm.MAX_POOL : Algorithm.AVERAGE_WITHOUT_PADDING,
            pool.window(),
            pool.kernel());
    Map<Role, StepOperand> arguments =
        new HashMap<>(Map.of(Role.GRADIENT, gradient, Role.RESULT, result));
    if (max) {
      // oneDNN numbers the taps in bytes, unless there are too many.
      ElementType index = pool.kernel().product() <= 255 ? ElementType.U8 : ElementType.I32;
      StepOperand winners = emitter.allocate(gradient.layout().at(0).with(index));
      StepOperand unused = emitter.allocate(gradient.layout().at(0));
      call(
          forward,
          Map.of(Role.SOURCE, channelsLast(x), Role.WINNERS, winners, Role.RESULT, unused));
      arguments.put(Role.WINNERS, winners);
    }
    call(new PrimitiveOp.PoolGradient(forward), arguments);
    if (max) {
      emitter.journal().decline(Poolings.RESTORES_NAN);
      emitter.loop(
          "restore_nan",
          MaxPoolGradient.restoringNan(pool.window(), pool.kernel()),
          result,
          List.of(channelsLast(x), gradient));
    }
    return result;
  }

  private void call(PrimitiveOp computation, Map<Role, StepOperand> arguments) {
    Map<Role, Descriptor> descriptors = new HashMap<>();
    arguments.forEach((role, operand) -> descriptors.put(role, Descriptor.of(operand.layout())));
    emitter.call(offer(computation, descriptors), arguments, List.of());
  }

  private Offer offer(PrimitiveOp computation, Map<Role, Descriptor> descriptors) {
    PrimitiveRequest request = new PrimitiveRequest(computation, descriptors, List.of());
    return emitter.ask(request).orElseThrow(() -> emitter.unsupported(request));
  }

  private StepOperand channelsLast(StepOperand operand) {
    return emitter.layouts().arranged(operand, MemoryFormat.channelsLast(operand.rank()));
  }

  private StepOperand bytes(long count) {
    return emitter.allocate(Layout.rowMajor(ElementType.U8, Dims.of(count)));
  }
}
