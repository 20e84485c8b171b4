package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Recurrence;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.jit.recurrent.GateFormula;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.numeric.RecurrentLoop;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.recurrent.GatePanels;
import dev.ingot.runtime.tiling.recurrent.RecurrentLayer;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Lowers the steps of recurrent layers, to a JIT kernel or else to a loop in Java. */
public final class Recurrences {
  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;
  private final Optional<Processor> jit;

  public Recurrences(StepEmitter emitter, PostOpLowering postOpLowering, Optional<Processor> jit) {
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
    this.jit = jit;
  }

  public StepOperand lower(Operation layer, List<StepOperand> all) {
    Recurrence op = (Recurrence) layer.op();
    StepOperand result = emitter.allocate(Layout.rowMajor(ElementType.F32, layer.shape()));
    boolean reaches = Addressing.reaches(all.get(0), all.get(1), result);
    if (jit.isPresent() && emitter.journal().require(reaches, Addressing.OUT_OF_REACH)) {
      generate(op, layer.call(), all, result);
      return result;
    }
    List<StepOperand> dense = new ArrayList<>(all);
    dense.set(1, emitter.layouts().transposed(all.get(1), Permutation.swapLast(3)));
    dense.replaceAll(emitter.layouts()::rowMajor);
    if (all.size() > op.mask()) {
      dense.set(op.mask(), emitter.layouts().expanded(dense.get(op.mask()), stepsByBatch(all)));
    }
    emitter.loop(op.mnemonic(), new RecurrentLoop(layer.call()), result, dense);
    return result;
  }

  private void generate(Recurrence op, OpCall call, List<StepOperand> all, StepOperand result) {
    Processor processor = jit.orElseThrow();
    boolean peeps = all.size() > Recurrence.PEEPHOLES;
    List<RecurrentLayer.GatePass> passes = new ArrayList<>();
    for (GateFormula formula : GateFormula.passes(op, call, peeps)) {
      GatePanels panels = new GatePanels(processor, result.size(2), result.size(3), formula.kind());
      passes.add(new RecurrentLayer.GatePass(formula, panels, packed(all.get(1), panels)));
    }
    int shared = op == Recurrence.GRU ? 3 : Recurrence.PEEPHOLES;
    RecurrentLayer.Inputs inputs =
        new RecurrentLayer.Inputs(
            emitter.layouts().rowMajor(all.get(0)),
            all.subList(2, 2 + op.states()).stream().map(this::alongUnits).toList(),
            operand(all, shared).map(emitter.layouts()::rowMajor),
            operand(all, op.mask()).map(mask -> floats(mask, stepsByBatch(all))));
    RecurrentLayer work =
        new RecurrentLayer(processor, call.get(Recurrence.DIRECTION), passes, inputs, result);
    String sharing =
        work.sharers() > 1
            ? "threads share the units of each step"
            : "each thread takes a direction and some rows through all steps";
    emitter
        .journal()
        .remark(Topic.ALGORITHM, "a JIT GEMM with the gates in its epilogue; %s", sharing);
    emitter.run(op.mnemonic(), work);
  }

  /** Weights that are no constant are packed in each call. */
  private StepOperand packed(StepOperand weights, GatePanels panels) {
    if (weights.isWholeConstant()) {
      return emitter.layouts().packed(weights, panels);
    }
    StepOperand packed =
        emitter.allocate(Layout.rowMajor(ElementType.F32, Dims.of(panels.floats())));
    emitter.run("pack", panels.work(emitter.layouts().rowMajor(weights), packed));
    return packed;
  }

  private StepOperand alongUnits(StepOperand state) {
    return !state.layout().isBlocked() && Addressing.runsAlong(state, 2)
        ? state
        : emitter.layouts().rowMajor(state);
  }

  private StepOperand floats(StepOperand mask, Dims shape) {
    return emitter
        .layouts()
        .expanded(emitter.layouts().rowMajor(postOpLowering.cast(mask, ElementType.F32)), shape);
  }

  private static Dims stepsByBatch(List<StepOperand> all) {
    return all.get(0).shape().dropLast(2);
  }

  private static Optional<StepOperand> operand(List<StepOperand> all, int index) {
    return index < all.size() ? Optional.of(all.get(index)) : Optional.empty();
  }
}
