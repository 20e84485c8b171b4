package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.ElementType;
import java.util.List;

/** What holds the elements of a value on the GPU. */
sealed interface Backing {
  /**
   * Memory of the GPU.
   *
   * @param constant whether {@code init} fills it
   * @param stored the type of its elements. Kernels read and write 16-bit floats as {@code f32}.
   */
  record Buffer(String name, boolean constant, ElementType stored) implements Backing {}

  /** A number, which kernels have in their code. */
  record Literal(float value) implements Backing {}

  /** A pointwise node that is never stored: its one reader computes it from these operands. */
  record Inlined(Node node, List<View> operands) implements Backing {}
}
