package dev.ingot.patterns.pass;

import dev.ingot.ir.compressed.CompressedMatrix;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Has a matmul or a gather read compressed weights as they are, so that the whole matrix is never
 * decompressed.
 */
public final class ReadCompressedWeights implements Rewrite {
  @Override
  public String name() {
    return "read-compressed-weights";
  }

  @Override
  public boolean startsAt(Op op) {
    return op == Matmul.LINEAR || op == Matmul.MATMUL || op == Indexing.GATHER;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    Optional<WeightUse> use = WeightUse.by(root);
    Optional<CompressedMatrix> matrix = use.flatMap(any -> CompressedMatrix.behind(any.matrix()));
    if (matrix.isEmpty()) {
      return Stream.empty();
    }
    if (!readsRows(root, use.get())) {
      return Stream.of(Match.Rejected.alone("it reads across the rows that are compressed"));
    }
    Node words = matrix.get().words();
    List<Node> kept =
        Lists.concat(
            use.get().transpositions(),
            Walk.ancestry(List.of(use.get().matrix()), node -> node == words));
    return Stream.of(
        new Match.Found(new Patch(Map.of(root, read(root, matrix.get())), List.of(), kept)));
  }

  /** Returns what {@code reader} computes, from the rows of {@code weights}. */
  static Node read(Node reader, CompressedMatrix weights) {
    return reader.is(Indexing.GATHER)
        ? weights.gathered(reader.operand(1))
        : weights.linear(reader.operand(0), Lists.from(reader.operands(), 2), false);
  }

  /** Tells whether a reader of a {@code decompress} will take its words instead. */
  static boolean awaits(Graph graph, Node decompress) {
    return Stream.concat(
            Stream.of(decompress),
            graph.users(decompress).stream().filter(user -> user.is(Movement.SLICE)))
        .filter(matrix -> CompressedMatrix.behind(matrix).isPresent())
        .anyMatch(
            matrix ->
                WeightUse.readers(graph, matrix).stream()
                    .anyMatch(
                        reader ->
                            WeightUse.by(reader)
                                .filter(use -> use.matrix() == matrix && readsRows(reader, use))
                                .isPresent()));
  }

  static boolean readsRows(Node reader, WeightUse use) {
    return use.rowAxis() == 0
        && !(reader.is(Indexing.GATHER)
            && reader.plainCall().orElseThrow().get(Attributes.AXIS) != 0);
  }
}
