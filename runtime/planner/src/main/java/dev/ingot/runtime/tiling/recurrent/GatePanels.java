package dev.ingot.runtime.tiling.recurrent;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.recurrent.GateFormula.PassKind;
import dev.ingot.runtime.jit.recurrent.RecurrentSteps;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.PackingRecipe;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.tiling.Packing;
import dev.ingot.runtime.tiling.Range;
import java.util.ArrayList;
import java.util.List;

/**
 * Recurrent weights as {@link RecurrentSteps} streams them: by direction, by vector of units, by
 * element of the state, and by gate. The source is {@code [directions, gates * hidden, hidden]}, of
 * whose gates this has those of one kind of pass.
 */
public record GatePanels(Processor processor, long directions, long hidden, PassKind kind)
    implements PackingRecipe {
  @Override
  public long floats() {
    return directions * directionBytes() / Float.BYTES;
  }

  /** Returns the bytes of one direction's panels. */
  long directionBytes() {
    return processor.isa().vectors(hidden) * panelBytes();
  }

  private long panelBytes() {
    return hidden * kind.gates() * processor.isa().vectorBytes();
  }

  @Override
  public JitWork work(StepOperand source, StepOperand result) {
    return new Packing(processor, source, result, 0, () -> tasks(source, result));
  }

  private List<Task> tasks(StepOperand source, StepOperand result) {
    Isa isa = processor.isa();
    Strides from =
        new Strides(hidden * source.strideBytes(1), source.strideBytes(2), source.strideBytes(1));
    Strides to =
        new Strides(isa.vectorBytes(), (long) kind.gates() * isa.vectorBytes(), Float.BYTES);
    List<Task> tasks = new ArrayList<>();
    for (long direction = 0; direction < directions; direction++) {
      for (Range units : Range.upTo(hidden).cutAt(isa.lanes())) {
        Task task = new Task();
        task.call(
            Packing.copy(isa, hidden, units.size(), from, to),
            kind.gates(),
            List.of(
                result.at(0).plus(tasks.size() * panelBytes()),
                source.at(direction, kind.firstGate() * hidden + units.start(), 0)));
        tasks.add(task);
      }
    }
    return tasks;
  }
}
