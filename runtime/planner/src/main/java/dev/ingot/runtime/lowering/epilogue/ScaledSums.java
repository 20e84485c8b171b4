package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.ir.list.Lists;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Runs an integer convolution or matmul whose sums become floats, with its {@link IntegerEpilogue}.
 */
final class ScaledSums {
  private static final List<BoundPostOp<StepOperand>> TO_FLOATS =
      List.of(PostOps.cast(ElementType.F32));

  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;
  private final PrimitiveFusion fusion;

  ScaledSums(StepEmitter emitter, PostOpLowering postOpLowering, PrimitiveFusion fusion) {
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
    this.fusion = fusion;
  }

  static boolean suit(Head head, List<BoundPostOp<StepOperand>> postOps) {
    return head.accumulates()
        && head.target().layout().type() == ElementType.I32
        && !postOps.isEmpty()
        && postOps.get(0).casts(ElementType.F32);
  }

  StepOperand run(Head head, List<BoundPostOp<StepOperand>> postOps) {
    IntegerEpilogue epilogue =
        new IntegerEpilogue(
            emitter, postOpLowering, head.target().channels(), postOps.subList(1, postOps.size()));
    Optional<PrimitiveFusion.Choice> inPlace =
        epilogue
            .residual()
            .flatMap(
                residual ->
                    fusion.summingBytes(
                        scaled(head, epilogue),
                        Lists.concat(TO_FLOATS, epilogue.postOps()),
                        residual,
                        epilogue.residualScale()));
    if (inPlace.isPresent()) {
      return fusion.emit(inPlace.get());
    }
    epilogue.unscaleResidual();
    List<BoundPostOp<StepOperand>> all = Lists.concat(TO_FLOATS, epilogue.postOps());
    // Without the conversion, oneDNN would round the scaled sums back to integers.
    Optional<PrimitiveFusion.Choice> choice =
        fusion.choose(scaled(head, epilogue), all).filter(found -> found.prefix().length() > 0);
    if (choice.isPresent()) {
      return finish(choice.get(), all);
    }
    List<BoundPostOp<StepOperand>> explicit = Lists.concat(TO_FLOATS, epilogue.explicit());
    return finish(
        fusion.choose(head, explicit).orElseThrow(() -> emitter.unsupported(head.bareRequest())),
        explicit);
  }

  /** Returns the primitive with the scale and the bias as its own arguments. */
  private Head scaled(Head head, IntegerEpilogue epilogue) {
    Map<Role, Argument> arguments = new HashMap<>(head.arguments());
    int biasRank =
        head.computation() instanceof PrimitiveOp.Gemm ? head.target().described().rank() : 1;
    epilogue.scale().ifPresent(scale -> arguments.put(Role.WEIGHT_SCALES, vector(scale, 1)));
    epilogue.bias().ifPresent(bias -> arguments.put(Role.BIAS, vector(bias, biasRank)));
    return new Head(head.computation(), arguments, head.target());
  }

  private Argument vector(StepOperand values, int rank) {
    Dims shape = Dims.of(values.count()).raisedTo(rank);
    return Argument.arranged(
        emitter, emitter.layouts().reshaped(values, shape), MemoryFormat.rowMajor(rank));
  }

  /** Emits the primitive and the post-ops that it left. */
  private StepOperand finish(
      PrimitiveFusion.Choice choice, List<BoundPostOp<StepOperand>> postOps) {
    return postOpLowering.apply(
        fusion.emit(choice), postOps.subList(choice.prefix().length(), postOps.size()));
  }
}
