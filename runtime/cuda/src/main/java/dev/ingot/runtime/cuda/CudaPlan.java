package dev.ingot.runtime.cuda;

import dev.ingot.runtime.GpuSteps;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A GPU model for one set of input shapes: an arena, pinned staging, and the phases to run. */
final class CudaPlan implements AutoCloseable {
  private final Holdings holdings = new Holdings();
  private final GpuProgram program;
  private final GpuSteps steps;
  private final HostValues values;
  private final @Nullable ParameterBuffers buffers;
  private final List<Phase> phases = new ArrayList<>();
  private final List<ValueType> outputTypes;
  private final int[] outputSlots;

  CudaPlan(GpuProgram program, CudaBackend backend, CudaPlans stream) {
    this.program = program;
    steps = backend.steps();
    buffers = stream.buffers(program).orElse(null);
    try {
      values = holdings.add(new HostValues(program), HostValues::close);
      Binder binder = holdings.add(new Binder(program, values, backend, stream), Binder::close);
      List<Command> onGpu = new ArrayList<>();
      int hostPhases = 0;
      for (int i = 0; i < program.commands().size(); i++) {
        Command command = program.commands().get(i);
        ParameterBuffers.ScheduledDelivery delivery =
            buffers == null ? null : buffers.before(i).orElse(null);
        if (delivery != null) {
          addGpuPhase(onGpu, binder);
          phases.add(binder.receive(delivery));
        }
        if (command instanceof Command.OnHost onHost) {
          addGpuPhase(onGpu, binder);
          phases.add(new HostPhase(onHost, stream.runner(hostPhases++), values));
        } else {
          onGpu.add(command);
        }
      }
      addGpuPhase(onGpu, binder);
    } catch (RuntimeException | Error failure) {
      holdings.close();
      throw failure;
    }
    outputTypes = program.outputs().stream().map(program::type).toList();
    outputSlots = program.outputs().stream().mapToInt(values::slot).toArray();
  }

  List<ValueType> outputTypes() {
    return outputTypes;
  }

  List<PlanStep> steps(Tensor[] inputs) {
    values.setInputs(inputs);
    try {
      Iterator<HostPhase> onHost =
          phases.stream().filter(HostPhase.class::isInstance).map(HostPhase.class::cast).iterator();
      return steps.of(program, any -> onHost.next().steps());
    } finally {
      values.forgetInputs();
    }
  }

  void run(Tensor[] inputs, Tensor[] outputs, long @Nullable [] nanos) {
    values.setInputs(inputs);
    try {
      if (buffers != null) {
        buffers.beginCall();
      }
      if (nanos == null) {
        for (int i = 0; i < phases.size(); i++) {
          phases.get(i).run();
        }
      } else {
        long[] times = phases.stream().map(Phase::time).flatMapToLong(Arrays::stream).toArray();
        System.arraycopy(times, 0, nanos, 0, times.length);
      }
      if (buffers != null) {
        buffers.endCall();
      }
      for (int i = 0; i < outputs.length; i++) {
        if (outputs[i] == null) {
          outputs[i] = HostValues.zeros(outputTypes.get(i));
        }
        values.at(outputSlots[i]).copyTo(outputs[i]);
      }
    } finally {
      values.forgetInputs();
    }
  }

  @Override
  public void close() {
    holdings.close();
  }

  private void addGpuPhase(List<Command> commands, Binder binder) {
    if (!commands.isEmpty()) {
      phases.add(holdings.add(binder.bind(commands), GpuPhase::close));
      commands.clear();
    }
  }
}
