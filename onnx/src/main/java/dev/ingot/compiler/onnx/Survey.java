package dev.ingot.compiler.onnx;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What can be told of a whole model from its operators, before any type is known. */
final class Survey {
  private final Block body;

  /** The names whose elements depend on those of an input, and not just on its shape. */
  private final Set<String> data;

  Survey(Block body, List<String> initializers) {
    this.body = body;
    this.data = new HashSet<>(body.inputs());
    initializers.forEach(data::remove);
    body.allSteps()
        .filter(this::readsData)
        .forEachOrdered(
            step -> {
              step.outputs().stream().filter(name -> !name.isEmpty()).forEach(data::add);
              step.branches().values().forEach(branch -> data.addAll(branch.inputs()));
            });
  }

  boolean readsData(OnnxNode step) {
    return (step.branches().isEmpty() ? inputsReadByValue(step) : step.reads().stream())
        .anyMatch(data::contains);
  }

  private static Stream<String> inputsReadByValue(OnnxNode step) {
    Set<Integer> byType = Operators.find(step).map(Operator::typeInputs).orElse(Set.of());
    return IntStream.range(0, step.inputs().size())
        .filter(i -> !byType.contains(i))
        .mapToObj(step.inputs()::get);
  }

  /** Returns an empty refusal of this model. */
  Refusal refusal() {
    return new Refusal(body, data::contains);
  }

  /** Refuses a branch that needs a missing operator, and then lists those of the whole model. */
  void checkSupported(Block branch) {
    if (lacksOperator(branch)) {
      throw new UnsupportedException(missingOperators());
    }
  }

  /**
   * Lists the missing operators, with those of all branches, if the main graph has one. One that is
   * missing in a branch alone does no harm until that branch is imported.
   */
  void checkOperators(Refusal refusal) {
    if (lacksOperator(body)) {
      refusal.add(missingOperators(), body.steps().stream().filter(this::holdsMissing).toList());
    }
  }

  private boolean lacksOperator(Block block) {
    return block.steps().stream().anyMatch(step -> missing(step).isPresent());
  }

  private boolean holdsMissing(OnnxNode step) {
    return Stream.concat(
            Stream.of(step), step.branches().values().stream().flatMap(Block::allSteps))
        .anyMatch(inner -> missing(inner).isPresent());
  }

  private String missingOperators() {
    Map<String, List<OnnxNode>> users = new LinkedHashMap<>();
    for (OnnxNode step : body.allSteps().toList()) {
      missing(step).ifPresent(op -> users.computeIfAbsent(op, key -> new ArrayList<>()).add(step));
    }
    return MissingOperators.describe(users);
  }

  private Optional<String> missing(OnnxNode step) {
    Optional<Operator> operator = Operators.find(step);
    if (operator.isEmpty()) {
      return Optional.of(step.op());
    }
    if (step.opset() == 0) {
      throw new IngotException(step.place() + ": the model states no opset for " + step.op());
    }
    return step.opset() > Operators.MAX_OPSET || step.opset() < operator.get().since()
        ? Optional.of(step.op() + " of opset " + step.opset())
        : Optional.empty();
  }

  /** Returns the names of all values whose elements reach a shape or an attribute. */
  Set<String> neededAsConstants() {
    Set<String> needed = new HashSet<>();
    traceBack(body, needed);
    return needed;
  }

  private static void traceBack(Block block, Set<String> needed) {
    for (int at = block.steps().size() - 1; at >= 0; at--) {
      OnnxNode step = block.steps().get(at);
      for (Block branch : step.branches().values()) {
        IntStream.range(0, Math.min(step.outputs().size(), branch.outputs().size()))
            .filter(i -> branch.inputs().isEmpty() && needed.contains(step.outputs().get(i)))
            .forEach(i -> needed.add(branch.outputs().get(i)));
        traceBack(branch, needed);
      }
      if (step.outputs().stream().anyMatch(needed::contains)) {
        inputsReadByValue(step).forEach(needed::add);
      }
      Operators.find(step).map(Operator::constantInputs).orElse(Set.of()).stream()
          .filter(i -> i < step.inputs().size())
          .forEach(i -> needed.add(step.inputs().get(i)));
      needed.remove("");
    }
  }
}
