package dev.ingot.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** One call of a model that is recorded on the spot, with its results and its plan. */
record Run(Program program, List<Tensor> results, List<PlanStep> steps) {
  /** Runs a body that returns its one output, without weights. */
  static Run of(Function<ProgramBuilder, Value> body, Tensor... inputs) {
    return of(List.of(inputs), ModelLoader.weights(List.of()), 2, k -> k.output(body.apply(k)));
  }

  static Run of(List<Tensor> inputs, byte[] weights, int threads, Consumer<ProgramBuilder> body) {
    return of(inputs, weights, LoadOptions.defaults().withThreads(threads), body);
  }

  static Run of(
      List<Tensor> inputs, byte[] weights, LoadOptions options, Consumer<ProgramBuilder> body) {
    Map<String, Tensor> named = new LinkedHashMap<>();
    Map<String, ValueType> types = new LinkedHashMap<>();
    List<TensorSpec> specs = new ArrayList<>();
    for (Tensor input : inputs) {
      String name = "x" + specs.size();
      named.put(name, input);
      types.put(name, new ValueType(input.elementType(), Dims.of(input.shape())));
      specs.add(
          new TensorSpec(
              name,
              input.elementType(),
              Arrays.stream(input.shape()).mapToObj(Axis::fixed).toList()));
    }
    Program program = ProgramBuilder.record(types, body);
    try (Model model =
        new ModelLoader(null, weights)
            .load(Model.VERSION, specs, program.outputs().size(), options, body)) {
      Map<String, Tensor> first = model.run(named);
      assertThat(model.run(named)).as("a second run, on a used arena").isEqualTo(first);
      return new Run(program, List.copyOf(first.values()), model.plan(named));
    }
  }

  Tensor result() {
    return results.get(0);
  }

  List<String> kinds() {
    return steps.stream().map(PlanStep::kind).toList();
  }

  PlanStep step(String node, String kind) {
    return steps.stream()
        .filter(step -> step.node().equals(node) && step.kind().equals(kind))
        .findFirst()
        .orElseThrow();
  }
}
