package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.gpu.Command;
import dev.ingot.runtime.gpu.GpuProgram;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Where each buffer of a call lies in its plan's arena. A range is reused after its last reader.
 */
final class ArenaLayout {
  private final Map<String, Long> offsets = new HashMap<>();

  /** The end of each range that is in use, by its start. */
  private final NavigableMap<Long, Long> used = new TreeMap<>();

  private long bytes;

  ArenaLayout(GpuProgram program) {
    List<Command> commands = program.commands();
    Map<String, Integer> lastUses = new HashMap<>();
    for (int i = 0; i < commands.size(); i++) {
      for (String buffer : buffers(commands.get(i))) {
        lastUses.put(buffer, i);
      }
    }
    for (int i = 0; i < commands.size(); i++) {
      Command command = commands.get(i);
      if (command instanceof Command.Upload upload) {
        place(upload.buffer(), program.bytes(upload.buffer()));
      } else if (command instanceof Command.Launch launch) {
        place(launch.result(), program.bytes(launch.result()));
      }
      for (String buffer : buffers(command)) {
        if (lastUses.remove(buffer, i) && holds(buffer)) {
          used.remove(offset(buffer));
        }
      }
    }
  }

  /** Tells whether a buffer is in the arena, and not one of the parameters. */
  boolean holds(String buffer) {
    return offsets.containsKey(buffer);
  }

  long offset(String buffer) {
    return Objects.requireNonNull(offsets.get(buffer), buffer);
  }

  long bytes() {
    return bytes;
  }

  static long aligned(long size) {
    return (size + DeviceMemory.ALIGNMENT - 1) & -DeviceMemory.ALIGNMENT;
  }

  /** Takes the first gap that is large enough. */
  private void place(String buffer, long size) {
    long length = aligned(Math.max(size, 1));
    long start = 0;
    for (Map.Entry<Long, Long> range : used.entrySet()) {
      if (range.getKey() - start >= length) {
        break;
      }
      start = range.getValue();
    }
    offsets.put(buffer, start);
    used.put(start, start + length);
    bytes = Math.max(bytes, start + length);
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
