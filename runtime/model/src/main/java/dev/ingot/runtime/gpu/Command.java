package dev.ingot.runtime.gpu;

import dev.ingot.runtime.program.Program;
import java.util.List;

/** One thing that a GPU model does. Commands name their values, which are dense and row-major. */
public sealed interface Command {
  /** Returns the buffers that it reads. */
  default List<String> reads() {
    return List.of();
  }

  /** Copies a parameter from {@code offset} in the weights to a new buffer. */
  record Load(String buffer, long offset, long bytes) implements Command {}

  /** Frees a buffer that only {@code init} needed. */
  record Release(String buffer) implements Command {}

  /** Copies a value of the host to a new buffer. */
  record Upload(String buffer, String value) implements Command {}

  /** Copies the start of a buffer to a new value of the host. */
  record Download(String value, String buffer) implements Command {
    @Override
    public List<String> reads() {
      return List.of(buffer);
    }
  }

  /** Runs a program on the processor. Its inputs are named after the values that they are. */
  record OnHost(Program program, List<String> results) implements Command {}

  /**
   * Runs a kernel. Its one parameter is a struct: four words for the runtime, the addresses of what
   * it reads, that of its result, and then the sizes as 32-bit integers.
   */
  record Launch(
      String node,
      String kind,
      List<String> postOps,
      List<String> reads,
      List<Integer> sizes,
      String result,
      Work work)
      implements Command {}
}
