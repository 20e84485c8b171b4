package dev.ingot.patterns.pass;

import static dev.ingot.patterns.Remark.quote;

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
        .map(WeightUse::matrix)
        .filter(CompressedMatrix::mayBeHalves)
        .flatMap(matrix -> compress(root, matrix, budget))
        .stream();
  }

  private Optional<Match> compress(Node root, Node matrix, FoldingBudget budget) {
    if (!budget.scan(matrix)) {
      return Optional.of(
          Match.Rejected.alone(
              "it would take too long to check whether " + quote(matrix) + " fits 16 bits"));
    }
    return known
        .computeIfAbsent(matrix, CompressedMatrix::ofHalves)
        .map(weights -> ReadCompressedWeights.read(root, weights))
        .map(replacement -> new Match.Found(Patch.replacing(root, replacement)));
  }
}
