package dev.ingot.runtime.cuda;

import dev.ingot.runtime.Backend;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.Plans;
import dev.ingot.runtime.flow.DeviceValue;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.program.Program;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Nodes that run on the processor, between two phases on the GPU. */
final class HostPhase implements Phase {
  private final Runner runner;
  private final Program program;
  private final HostValues values;
  private final int[] slots;
  private final Tensor[] operands;
  private final Tensor[] results;

  HostPhase(Command.OnHost command, Runner runner, HostValues values) {
    this.runner = runner;
    this.program = command.program();
    this.values = values;
    this.slots = program.inputs().stream().mapToInt(input -> values.slot(input.name())).toArray();
    this.operands = new Tensor[slots.length];
    this.results =
        command.results().stream().map(name -> values.at(values.slot(name))).toArray(Tensor[]::new);
  }

  @Override
  public void run() {
    run(null);
  }

  List<PlanStep> steps() {
    try {
      return prepare().steps(operands);
    } finally {
      Arrays.fill(operands, null);
    }
  }

  @Override
  public long[] time() {
    long[] nanos = new long[steps().size()];
    run(nanos);
    return nanos;
  }

  private void run(long @Nullable [] nanos) {
    try {
      prepare().run(operands, results, nanos);
    } finally {
      Arrays.fill(operands, null);
    }
  }

  private Plans prepare() {
    for (int i = 0; i < slots.length; i++) {
      operands[i] = DeviceValue.onHost(values.at(slots[i]));
    }
    runner.current = program;
    return runner.plans;
  }

  /**
   * The CPU's plans for one phase, which a stream keeps across all shapes of the model's inputs.
   */
  static final class Runner implements AutoCloseable {
    private final Plans plans;
    private @Nullable Program current;

    Runner(Backend cpu) {
      plans = cpu.open(() -> Objects.requireNonNull(current));
    }

    long releaseIdleMemory() {
      return plans.releaseIdleMemory();
    }

    @Override
    public void close() {
      plans.close();
    }
  }
}
