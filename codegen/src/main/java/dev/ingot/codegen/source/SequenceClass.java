package dev.ingot.codegen.source;

import static dev.ingot.codegen.source.JavaText.javadoc;
import static javax.lang.model.element.Modifier.FINAL;
import static javax.lang.model.element.Modifier.PRIVATE;
import static javax.lang.model.element.Modifier.PROTECTED;
import static javax.lang.model.element.Modifier.PUBLIC;
import static javax.lang.model.element.Modifier.STATIC;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeSpec;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.IfElse;
import dev.ingot.ir.graph.Node;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.SequenceState;
import dev.ingot.runtime.StateSpec;
import dev.ingot.tensor.Tensor;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Writes a model's states, and the typed handle of one sequence, whose calls leave them out. */
final class SequenceClass {
  private final Graph graph;
  private final List<StateSpec> states;
  private final List<Node> inputs;
  private final List<Node> outputs;
  private final ClassName self;
  private final ClassName record;

  /** Unless a call has exactly one output, they travel in a record of the given name. */
  SequenceClass(Graph graph, List<StateSpec> states, ClassName self, ClassName record) {
    this.graph = graph;
    this.states = states;
    this.inputs = without(graph.inputs(), StateSpec::input);
    this.outputs = without(graph.outputs(), StateSpec::output);
    this.self = self;
    this.record = record;
  }

  /** Adds the handle only if its calls have at most {@code maxTyped} inputs and outputs. */
  void addTo(TypeSpec.Builder model, int maxTyped) {
    model.addMethod(statesMethod());
    branchResultsMethod().ifPresent(model::addMethod);
    if (inputs.size() > maxTyped || outputs.size() > maxTyped) {
      return;
    }
    model.addMethod(
        MethodSpec.methodBuilder("newSequence")
            .addAnnotation(Override.class)
            .addModifiers(PUBLIC)
            .returns(self)
            .addStatement("return new $T(this)", self)
            .build());
    if (outputs.size() != 1) {
      model.addType(RunMethods.outputsRecord(record, outputs));
    }
    model.addType(
        TypeSpec.classBuilder(self)
            .addJavadoc(
                "One sequence of calls, which keeps <code>$L</code>$L between them.\n",
                javadoc(states.get(0).input()),
                states.size() > 1 ? " and the other states" : "")
            .addModifiers(PUBLIC, STATIC, FINAL)
            .superclass(SequenceState.class)
            .addMethod(
                MethodSpec.constructorBuilder()
                    .addModifiers(PRIVATE)
                    .addParameter(Model.class, "model")
                    .addStatement("super(model)")
                    .build())
            .addMethod(run())
            .build());
  }

  private List<Node> without(List<Node> nodes, Function<StateSpec, String> name) {
    List<String> names = states.stream().map(name).toList();
    return nodes.stream().filter(node -> !names.contains(node.name())).toList();
  }

  private MethodSpec statesMethod() {
    CodeBlock all =
        states.stream()
            .map(
                state ->
                    CodeBlock.of(
                        "new $T($L, $L, $T.$L, $L$L)",
                        StateSpec.class,
                        JavaText.string(state.input()),
                        JavaText.string(state.output()),
                        StateSpec.Update.class,
                        state.update(),
                        state.axis(),
                        state.widened() ? ", /* widened= */ true" : ""))
            .collect(CodeBlock.joining(",\n"));
    return MethodSpec.methodBuilder("states")
        .addAnnotation(Override.class)
        .addModifiers(PUBLIC)
        .returns(ParameterizedTypeName.get(List.class, StateSpec.class))
        .addStatement("return $T.of($L)", List.class, all)
        .build();
  }

  /**
   * Lets a merged decoder compute only its last logits. All its outputs are results of one {@code
   * if}, so nothing else reads what a branch gives, or its sizes.
   */
  private Optional<MethodSpec> branchResultsMethod() {
    List<Node> results = graph.outputs().stream().map(StatePairs::origin).toList();
    if (!results.stream().allMatch(result -> result.definition() instanceof Definition.Result)
        || results.stream().distinct().count() < results.size()
        || results.stream().map(result -> result.operand(0)).distinct().count() > 1
        || !(results.get(0).operand(0).definition() instanceof IfElse choice)
        || !choice.subgraphs().stream().allMatch(Graph::isStraightLine)) {
      return Optional.empty();
    }
    CodeBlock.Builder cases = CodeBlock.builder().beginControlFlow("switch (output)");
    for (Node output : outputs) {
      int index = ((Definition.Result) StatePairs.origin(output).definition()).index();
      CodeBlock names =
          choice.subgraphs().stream()
              .filter(branch -> givesOnlyAs(branch, index))
              .map(branch -> JavaText.string(branch.outputs().get(index).name()))
              .collect(CodeBlock.joining(", "));
      cases.addStatement(
          "case $L: return $T.of($L)", JavaText.string(output.name()), List.class, names);
    }
    return Optional.of(
        MethodSpec.methodBuilder("branchResults")
            .addAnnotation(Override.class)
            .addModifiers(PROTECTED)
            .addParameter(String.class, "output")
            .returns(ParameterizedTypeName.get(List.class, String.class))
            .addCode(
                cases.addStatement("default: return $T.of()", List.class).endControlFlow().build())
            .build());
  }

  private static boolean givesOnlyAs(Graph branch, int index) {
    Node result = branch.outputs().get(index);
    return !branch.inputs().contains(result)
        && Collections.frequency(branch.outputs(), result) == 1;
  }

  private MethodSpec run() {
    Identifiers identifiers = new Identifiers();
    MethodSpec.Builder run =
        RunMethods.declare("run", "Runs the model, and advances the state.", inputs, identifiers);
    CodeBlock arguments =
        run.build().parameters().stream()
            .map(input -> CodeBlock.of("$N", input))
            .collect(CodeBlock.joining(",$W"));
    if (outputs.size() == 1) {
      return run.returns(Tensor.class)
          .addJavadoc("@return $L\n", RunMethods.describe(outputs.get(0)))
          .addStatement("return runInOrder($L)[0]", arguments)
          .build();
    }
    String results = identifiers.fresh("results");
    return run.returns(record)
        .addStatement("$T[] $L = runInOrder($L)", Tensor.class, results, arguments)
        .addStatement(
            "return new $T($L)",
            record,
            IntStream.range(0, outputs.size())
                .mapToObj(i -> CodeBlock.of("$L[$L]", results, i))
                .collect(CodeBlock.joining(",$W")))
        .build();
  }
}
