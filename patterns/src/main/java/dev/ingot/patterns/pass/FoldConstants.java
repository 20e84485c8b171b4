package dev.ingot.patterns.pass;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.type.Dim;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Computes at compile time what depends on frozen parameters alone, within a budget. */
public final class FoldConstants implements Rewrite {
  /** A constant of up to this many elements is always worth storing. */
  private static final long SMALL = 1 << 16;

  private final boolean sparesIntegerWeights;
  private final boolean defers;

  /**
   * Creates the pass for a stage. While simplifying, it spares quantised weights whose kernel has a
   * quantised input too, since rules may yet make that an integer kernel.
   *
   * @param defers whether large results are computed only as they are read, where their op allows
   *     it, so that they take no memory
   */
  public FoldConstants(Stage stage, boolean defers) {
    this.defers = defers;
    this.sparesIntegerWeights = stage == Stage.SIMPLIFIED;
  }

  @Override
  public String name() {
    return "fold-constants";
  }

  @Override
  public boolean startsAt(Op op) {
    return op != Placement.SYNC && op != Movement.IDENTITY;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    OpCall call = root.plainCall().orElseThrow();
    if (!root.operands().stream().allMatch(Node::isConstant)
        || !call.attributes().values().stream()
            .flatMap(AttributeValue::sizes)
            .allMatch(Dim::isConstant)) {
      return Stream.empty();
    }
    if (sparesIntegerWeights && root.is(Conversion.DEQUANTIZE) && feedsIntegerKernel(graph, root)) {
      return Stream.empty();
    }
    if (root.is(Compression.DECOMPRESS) && ReadCompressedWeights.awaits(graph, root)) {
      return Stream.empty();
    }
    long elements = root.type().elementCount().value();
    long given = root.operands().stream().mapToLong(x -> x.type().elementCount().value()).sum();
    if (elements > SMALL && elements > 2 * given) {
      return Stream.of(
          Match.Rejected.alone("as a constant it would be far larger than its operands"));
    }
    Optional<Initializer.Folded> deferred =
        defers
                && root.type().element() != ElementType.STRING
                && given > SMALL
                && elements > Initializer.MAX_INLINE_ELEMENTS
            ? Initializer.Folded.of(call, root.operands())
            : Optional.empty();
    // What takes no memory and takes the place of its operands leaves the model as large as it was.
    Optional<String> excess =
        deferred.isPresent() && consumesLargeOperands(graph, root)
            ? Optional.empty()
            : budget.keep(root);
    if (excess.isPresent()) {
      return Stream.of(Match.Rejected.alone(excess.get()));
    }
    if (deferred.isPresent()) {
      Node result = Node.parameter(root.type(), deferred.get(), false);
      return Stream.of(new Match.Found(Patch.replacing(root, result)));
    }
    List<Tensor> operands = root.operands().stream().map(Node::load).toList();
    try {
      return Stream.of(
          new Match.Found(Patch.replacing(root, Node.constant(call.evaluate(operands)))));
    } catch (IngotException e) {
      throw new IngotException(root.place() + ": " + e.getMessage(), e);
    }
  }

  private static boolean consumesLargeOperands(Graph graph, Node root) {
    return root.operands().stream()
        .filter(operand -> operand.type().elementCount().value() > SMALL)
        .allMatch(operand -> graph.uses(operand).size() == 1 && !graph.isOutput(operand));
  }

  static boolean feedsIntegerKernel(Graph graph, Node weights) {
    return graph.users(weights).stream()
        .flatMap(user -> user.is(Movement.TRANSPOSE) ? graph.users(user).stream() : Stream.of(user))
        .filter(
            user -> user.is(Convolution.CONV) || user.is(Matmul.LINEAR) || user.is(Matmul.MATMUL))
        .map(kernel -> kernel.operand(0))
        .map(input -> input.is(Assembly.PAD) ? input.operand(0) : input)
        .anyMatch(input -> input != weights && input.is(Conversion.DEQUANTIZE));
  }
}
