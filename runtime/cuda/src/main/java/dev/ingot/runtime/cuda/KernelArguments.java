package dev.ingot.runtime.cuda;

import dev.ingot.runtime.gpu.Command;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.ToLongFunction;

/** Lays out the struct that a kernel takes, as {@link Command.Launch} describes it. */
final class KernelArguments {
  /** The scratch memory, the counters of arrivals, the word for faults and the step's number. */
  static final int RUNTIME_WORDS = 4;

  private KernelArguments() {}

  static byte[] of(Command.Launch launch, ToLongFunction<String> addresses, long[] runtimeWords) {
    int words = RUNTIME_WORDS + launch.reads().size() + 1 + (launch.sizes().size() + 1) / 2;
    ByteBuffer struct = ByteBuffer.allocate(words * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    for (long word : runtimeWords) {
      struct.putLong(word);
    }
    launch.reads().forEach(buffer -> struct.putLong(addresses.applyAsLong(buffer)));
    struct.putLong(addresses.applyAsLong(launch.result()));
    launch.sizes().forEach(struct::putInt);
    return struct.array();
  }
}
