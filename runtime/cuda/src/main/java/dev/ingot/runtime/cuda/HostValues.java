package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.PinnedMemory;
import dev.ingot.runtime.cuda.driver.Transfer;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * The tensors that a plan holds on the host, in numbered slots. What is copied to or from the GPU
 * has a place in pinned memory. The first slots are the caller's inputs, during a call.
 */
final class HostValues {
  private final GpuProgram program;
  private final Map<String, Integer> slots = new HashMap<>();
  private final Map<String, Long> pinnedOffsets = new HashMap<>();
  private final PinnedMemory pinned;
  private final Tensor[] tensors;

  /** The outputs that stay on the GPU. Each call gives them new tensors. */
  private final Set<String> staying = new HashSet<>();

  /** Takes the test of whether an output, given by its place, is wanted on the GPU. */
  HostValues(GpuProgram program, CudaPlans stream, IntPredicate mayStay) {
    this.program = program;
    List<String> names = new ArrayList<>(program.inputs());
    names.addAll(program.blanks());
    Set<String> copied = new LinkedHashSet<>();
    for (Command command : program.commands()) {
      if (command instanceof Command.Upload upload) {
        copied.add(upload.value());
      } else if (command instanceof Command.Download download) {
        copied.add(download.value());
        names.add(download.value());
      } else if (command instanceof Command.OnHost onHost) {
        names.addAll(onHost.results());
      }
    }
    chooseStaying(copied, mayStay);
    copied.removeIf(this::isOnGpu);
    long end = 0;
    for (String name : copied) {
      pinnedOffsets.put(name, end);
      end += DeviceMemory.aligned(program.bytes(name));
    }
    if (end > Integer.MAX_VALUE) {
      throw new IngotException(
          "a call may copy up to 2 GiB to and from the GPU, but these inputs need "
              + end
              + " bytes: use smaller ones");
    }
    tensors = new Tensor[names.size()];
    for (int slot = 0; slot < tensors.length; slot++) {
      String name = names.get(slot);
      slots.put(name, slot);
      if (slot >= program.inputs().size() && !copied.contains(name) && !isOnGpu(name)) {
        tensors[slot] = zeros(program.type(name));
      }
    }
    pinned = stream.pinned(program, end);
    copied.forEach(name -> tensors[slot(name)] = staging(name));
    forgetInputs();
  }

  /** A single element comes down at once, as it is mostly a condition or a size. */
  private void chooseStaying(Set<String> copied, IntPredicate mayStay) {
    IntStream.range(0, program.outputs().size())
        .filter(mayStay)
        .mapToObj(program.outputs()::get)
        .filter(
            name ->
                copied.contains(name)
                    && !program.inputs().contains(name)
                    && !program.caches().containsKey(name))
        .filter(name -> program.type(name).shape().product() > 1)
        .forEach(staying::add);
    for (Command command : program.commands()) {
      if (command instanceof Command.Upload upload) {
        staying.remove(upload.value());
      } else if (command instanceof Command.OnHost onHost) {
        onHost.program().inputs().forEach(input -> staying.remove(input.name()));
      }
    }
  }

  private boolean isOnGpu(String name) {
    return staying.contains(name) || program.caches().containsKey(name);
  }

  Set<String> staying() {
    return staying;
  }

  void set(String name, Tensor value) {
    tensors[slot(name)] = value;
  }

  static Tensor zeros(ValueType type) {
    return Tensor.zeros(type.element(), type.shape().toArray());
  }

  int slot(String name) {
    return Objects.requireNonNull(slots.get(name), name);
  }

  boolean isInput(String name) {
    return slot(name) < program.inputs().size();
  }

  Tensor at(int slot) {
    return tensors[slot];
  }

  void setInputs(Tensor[] inputs) {
    System.arraycopy(inputs, 0, tensors, 0, inputs.length);
  }

  void forgetInputs() {
    Arrays.fill(tensors, 0, program.inputs().size(), null);
  }

  /** Returns the pinned place of a value as a tensor. */
  Tensor staging(String name) {
    ValueType type = program.type(name);
    return Tensor.wrap(
        type.element(),
        pinned.buffer(pinnedOffset(name), (int) program.bytes(name)),
        type.shape().toArray());
  }

  /** Pairs some bytes of a value's pinned place with the same bytes of a buffer. */
  Transfer transfer(String name, DeviceMemory memory, long bufferOffset, long start, long bytes) {
    return new Transfer(pinned, pinnedOffset(name) + start, memory, bufferOffset + start, bytes);
  }

  private long pinnedOffset(String name) {
    return Objects.requireNonNull(pinnedOffsets.get(name), name);
  }
}
