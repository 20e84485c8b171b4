package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.model.OnnxGraph;
import dev.ingot.compiler.onnx.model.OnnxNode;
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
public final class ModelAnalysis {
  private final OperatorTable operators;
  private final OnnxGraph body;

  /** The names whose elements depend on those of an input, and not just on its shape. */
  private final Set<String> data;

  public ModelAnalysis(OperatorTable operators, OnnxGraph body, List<String> initializers) {
    this.operators = operators;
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

  /** Returns the operator of a node that has been checked to have one. */
  Operator operatorOf(OnnxNode step) {
    return operators.find(step).orElseThrow();
  }

  boolean readsData(OnnxNode step) {
    return (step.branches().isEmpty() ? inputsReadByValue(step) : step.reads().stream())
        .anyMatch(data::contains);
  }

  private Stream<String> inputsReadByValue(OnnxNode step) {
    Set<Integer> byType = operators.find(step).map(Operator::typeInputs).orElse(Set.of());
    return IntStream.range(0, step.inputs().size())
        .filter(i -> !byType.contains(i))
        .mapToObj(step.inputs()::get);
  }

  /** Returns an empty list of what this model needs and Ingot lacks. */
  public UnsupportedFeatures unsupported() {
    return new UnsupportedFeatures(body, data::contains);
  }

  /** Refuses a branch that needs a missing operator, and then lists those of the whole model. */
  public void checkSupported(OnnxGraph branch) {
    if (lacksOperator(branch)) {
      throw new UnsupportedException(missingOperators());
    }
  }

  /**
   * Lists the missing operators, with those of all branches, if the main graph has one. One that is
   * missing in a branch alone does no harm until that branch is imported.
   */
  public void checkOperators(UnsupportedFeatures unsupported) {
    if (lacksOperator(body)) {
      unsupported.add(
          missingOperators(), body.steps().stream().filter(this::holdsMissing).toList());
    }
  }

  private boolean lacksOperator(OnnxGraph block) {
    return block.steps().stream().anyMatch(step -> missing(step).isPresent());
  }

  private boolean holdsMissing(OnnxNode step) {
    return Stream.concat(
            Stream.of(step), step.branches().values().stream().flatMap(OnnxGraph::allSteps))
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
    Optional<Operator> operator = operators.find(step);
    if (operator.isEmpty()) {
      return Optional.of(step.op());
    }
    if (step.opset() == 0) {
      throw new IngotException(step.place() + ": the model states no opset for " + step.op());
    }
    return step.opset() > OperatorTable.MAX_OPSET || step.opset() < operator.get().since()
        ? Optional.of(step.op() + " of opset " + step.opset())
        : Optional.empty();
  }

  /** Returns the names of all values whose elements reach a shape or an attribute. */
  public Set<String> neededAsConstants() {
    Set<String> needed = new HashSet<>();
    traceBack(body, needed);
    return needed;
  }

  private void traceBack(OnnxGraph block, Set<String> needed) {
    for (int at = block.steps().size() - 1; at >= 0; at--) {
      OnnxNode step = block.steps().get(at);
      for (OnnxGraph branch : step.branches().values()) {
        IntStream.range(0, Math.min(step.outputs().size(), branch.outputs().size()))
            .filter(i -> branch.inputs().isEmpty() && needed.contains(step.outputs().get(i)))
            .forEach(i -> needed.add(branch.outputs().get(i)));
        traceBack(branch, needed);
      }
      if (step.outputs().stream().anyMatch(needed::contains)) {
        inputsReadByValue(step).forEach(needed::add);
      }
      operators.find(step).map(Operator::constantInputs).orElse(Set.of()).stream()
          .filter(i -> i < step.inputs().size())
          .forEach(i -> needed.add(step.inputs().get(i)));
      needed.remove("");
    }
  }
}
