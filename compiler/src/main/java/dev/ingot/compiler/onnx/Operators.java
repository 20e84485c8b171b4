package dev.ingot.compiler.onnx;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The table of all operators, and what follows from it for a whole model. */
final class Operators {
  /** The newest opset whose meanings are known. */
  static final int MAX_OPSET = 26;

  /** The one operator that is not lowered: the importer goes on in the branch that is taken. */
  static final String IF = "If";

  private static final SortedMap<String, Operator> ALL = new TreeMap<>();

  static {
    Stream.of(
            PointwiseOperators.ALL,
            GeneratorOperators.ALL,
            LayoutOperators.ALL,
            SliceOperators.ALL,
            IndexOperators.ALL,
            ReductionOperators.ALL,
            NormalizationOperators.ALL,
            ProductOperators.ALL,
            AttentionOperators.ALL,
            ConvolutionOperators.ALL,
            PoolOperators.ALL,
            ResizeOperators.ALL,
            QuantizedOperators.ALL)
        .flatMap(List::stream)
        .forEach(operator -> ALL.put(operator.name(), operator));
  }

  private Operators() {}

  /** Returns every operator, by name. */
  static List<Operator> all() {
    return List.copyOf(ALL.values());
  }

  /** Returns the operator of a step that {@link #checkSupported} has passed. */
  static Operator of(Step step) {
    return Objects.requireNonNull(ALL.get(step.op()));
  }

  /**
   * Refuses a block that is sure to need a missing operator, and then lists those of its branches
   * too. One that is missing in a branch alone does no harm until that branch is taken.
   */
  static void checkSupported(Block block) {
    if (block.steps().stream().allMatch(step -> missing(step).isEmpty())) {
      return;
    }
    Map<String, List<Step>> users = new LinkedHashMap<>();
    block
        .allSteps()
        .forEach(
            step ->
                missing(step)
                    .ifPresent(
                        op -> users.computeIfAbsent(op, key -> new ArrayList<>()).add(step)));
    StringJoiner list = new StringJoiner(", ");
    users.forEach(
        (op, steps) -> {
          String more = steps.size() == 1 ? "" : " and " + (steps.size() - 1) + " more";
          list.add(op + " (" + steps.get(0).place() + more + ")");
        });
    String count = users.size() == 1 ? "1 operator is" : users.size() + " operators are";
    throw new UnsupportedException(count + " not supported: " + list);
  }

  private static Optional<String> missing(Step step) {
    Operator operator = ALL.get(step.op());
    if (operator == null && !step.op().equals(IF)) {
      return Optional.of(step.op());
    }
    if (step.opset() == 0) {
      throw new IngotException(step.place() + ": the model states no opset for " + step.op());
    }
    return step.opset() > MAX_OPSET || (operator != null && step.opset() < operator.since())
        ? Optional.of(step.op() + " of opset " + step.opset())
        : Optional.empty();
  }

  /** Returns the names of all values whose elements reach a shape or an attribute. */
  static Set<String> valuesNeededAsConstants(Block block) {
    Set<String> needed = new HashSet<>();
    traceBack(block, needed);
    return needed;
  }

  private static void traceBack(Block block, Set<String> needed) {
    for (int at = block.steps().size() - 1; at >= 0; at--) {
      Step step = block.steps().get(at);
      for (Block branch : step.branches().values()) {
        IntStream.range(0, Math.min(step.outputs().size(), branch.outputs().size()))
            .filter(i -> needed.contains(step.outputs().get(i)))
            .forEach(i -> needed.add(branch.outputs().get(i)));
        traceBack(branch, needed);
      }
      Operator operator = ALL.get(step.op());
      boolean resultIsNeeded = step.outputs().stream().anyMatch(needed::contains);
      for (int i = 0; i < step.inputs().size(); i++) {
        boolean isNeeded =
            operator == null
                ? step.op().equals(IF)
                : operator.constantInputs().contains(i)
                    || (resultIsNeeded && !operator.typeInputs().contains(i));
        if (isNeeded && !step.inputs().get(i).isEmpty()) {
          needed.add(step.inputs().get(i));
        }
      }
    }
  }
}
