package dev.ingot.compiler.inspect;

import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Movement;
import java.util.List;
import java.util.stream.Collectors;
import org.jetbrains.annotations.ApiStatus;

/**
 * A node that does work, in the words of {@code ingot inspect --format json}. Inputs, parameters,
 * constants and views are no kernels.
 *
 * <pre>{@code
 * inspection.kernels().stream().filter(kernel -> kernel.postOps().contains("relu")).count();
 * }</pre>
 */
public final class Kernel {
  private final Node node;

  /**
   * @hidden
   */
  @ApiStatus.Internal
  public Kernel(Node node) {
    this.node = node;
  }

  /** Returns the name of the last source node that it covers. */
  public String name() {
    return node.label();
  }

  /** Returns the op that it starts with, such as {@code conv}, or {@code if} or {@code loop}. */
  public String op() {
    return node.control()
        .map(Control::mnemonic)
        .orElseGet(() -> node.computation().orElseThrow().head().op().mnemonic());
  }

  /** Returns the ops that are fused into it. A transposition is a layout, and is left out. */
  public List<String> postOps() {
    return node.computation().stream()
        .flatMap(computation -> computation.postOps().stream())
        .map(postOp -> postOp.call().op())
        .filter(op -> op != Movement.TRANSPOSE)
        .map(op -> op.mnemonic())
        .toList();
  }

  /** Returns {@code host}, {@code cuda:N} or {@code disk}. For a sync, that is where it leads. */
  public String device() {
    return node.site().deviceOrHost().toString();
  }

  /** Returns the names of the source nodes that it covers. */
  public List<String> sources() {
    return node.origin().names();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Kernel that && node.equals(that.node);
  }

  @Override
  public int hashCode() {
    return node.hashCode();
  }

  /** Returns the ops, as in {@code conv |> add |> relu}. */
  @Override
  public String toString() {
    return op() + postOps().stream().map(op -> " |> " + op).collect(Collectors.joining());
  }
}
