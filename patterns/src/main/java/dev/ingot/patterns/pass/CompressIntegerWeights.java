package dev.ingot.patterns.pass;

import dev.ingot.ir.compressed.CompressedMatrix;
import dev.ingot.ir.compressed.ConstantRows;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Restates a dequantised constant matrix as compressed weights, which folding would make four times
 * as large. Weights that meet quantised activations are left to the integer kernels.
 */
public final class CompressIntegerWeights implements Rewrite {
  private static final OpCall TRANSPOSE = OpCall.transpose(List.of(1, 0));

  @Override
  public String name() {
    return "compress-integer-weights";
  }

  @Override
  public boolean startsAt(Op op) {
    return op == Conversion.DEQUANTIZE;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    if (!root.operands().stream().allMatch(Node::isConstant)
        || root.operand(0).type().element().bytes() != 1
        || !CompressedMatrix.isWorthwhile(root)
        || FoldConstants.feedsIntegerKernel(graph, root)) {
      return Stream.empty();
    }
    return WeightUse.commonRowAxis(graph, root).map(axis -> compress(root, axis)).stream();
  }

  private static Match compress(Node root, int rowAxis) {
    long rows = root.type().size(rowAxis).value();
    int channels = (int) root.type().size(1 - rowAxis).value();
    if (channels % CompressedFormat.UNIT != 0) {
      return Match.Rejected.alone("a row of " + channels + " weights fills no whole words");
    }
    for (Node parameter : List.of(root.operand(1), root.operand(2))) {
      if (!Dim.toRank(parameter.type().shape(), 2).get(1 - rowAxis).is(1)) {
        return Match.Rejected.alone("its scale or its zero point varies within a row of weights");
      }
    }
    Node levels = rowAxis == 0 ? root.operand(0) : Node.call(TRANSPOSE, root.operand(0));
    Optional<ConstantRows> readable = ConstantRows.of(levels, rows);
    if (readable.isEmpty()) {
      return Match.Rejected.alone("its levels take too many steps to compute");
    }
    Node weights =
        CompressedMatrix.ofLevels(
                readable.get(),
                ConstantRows.of(root.operand(1), rows).orElseThrow(),
                ConstantRows.of(root.operand(2), rows).orElseThrow(),
                channels,
                channels)
            .decompressed();
    return new Match.Found(
        Patch.replacing(root, rowAxis == 0 ? weights : Node.call(TRANSPOSE, weights)));
  }
}
