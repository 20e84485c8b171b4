package dev.ingot.patterns.pass;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Trait;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Computes once what a graph computes twice. It remembers the nodes that it has been shown. */
public final class MergeCommonCode implements Rewrite {
  /** Operands are nodes, or the values of small constants. */
  private record Key(Definition definition, Collection<Object> operands, Site site) {}

  private final Map<Key, Node> seen = new HashMap<>();

  @Override
  public String name() {
    return "merge-common-code";
  }

  @Override
  public boolean startsAt(Op op) {
    // Two equal pushes are two updates.
    return op != Movement.IDENTITY && op != Indexing.EMBEDDING_BAG_PUSH;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    Key key = key(root);
    Node twin = seen.get(key);
    if (twin == null || twin == root || !graph.contains(twin) || !key(twin).equals(key)) {
      seen.put(key, root);
      return Stream.empty();
    }
    boolean twinIsFirst = graph.lateOperand(Map.of(root, twin)).isEmpty();
    Node first = twinIsFirst ? twin : root;
    seen.put(key, first);
    return Stream.of(
        new Match.Found(
            new Patch(Map.of(twinIsFirst ? root : twin, first), List.of(), List.of(first))));
  }

  private static Key key(Node node) {
    List<Object> operands = node.operands().stream().map(MergeCommonCode::identity).toList();
    boolean commutes = node.plainCall().orElseThrow().op().has(Trait.COMMUTATIVE);
    return new Key(node.definition(), commutes ? Set.copyOf(operands) : operands, node.site());
  }

  private static Object identity(Node operand) {
    boolean small =
        operand.isConstant()
            && operand.type().elementCount().value() <= Initializer.MAX_INLINE_ELEMENTS;
    return small ? operand.load() : operand;
  }
}
