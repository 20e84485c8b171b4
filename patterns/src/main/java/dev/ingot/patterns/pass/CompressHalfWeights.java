package dev.ingot.patterns.pass;

import dev.ingot.ir.compressed.CompressedMatrix;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Op;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Stores the weights of a linear layer or a gather in 16 bits, if that changes none of them. It
 * goes by their values, so it also finds a 16-bit checkpoint that was exported as {@code f32}.
 */
public final class CompressHalfWeights implements Rewrite {
  /** Each constant is read once, and its readers share one result. */
  private final Map<Node, Optional<CompressedMatrix>> known = new HashMap<>();

  @Override
  public String name() {
    return "compress-half-weights";
  }

  @Override
  public boolean startsAt(Op op) {
    return op == Matmul.LINEAR || op == Indexing.GATHER;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    return WeightUse.by(root)
        .filter(use -> use.transpositions().isEmpty() && ReadCompressedWeights.readsRows(root, use))
        .flatMap(use -> known.computeIfAbsent(use.matrix(), matrix -> halves(matrix, budget)))
        .map(weights -> ReadCompressedWeights.read(root, weights))
        .<Match>map(replacement -> new Match.Found(Patch.replacing(root, replacement)))
        .stream();
  }

  private static Optional<CompressedMatrix> halves(Node matrix, FoldingBudget budget) {
    return matrix.isConstant() && budget.scan(matrix)
        ? CompressedMatrix.ofHalves(matrix)
        : Optional.empty();
  }
}
