package dev.ingot.patterns.pass;

import dev.ingot.ir.blocks.Blocks;
import dev.ingot.ir.compressed.CompressedMatrix;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Op;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Gives a linear layer the table of an earlier gather as its weights, if the two are equal. A
 * language model often has one matrix for both, which its exporter or a folded transposition has
 * copied.
 */
public final class TieEmbeddings implements Rewrite {
  /** Unequal weights nearly always differ within so many elements. */
  private static final int PROBE = 16;

  /** More tables are those of a recommender, and comparing with each would take long. */
  private static final int MAX_TABLES = 16;

  private final Set<Node> tables = new LinkedHashSet<>();

  @Override
  public String name() {
    return "tie-embeddings";
  }

  @Override
  public boolean startsAt(Op op) {
    return op == Indexing.GATHER || op == Matmul.LINEAR || op == Compression.COMPRESSED_LINEAR;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    Node weights = root.operand(root.is(Indexing.GATHER) ? 0 : 1);
    if (!weights.isConstant() || !CompressedMatrix.isWorthwhile(weights)) {
      return Stream.empty();
    }
    tables.removeIf(table -> !graph.contains(table));
    if (root.is(Indexing.GATHER)) {
      if (tables.size() < MAX_TABLES) {
        tables.add(weights);
      }
      return Stream.empty();
    }
    return tables.stream()
        .filter(table -> !tables.contains(weights) && equal(table, weights))
        .findFirst()
        .<Match>map(table -> new Match.Found(Patch.replacing(root, reading(root, table))))
        .stream();
  }

  private static Node reading(Node layer, Node weights) {
    List<Node> operands = new ArrayList<>(layer.operands());
    operands.set(1, weights);
    return layer.withOperands(operands);
  }

  private static boolean equal(Node first, Node second) {
    if (!first.type().equals(second.type())) {
      return false;
    }
    Blocks a = first.blocks();
    Blocks b = second.blocks();
    boolean equal = a.range(0, PROBE).equals(b.range(0, PROBE));
    for (long start = 0; equal && start < a.count(); start += a.blockLength()) {
      int length = (int) Math.min(a.blockLength(), a.count() - start);
      equal = a.range(start, length).equals(b.range(start, length));
    }
    return equal;
  }
}
