package dev.ingot.compiler.onnx.importer;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The branches that no call could run at the sizes which the model is compiled for, such as the one
 * for 8 kHz in a model whose input has the length for 16 kHz. Such a model is still valid. It is
 * imported again without that branch, and a guard refuses a call that takes it.
 */
public final class InvalidBranches {
  private static final int MAX_BRANCHES = 8;

  /** One branch of an {@code If}, and why it cannot run. */
  public record Fault(String node, boolean isThen, String cause) {}

  private final Map<String, Fault> leftOut = new HashMap<>();
  private @Nullable Fault latest;

  /** Returns the branch of an {@code If} that is left out, if one is. */
  public Optional<Fault> of(NodeContext node) {
    return Optional.ofNullable(leftOut.get(node.name()));
  }

  /** Imports a branch, and remembers the innermost one that turns out invalid. */
  public <T> T watch(NodeContext node, boolean isThen, Supplier<T> branch) {
    try {
      return branch.get();
    } catch (IngotException e) {
      if (latest == null && !(e instanceof UnsupportedException)) {
        latest = new Fault(node.name(), isThen, String.valueOf(e.getMessage()));
      }
      throw e;
    }
  }

  /** Returns the branch in which the last attempt failed, and forgets it. */
  Optional<Fault> takeLatest() {
    Optional<Fault> taken = Optional.ofNullable(latest);
    latest = null;
    return taken;
  }

  /** Leaves a branch out from now on, unless too many are. */
  boolean leaveOut(Fault fault) {
    return leftOut.size() < MAX_BRANCHES && leftOut.putIfAbsent(fault.node, fault) == null;
  }
}
