package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.gpu.Tile;
import java.util.List;

/** One statement of the Java code that records a GPU model. Its sizes may be symbolic. */
public sealed interface GpuStep {
  /** Fills a buffer with a parameter. */
  record Load(String buffer, Node parameter) implements GpuStep {}

  /** Frees a buffer that only {@code init} reads. */
  record Release(String buffer) implements GpuStep {}

  /** Copies a value of the host to a buffer. */
  record Upload(String buffer, String value) implements GpuStep {}

  /** Copies a buffer to a value of the host. */
  record Download(String value, String buffer, TensorType type) implements GpuStep {}

  /** Names an empty value of the host whose first axis has a symbol's size. */
  record Blank(String value, Dim size) implements GpuStep {}

  /** Declares a KV cache, and defines the symbols by which kernels address it. */
  record Append(CacheAppend cache) implements GpuStep {}

  /** Defines the symbol for the positions of an output that a call wants. */
  record Positions(int output, Dim symbol) implements GpuStep {}

  /** Gives the message with which the kernel of an {@code assert} fails a call. */
  record Refusal(String node, String message) implements GpuStep {}

  /** Runs a graph on the host, whose inputs and outputs are the values of the same names. */
  record OnHost(Graph graph) implements GpuStep {}

  /**
   * Runs a kernel that computes {@code node}, or that prepares an operand for it.
   *
   * @param inlined the pointwise nodes that it computes on the way, and that are never stored
   */
  record Launch(
      String kernel,
      Node node,
      List<Node> inlined,
      List<String> postOps,
      List<String> reads,
      List<Dim> sizes,
      String result,
      TensorType type,
      LaunchShape launchShape)
      implements GpuStep {}

  /**
   * Names the nodes that the step before it covers, and gives its reasons. After {@link OnHost}
   * there is one for each node that does work there.
   */
  record Explain(List<String> nodes, List<String> reasons) implements GpuStep {}

  /** How a launch covers its work. */
  sealed interface LaunchShape {}

  /** A grid of like blocks. */
  record BlockGrid(Dim count, int threads, int sharedBytes) implements LaunchShape {
    /** Returns the blocks for {@code items}, of which each block takes {@code each}. */
    static BlockGrid covering(Dim items, int each, int threads, int sharedBytes) {
      return new BlockGrid(items.plus(each - 1L).floorDiv(each), threads, sharedBytes);
    }
  }

  /** A batch of matmuls, in one of some tiles that the plan picks. */
  record TileGrid(Dim batch, Dim rows, Dim columns, Dim depth, List<Tile> tiles)
      implements LaunchShape {}
}
