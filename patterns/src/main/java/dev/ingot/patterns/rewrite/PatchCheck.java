package dev.ingot.patterns.rewrite;

import static dev.ingot.patterns.Remark.quote;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.patterns.UnsoundRewriteException;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Tries a patch: evaluates what it replaces and what it puts there, on seeded values for all that
 * it reads. Constants keep their own values.
 */
final class PatchCheck {
  /** Sizes for the symbols, tried until one suits. 0 gives each symbol another small size. */
  private static final int[] SIZES = {0, 1, 8, 16, 32, 64, 128, 224};

  /** Enough elements that each branch of a piecewise function is met. */
  private static final int ENOUGH_ELEMENTS = 2048;

  private static final int MAX_ROUNDS = 32;

  /** The values of one round. Each finds faults that the others miss. */
  private enum Spread {
    USUAL,
    WIDE,
    POSITIVE,
    NARROW
  }

  private final Rewrite rewrite;
  private final Graph graph;
  private final Patch patch;
  private final List<Node> inner;
  private final List<Node> free;
  private final RandomTensors random = new RandomTensors(1);

  private PatchCheck(Rewrite rewrite, Graph graph, Patch patch) {
    this.rewrite = rewrite;
    this.graph = graph;
    this.patch = patch;
    List<Node> results = new ArrayList<>(patch.replacements().keySet());
    results.addAll(patch.replacements().values());
    this.inner = Walk.ancestry(results, this::isFree);
    inner.forEach(node -> results.addAll(node.operands()));
    this.free = results.stream().filter(this::isFree).distinct().toList();
  }

  /**
   * Returns whether any values could be found on which to compare.
   *
   * @throws UnsoundRewriteException if the results differ
   */
  static boolean run(Rewrite rewrite, Graph graph, Patch patch) {
    PatchCheck trial = new PatchCheck(rewrite, graph, patch);
    return IntStream.of(SIZES).anyMatch(size -> trial.compare(trial.symbols(size)));
  }

  private boolean isFree(Node node) {
    return graph.contains(node) && !node.isConstant() && !patch.looksInto(node);
  }

  private Map<String, Dim> symbols(int size) {
    TreeSet<String> names = new TreeSet<>(graph.definedSymbols());
    graph
        .inputs()
        .forEach(input -> input.type().shape().forEach(dim -> names.addAll(dim.symbols())));
    // A subgraph may have sizes that none of its inputs shows.
    Stream.concat(inner.stream(), free.stream()).forEach(node -> names.addAll(node.symbols()));
    Map<String, Dim> symbols = new HashMap<>();
    names.forEach(name -> symbols.put(name, Dim.of(size > 0 ? size : 3 + symbols.size() % 5)));
    for (Node node : inner) {
      for (Requirement requirement : node.requirements()) {
        if (requirement.relation() == Requirement.Relation.EQUAL) {
          solve(requirement.left(), requirement.right(), symbols);
        }
      }
    }
    return symbols;
  }

  /** Makes two sizes equal, where one of them is a plain symbol. */
  private static void solve(Dim left, Dim right, Map<String, Dim> symbols) {
    Dim other = left.symbolName().isPresent() ? right : left;
    left.symbolName()
        .or(right::symbolName)
        .ifPresent(symbol -> symbols.put(symbol, other.substitute(symbols)));
  }

  private boolean compare(Map<String, Dim> symbols) {
    boolean heavy =
        inner.stream()
            .flatMap(node -> node.computation().stream())
            .anyMatch(c -> c.head().op().has(Trait.KERNEL));
    int minRounds = heavy ? 2 : Spread.values().length;
    long elements = 0;
    for (int round = 0; round < (free.isEmpty() ? 1 : MAX_ROUNDS); round++) {
      if (round >= minRounds && elements >= ENOUGH_ELEMENTS) {
        break;
      }
      elements += compare(symbols, Spread.values()[round % Spread.values().length]);
    }
    return elements > 0
        || patch.replacements().keySet().stream()
            .allMatch(root -> root.type().elementCount().is(0));
  }

  /** Returns how many elements were compared: none, if the original refuses these values. */
  private long compare(Map<String, Dim> symbols, Spread spread) {
    Evaluator evaluator;
    try {
      Map<Node, Tensor> given = new HashMap<>();
      free.forEach(node -> given.put(node, draw(node.type().substitute(symbols), spread)));
      evaluator = new Evaluator(symbols, given);
      patch.replacements().keySet().forEach(evaluator::valueOf);
    } catch (IngotException refused) {
      return 0;
    }
    long elements = 0;
    for (var entry : patch.replacements().entrySet()) {
      Node root = entry.getKey();
      Tensor before = evaluator.valueOf(root);
      Tensor after;
      try {
        after = evaluator.valueOf(entry.getValue());
      } catch (IngotException e) {
        throw new UnsoundRewriteException(
            rewrite.place(), rewrite.name(), "makes " + quote(root) + " fail: " + e.getMessage());
      }
      elements += before.elementCount();
      // Most fusions change no bit, and finding the tolerance takes a sort.
      if (before.equals(after)) {
        continue;
      }
      tolerance(before)
          .mismatch(before, after)
          .ifPresent(
              difference -> {
                throw new UnsoundRewriteException(
                    rewrite.place(),
                    rewrite.name(),
                    "changes the result of %s (%s): %s"
                        .formatted(quote(root), root.place(), difference));
              });
    }
    return elements;
  }

  private Tensor draw(TensorType type, Spread spread) {
    Tensor values = random.next(type.element(), type.sizes());
    if (type.element().isFloat()) {
      for (int i = 0; i < values.elementCount(); i++) {
        double x = values.getDouble(i);
        values.setDouble(
            i,
            switch (spread) {
              case USUAL -> x;
              case WIDE -> 8 * x;
              case POSITIVE -> Math.abs(x);
              case NARROW -> x / 16;
            });
      }
    } else if (type.element().isInteger()
        && type.element().bytes() > 1
        && (spread == Spread.WIDE || spread == Spread.POSITIVE)) {
      Tensor wide = random.uniform(spread == Spread.WIDE ? -9 : 1, 9, type.sizes());
      IntStream.range(0, wide.elementCount()).forEach(i -> values.setLong(i, wide.getLong(i)));
    }
    return values;
  }

  /** Sums cancel, so rounding is judged against the size of a typical element, not of each. */
  private static Tolerance tolerance(Tensor expected) {
    if (!expected.elementType().isFloat()) {
      return Tolerance.standard();
    }
    double[] sizes =
        IntStream.range(0, Math.min(expected.elementCount(), 1 << 16))
            .mapToDouble(i -> Math.abs(expected.getDouble(i)))
            .filter(size -> size > 0 && Double.isFinite(size))
            .sorted()
            .toArray();
    double typical = sizes.length == 0 ? 0 : sizes[sizes.length * 3 / 4];
    return new Tolerance.Elementwise(1e-3, 1e-4 * typical + 1e-5);
  }
}
