package dev.ingot.runtime.aot;

import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.plan.Relocatable;
import dev.ingot.runtime.plan.TaskTables;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.shape.Dims;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * The {@link TaskTables} of one step, as a script that writes them. A call is mostly a copy of the
 * last one with the same kernel and memory, with a few offsets changed. That compresses to almost
 * nothing, and a cold JVM runs it in a fraction of the time that encoding tasks would take.
 *
 * <p>The script is varints, for one run of words after another. Each run has its length, and how
 * far back its original lies. A copy goes on with the number of changes, and for each a position
 * and a difference. A new run, at distance zero, has the base and the offset of each word. The
 * bases are numbered: none, the tables, the {@code storages} and the {@code kernels}.
 *
 * @param phases for each its offset, followed by its bounds
 */
@SuppressWarnings("ArrayRecordComponent") // Nothing compares these.
record StoredTables(
    List<MachineCode> kernels,
    List<Storage> storages,
    List<Dims> phases,
    int bytes,
    byte[] script) {

  static StoredTables of(JitWork work, Function<JitKernel, MachineCode> assembler) {
    Map<MachineCode, Integer> kernels = new LinkedHashMap<>();
    TaskTables tables =
        new TaskTables(
            work,
            kernel -> kernels.computeIfAbsent(assembler.apply(kernel), first -> kernels.size()));
    List<Dims> phases = new ArrayList<>();
    for (TaskTables.PhaseBounds phase : tables.phases()) {
      phases.add(Dims.of(phase.offset()).append(phase.bounds()));
    }
    return new StoredTables(
        List.copyOf(kernels.keySet()),
        List.copyOf(tables.storages()),
        phases,
        tables.bytes(),
        new TableScript(tables).write());
  }

  /** Asks {@code code} where each JIT kernel begins. */
  Relocatable link(ToLongFunction<JitKernel> code) {
    long[] bases = new long[2 + storages.size() + kernels.size()];
    for (int i = 0; i < kernels.size(); i++) {
      bases[2 + storages.size() + i] = code.applyAsLong(kernels.get(i));
    }
    return new Linked(bases);
  }

  private final class Linked implements Relocatable {
    private final long[] bases;

    Linked(long[] bases) {
      this.bases = bases;
    }

    @Override
    public List<TaskTables.PhaseBounds> phases() {
      List<TaskTables.PhaseBounds> all = new ArrayList<>(phases.size());
      for (Dims phase : phases) {
        all.add(new TaskTables.PhaseBounds((int) phase.get(0), phase.from(1).toArray()));
      }
      return all;
    }

    @Override
    public List<Storage> storages() {
      return storages;
    }

    @Override
    public int bytes() {
      return bytes;
    }

    @Override
    public void relocate(ByteBuffer target, long[] addresses) {
      System.arraycopy(addresses, 0, bases, 1, addresses.length);
      long[] words = new long[bytes / Long.BYTES];
      VarintReader in = new VarintReader(script);
      int start = 0;
      while (start < words.length) {
        start += writeRun(in, words, start);
      }
      target.asLongBuffer().put(words);
    }

    /** Returns the length of the run. */
    private int writeRun(VarintReader in, long[] words, int start) {
      int length = in.readInt();
      int distance = in.readInt();
      if (distance == 0) {
        for (int i = start; i < start + length; i++) {
          words[i] = bases[in.readInt()] + in.readLong();
        }
      } else {
        System.arraycopy(words, start - distance, words, start, length);
        for (int changes = in.readInt(); changes > 0; changes--) {
          words[start + in.readInt()] += in.readLong();
        }
      }
      return length;
    }
  }
}
