package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.memory.ArenaLayout;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells the arena's allocator which commands use the buffers that a call writes on the GPU. */
final class BufferLifetimes {
  private BufferLifetimes() {}

  /**
   * Lays out the buffers of {@code program}, but for the parameters and the caches, which outlive
   * it.
   */
  static ArenaLayout<String> layOut(GpuProgram program) {
    List<Command> commands = program.commands();
    Map<String, Long> bytes = new HashMap<>();
    List<ArenaLayout.BufferUse<String>> uses = new ArrayList<>();
    for (int i = 0; i < commands.size(); i++) {
      Command command = commands.get(i);
      for (String buffer : command.reads()) {
        Long size = bytes.get(buffer);
        if (size != null) {
          uses.add(new ArenaLayout.BufferUse<>(i, buffer, size));
        }
      }
      String result = result(command);
      if (result != null && !program.caches().containsKey(result)) {
        long size = program.bytes(result);
        bytes.put(result, size);
        uses.add(new ArenaLayout.BufferUse<>(i, result, size));
      }
    }
    return new ArenaLayout<>(uses, DeviceMemory.ALIGNMENT);
  }

  private static @Nullable String result(Command command) {
    if (command instanceof Command.Launch launch) {
      return launch.result();
    }
    return command instanceof Command.Upload upload ? upload.buffer() : null;
  }
}
