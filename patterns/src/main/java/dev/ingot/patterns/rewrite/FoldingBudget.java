package dev.ingot.patterns.rewrite;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.EvaluationCost;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.tensor.limit.Limits;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * The memory and the work that one compilation may spend on computing constants. It grows with the
 * weights that the model's files hold, and not with sizes that they only declare. It does not
 * depend on the machine, so equal models give equal jars.
 */
public final class FoldingBudget {
  /** Work that is less than that of rewriting a node, and so is always done. */
  private static final int TRIFLE = 1 << 13;

  /** Weak, so that it keeps no replaced weights in memory. */
  private final Set<Node> scanned = Collections.newSetFromMap(new WeakHashMap<>());

  private double bytes;
  private double steps;
  private double scannableBytes;
  private boolean exceeded;

  FoldingBudget(Graph graph) {
    double held = heldBytes(graph);
    this.bytes = Limits.FOLDED_BYTES + Limits.FOLDED_BYTES_PER_BYTE * held;
    this.steps = Limits.FOLDING_STEPS + Limits.FOLDING_STEPS_PER_BYTE * held;
    this.scannableBytes = bytes;
  }

  /** Pays for computing a node from constants and keeping it, or says why that is too much. */
  public Optional<String> keep(Node node) {
    return spend(node, byteCount(node));
  }

  /** As {@link #keep}, for a value that is looked at and dropped. */
  public Optional<String> lookAt(Node node) {
    return spend(node, 0);
  }

  /**
   * Pays for reading a constant a block at a time, unless that is paid already, and tells whether
   * it could. Scans have an allowance of their own, as most stop early and should leave folding
   * unaffected.
   */
  public boolean scan(Node constant) {
    if (byteCount(constant) <= scannableBytes && scanned.add(constant)) {
      scannableBytes -= byteCount(constant);
    }
    return scanned.contains(constant);
  }

  /** Tells whether any folding has been refused. */
  boolean isExceeded() {
    return exceeded;
  }

  private Optional<String> spend(Node node, double keptBytes) {
    double work = 0;
    double peak = 0;
    for (Node part : Walk.ancestry(List.of(node), none -> false)) {
      EvaluationCost cost = EvaluationCost.of(part);
      work += cost.steps();
      peak += byteCount(part) + cost.scratchBytes();
    }
    if (work <= TRIFLE) {
      return Optional.empty();
    }
    if (work > steps || peak > bytes) {
      exceeded = true;
      return Optional.of(
          work > steps
              ? "it would take too long to compute at compile time"
              : "it would take too much memory to compute at compile time");
    }
    steps -= work;
    bytes -= keptBytes;
    return Optional.empty();
  }

  private static double heldBytes(Graph graph) {
    double held = 0;
    Set<Path> files = new HashSet<>();
    for (Node node : graph.allNodes()) {
      if (node.definition() instanceof Definition.Parameter parameter) {
        Initializer source = parameter.initializer();
        if (source instanceof Initializer.NpyFile npy) {
          files.add(npy.file().path().normalize());
        } else if (source instanceof Initializer.Stored stored) {
          files.add(stored.file().path().normalize());
        } else if (!(source instanceof Initializer.Filled
            || source instanceof Initializer.Glorot)) {
          held += byteCount(node);
        }
      }
    }
    // A file that is missing has the length 0, and is reported by whatever reads it.
    return held + files.stream().mapToDouble(file -> (double) file.toFile().length()).sum();
  }

  private static double byteCount(Node node) {
    return (double) node.type().byteCount();
  }
}
