package dev.ingot.runtime.aot;

import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one step, as varints. An offset is stored as its distance from the same argument of
 * the kernel's call before. Tiles lie at regular distances, so that compresses to almost nothing.
 *
 * @param kernels what {@code calls} names by number, as it does {@code sizes} and {@code storages}
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing compares these.
record StoredTasks(
    List<MachineCode> kernels, List<Dims> sizes, List<@Nullable Storage> storages, byte[] calls) {
  static StoredTasks of(List<List<Task>> phases, Function<JitKernel, MachineCode> assembler) {
    Map<MachineCode, Integer> kernels = new LinkedHashMap<>();
    Map<@Nullable Storage, Integer> storages = new LinkedHashMap<>();
    Map<Dims, Integer> sizes = new LinkedHashMap<>();
    List<long[]> lastOffsets = new ArrayList<>();
    VarintWriter out = new VarintWriter();
    out.write(phases.size());
    for (List<Task> phase : phases) {
      out.write(phase.size());
      for (Task task : phase) {
        out.write(task.repeats());
        out.write(task.calls().size());
        for (Task.JitCall call : task.calls()) {
          int kernel =
              kernels.computeIfAbsent(assembler.apply(call.jitKernel()), first -> kernels.size());
          if (kernel == lastOffsets.size()) {
            lastOffsets.add(new long[TaskDispatcher.MAX_ARGUMENTS]);
          }
          long[] last = lastOffsets.get(kernel);
          out.write(kernel);
          out.write(sizes.computeIfAbsent(call.sizes(), first -> sizes.size()));
          out.write(call.count());
          out.write(call.addresses().size());
          for (int i = 0; i < call.addresses().size(); i++) {
            Location address = call.addresses().get(i);
            out.write(storages.computeIfAbsent(address.storage(), first -> storages.size()));
            out.write(address.offset() - last[i]);
            out.write(address.stride());
            last[i] = address.offset();
          }
        }
      }
    }
    return new StoredTasks(
        List.copyOf(kernels.keySet()),
        List.copyOf(sizes.keySet()),
        new ArrayList<>(storages.keySet()),
        out.toByteArray());
  }

  List<List<Task>> phases() {
    VarintReader in = new VarintReader(calls);
    long[][] lastOffsets = new long[kernels.size()][TaskDispatcher.MAX_ARGUMENTS];
    List<List<Task>> phases = new ArrayList<>();
    for (int phasesLeft = in.readInt(); phasesLeft > 0; phasesLeft--) {
      List<Task> phase = new ArrayList<>();
      for (int tasksLeft = in.readInt(); tasksLeft > 0; tasksLeft--) {
        Task task = Task.series(in.readLong());
        for (int callsLeft = in.readInt(); callsLeft > 0; callsLeft--) {
          int kernel = in.readInt();
          SizedJitKernel sized = new SizedJitKernel(kernels.get(kernel), sizes.get(in.readInt()));
          task.call(sized, in.readLong(), readAddresses(in, lastOffsets[kernel]));
        }
        phase.add(task);
      }
      phases.add(phase);
    }
    return phases;
  }

  private List<Location> readAddresses(VarintReader in, long[] last) {
    Location[] addresses = new Location[in.readInt()];
    for (int i = 0; i < addresses.length; i++) {
      Storage storage = storages.get(in.readInt());
      last[i] += in.readLong();
      addresses[i] = new Location(storage, last[i], in.readLong());
    }
    return Arrays.asList(addresses);
  }
}
