package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.memory.ArenaLayout;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Tells the arena's allocator which commands use the buffers that a call writes on the GPU. */
final class BufferLifetimes {
  private BufferLifetimes() {}

  /**
   * Lays out the buffers of {@code program}, but for the parameters and the caches, which outlive
   * it.
   */
  static ArenaLayout<String> layOut(GpuProgram program) {
    List<Command> commands = program.commands();
    Set<String> written = new HashSet<>();
    List<ArenaLayout.BufferUse<String>> uses = new ArrayList<>();
    for (int i = 0; i < commands.size(); i++) {
      Command command = commands.get(i);
      if (command instanceof Command.Upload upload) {
        written.add(upload.buffer());
      } else if (command instanceof Command.Launch launch) {
        written.add(launch.result());
      }
      for (String buffer : buffers(command)) {
        if (written.contains(buffer) && !program.caches().containsKey(buffer)) {
          uses.add(new ArenaLayout.BufferUse<>(i, buffer, program.bytes(buffer)));
        }
      }
    }
    return new ArenaLayout<>(uses, DeviceMemory.ALIGNMENT);
  }

  private static List<String> buffers(Command command) {
    if (command instanceof Command.Launch launch) {
      return Stream.concat(launch.reads().stream(), Stream.of(launch.result())).toList();
    }
    if (command instanceof Command.Upload upload) {
      return List.of(upload.buffer());
    }
    return command instanceof Command.Download download ? List.of(download.buffer()) : List.of();
  }
}
