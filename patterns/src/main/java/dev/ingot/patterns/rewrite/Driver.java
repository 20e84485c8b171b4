package dev.ingot.patterns.rewrite;

import static dev.ingot.patterns.Remark.quote;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.GraphChecks;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Subgraphs;
import dev.ingot.ir.graph.Verifier;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.type.Requirement;
import dev.ingot.patterns.Remark;
import dev.ingot.patterns.Remark.Outcome;
import dev.ingot.patterns.rewrite.Match.Rejected;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies rewrites until none fits, and keeps the remarks. One driver serves one compilation, and
 * numbers the rewrites across all its runs.
 */
public final class Driver {
  /** How many of the last rewrites of an endless run are blamed for it. */
  private static final int BLAMED = 32;

  private final boolean checked;
  private final long limit;
  private final List<String> uncheckedRules = new ArrayList<>();
  private final List<Remark> deadCode = new ArrayList<>();
  private final List<Remark> applied = new ArrayList<>();
  private final Map<Stage, List<Remark>> misses = new HashMap<>();

  /** Set by the first graph, which is the model as it was given. */
  private @Nullable FoldingBudget budget;

  /**
   * Creates a driver.
   *
   * @param checked whether to evaluate each rewrite before and after
   * @param limit how many rewrites to make before stopping
   */
  public Driver(boolean checked, long limit) {
    this.checked = checked;
    this.limit = limit;
  }

  /** Returns a rewritten copy of {@code graph}. At any one node, earlier rewrites go first. */
  public Graph run(Graph graph, Stage stage, List<? extends Rewrite> rewrites) {
    if (budget == null) {
      budget = new FoldingBudget(graph);
    }
    List<Remark> nearMisses = new ArrayList<>();
    Graph result =
        run(
            graph,
            Optional.empty(),
            new SharedState(stage, List.copyOf(rewrites), budget, nearMisses));
    misses.put(stage, nearMisses);
    return result;
  }

  /** What the runs over a graph and over its subgraphs share. */
  private record SharedState(
      Stage stage, List<Rewrite> rewrites, FoldingBudget budget, List<Remark> nearMisses) {}

  /**
   * Rewrites a graph and then its subgraphs, which thus see the constants that it has folded.
   *
   * @param outerSymbols those that it sees, if it is a subgraph
   */
  private Graph run(Graph graph, Optional<Set<String>> outerSymbols, SharedState pass) {
    Stage stage = pass.stage();
    Run run = new Run(graph.copy(), stage, pass.rewrites(), pass.budget());
    for (Node dead : run.graph.removeUnused()) {
      if (dead.computation().isPresent()) {
        String reason = "no output needs " + quote(dead);
        deadCode.add(
            new Remark(
                stage,
                Outcome.APPLIED,
                0,
                dead.label(),
                "drop-dead-code",
                "Driver.java",
                reason,
                Optional.empty(),
                dead.origin()));
      }
    }
    // A requirement that goes with its node becomes a check. Those of a straight-line model are all
    // checked on entry, so code generation takes them from its first stage instead.
    List<Requirement> required =
        outerSymbols.isPresent() || !graph.isStraightLine() ? run.graph.requirements() : List.of();
    // The worklist finds nearly everything. The last sweep changes nothing, so it proves the fixed
    // point, and its near misses describe the graph as it ends.
    int before;
    do {
      before = applied.size();
      run.sweep();
    } while (applied.size() > before);
    pass.nearMisses().addAll(run.nearMisses);
    GraphChecks.addMissing(run.graph, required);
    Graph result =
        Subgraphs.rewrite(run.graph, (inner, symbols) -> run(inner, Optional.of(symbols), pass));
    Verifier.verify(result, outerSymbols.orElse(Set.of()));
    return result;
  }

  /** As {@link #run}, but the near misses of the stage's last run stay, ahead of the new ones. */
  public Graph resume(Graph graph, Stage stage, List<? extends Rewrite> rewrites) {
    List<Remark> earlier = misses.getOrDefault(stage, List.of());
    Graph result = run(graph, stage, rewrites);
    misses.merge(stage, earlier, (later, kept) -> Lists.concat(kept, later));
    return result;
  }

  /** Returns, stage by stage, the rewrites in order and then the near misses of its last run. */
  public List<Remark> remarks() {
    return Stream.of(Stage.values())
        .flatMap(
            stage ->
                Stream.concat(
                    Stream.concat(deadCode.stream(), applied.stream())
                        .filter(remark -> remark.stage() == stage),
                    misses.getOrDefault(stage, List.of()).stream()))
        .toList();
  }

  /** Returns the rule of each rewrite that was to be checked, but that no trial input suited. */
  public List<String> uncheckedRules() {
    return List.copyOf(uncheckedRules);
  }

  /** Tells whether a constant was left to be computed in each call, for want of budget. */
  public boolean exceededBudget() {
    return budget != null && budget.isExceeded();
  }

  private final class Run {
    private final Graph graph;
    private final Stage stage;
    private final List<Rewrite> rewrites;
    private final FoldingBudget budget;
    private final Map<Op, List<Rewrite>> byRoot = new HashMap<>();
    private final Map<Node, Integer> generations = new HashMap<>();
    private final Deque<Node> worklist = new ArrayDeque<>();
    private final Set<Node> queued = new HashSet<>();
    private final List<Remark> nearMisses = new ArrayList<>();

    /**
     * How often what replaces a node may itself be replaced. Any endless run passes any limit, and
     * this one lets a rule move an op along a long chain.
     */
    private final int maxGeneration;

    /** Rules that each double the work of the last do end, but not in anyone's lifetime. */
    private final long maxRewrites;

    /** Each rewrite and each node that it adds, beyond the first, counts as one. */
    private long made;

    Run(Graph graph, Stage stage, List<Rewrite> rewrites, FoldingBudget budget) {
      this.budget = budget;
      this.maxRewrites = Limits.REWRITES + (long) Limits.REWRITES_PER_NODE * graph.size();
      this.maxGeneration = 2 * BLAMED + Math.min(graph.size(), 2000);
      this.graph = graph;
      this.stage = stage;
      this.rewrites = rewrites;
    }

    void sweep() {
      nearMisses.clear();
      schedule(graph.nodes());
      while (!worklist.isEmpty() && applied.size() < limit) {
        Node node = worklist.pop();
        queued.remove(node);
        if (graph.contains(node) && !graph.isAlias(node)) {
          node.plainCall().ifPresent(call -> visit(node, call.op()));
        }
      }
    }

    /** Puts nodes first in line, in the given order, unless they are waiting already. */
    private void schedule(List<Node> nodes) {
      for (int i = nodes.size() - 1; i >= 0; i--) {
        if (queued.add(nodes.get(i))) {
          worklist.push(nodes.get(i));
        }
      }
    }

    private void visit(Node root, Op op) {
      Map<String, Remark> byReason = new LinkedHashMap<>();
      for (Rewrite rewrite :
          byRoot.computeIfAbsent(
              op, any -> rewrites.stream().filter(r -> r.startsAt(op)).toList())) {
        for (Iterator<Match> matches = rewrite.propose(graph, root, budget).iterator();
            matches.hasNext(); ) {
          Optional<Rejected> rejected = attempt(rewrite, root, matches.next());
          if (rejected.isEmpty()) {
            return;
          }
          byReason.computeIfAbsent(
              rejected.get().reason(root), any -> nearMiss(rewrite, root, rejected.get()));
        }
      }
      nearMisses.addAll(byReason.values());
    }

    private Optional<Rejected> attempt(Rewrite rewrite, Node root, Match match) {
      if (match instanceof Rejected rejected) {
        return Optional.of(rejected);
      }
      Patch patch = ((Match.Found) match).patch();
      Optional<Rejected> objection = Safety.objection(graph, patch);
      if (objection.isEmpty()) {
        apply(rewrite, root, patch);
      }
      return objection;
    }

    private void apply(Rewrite rewrite, Node root, Patch patch) {
      int generation = generations.getOrDefault(root, 0) + 1;
      if (generation > maxGeneration) {
        throw refusal(
            root,
            "rewriting does not end, because "
                + (lastRules().size() == 1
                    ? "this rule keeps matching its own result"
                    : "these rules keep undoing each other"));
      }
      if (made > maxRewrites) {
        throw refusal(
            root, "the graph has been rewritten more than " + maxRewrites + " times, last by");
      }
      boolean unchecked = checked && !PatchCheck.run(rewrite, graph, patch);
      if (unchecked) {
        uncheckedRules.add(rewrite.name());
      }
      String label = root.label();
      Map<Node, String> older = new HashMap<>();
      patch.replacements().values().stream()
          .filter(graph::contains)
          .forEach(node -> older.put(node, quote(node)));
      Graph.Change change = graph.replace(patch.replacements());
      made += Math.max(1, change.added().size());
      String reason =
          describe(patch, change, older)
              + (unchecked ? " (unchecked: no trial input suits it)" : "");
      applied.add(
          new Remark(
              stage,
              Outcome.APPLIED,
              applied.size() + 1,
              label,
              rewrite.name(),
              rewrite.place(),
              reason,
              Optional.empty(),
              change.origin()));
      change.removed().forEach(generations::remove);
      change.added().forEach(node -> generations.put(node, generation));
      schedule(change.touched());
      queued.removeAll(Set.copyOf(change.added()));
      schedule(change.added());
    }

    /**
     * Describes a change. {@code older} has the former names of results that were there before it.
     */
    private static String describe(Patch patch, Graph.Change change, Map<Node, String> older) {
      List<String> gone =
          change.removed().stream().filter(patch::looksInto).map(Remark::quote).toList();
      List<String> results =
          patch.replacements().values().stream()
              .map(
                  result ->
                      older.containsKey(result)
                          ? "the value " + older.get(result)
                          : result.isConstant() ? "a constant" : Printer.expression(result))
              .toList();
      return list(gone) + (gone.size() == 1 ? " becomes " : " become ") + list(results);
    }

    private static String list(List<String> items) {
      int last = items.size() - 1;
      return last == 0
          ? items.get(0)
          : String.join(", ", items.subList(0, last)) + " and " + items.get(last);
    }

    private Remark nearMiss(Rewrite rewrite, Node root, Rejected rejected) {
      Origin origin =
          Origin.union(
              Stream.concat(rejected.partner().stream(), Stream.of(root))
                  .map(Node::origin)
                  .toList());
      return new Remark(
          stage,
          Outcome.REJECTED,
          0,
          root.label(),
          rewrite.name(),
          rewrite.place(),
          rejected.reason(root),
          rejected.guard(),
          origin);
    }

    private List<String> lastRules() {
      return Lists.from(applied, Math.max(0, applied.size() - BLAMED)).stream()
          .map(remark -> remark.rule() + " (" + remark.place() + ")")
          .distinct()
          .sorted()
          .toList();
    }

    private IngotException refusal(Node root, String cause) {
      return new IngotException(
          root.place() + ": " + cause + ": " + String.join(", ", lastRules()));
    }
  }
}
