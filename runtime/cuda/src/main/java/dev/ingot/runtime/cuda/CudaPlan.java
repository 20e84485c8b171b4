package dev.ingot.runtime.cuda;

import dev.ingot.runtime.GpuSteps;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.gpu.InPlaceCache;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.state.StateStore;
import dev.ingot.tensor.OpaqueTensors;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A GPU model for one set of input shapes: the phases to run, and where their values lie. */
final class CudaPlan implements AutoCloseable {
  private final Holdings holdings = new Holdings();
  private final GpuProgram program;
  private final GpuSteps steps;
  private final HostValues values;
  private final @Nullable ParameterBuffers buffers;
  private final List<Phase> phases = new ArrayList<>();
  private final List<ValueType> outputTypes;
  private final int[] outputSlots;
  private final CudaPlans stream;

  CudaPlan(GpuProgram program, Tensor[] inputs, CudaBackend backend, CudaPlans stream) {
    this.program = program;
    steps = backend.steps();
    this.stream = stream;
    buffers = stream.buffers(program).orElse(null);
    try {
      values =
          new HostValues(
              program,
              stream,
              output ->
                  stream.isSegment() || RecurrentState.replacedBy(output, inputs).isPresent());
      Binder binder = new Binder(program, inputs, values, backend, stream);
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
    List<BlockPool.Block> taken = new ArrayList<>();
    try {
      for (String name : values.staying()) {
        ValueType type = program.type(name);
        BlockPool.Block block = stream.results().take(program.bytes(name));
        taken.add(block);
        values.set(name, OpaqueTensors.of(type.element(), block, type.shape().toArray()));
      }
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
        outputs[i] = result(i, inputs, outputs[i]);
      }
      if (stream.isSegment()) {
        // The flow releases them.
        taken.clear();
      }
    } finally {
      taken.forEach(BlockPool.Block::release);
      values.forgetInputs();
    }
  }

  @Override
  public void close() {
    holdings.close();
  }

  /**
   * Returns an output: where it lies if that is the GPU, or else in {@code given} or a new tensor.
   */
  private Tensor result(int output, Tensor[] inputs, @Nullable Tensor given) {
    ValueType type = outputTypes.get(output);
    InPlaceCache cache = program.caches().get(program.outputs().get(output));
    if (cache != null) {
      return OpaqueTensors.of(
          type.element(), inputs[cache.input()].memory(), type.shape().toArray());
    }
    Tensor value = values.at(outputSlots[output]);
    if (value.memory() instanceof GpuValue onGpu) {
      if (stream.isSegment() || onGpu instanceof StateStore) {
        return value;
      }
      return onGpu.asOutput(value, output, inputs);
    }
    Tensor copy = given == null ? HostValues.zeros(type) : given;
    value.copyTo(copy);
    return copy;
  }

  private void addGpuPhase(List<Command> commands, Binder binder) {
    if (!commands.isEmpty()) {
      phases.add(holdings.add(binder.bind(commands, phases.size()), GpuPhase::close));
      commands.clear();
    }
  }
}
