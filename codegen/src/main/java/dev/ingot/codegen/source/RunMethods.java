package dev.ingot.codegen.source;

import static dev.ingot.codegen.source.JavaText.javadoc;
import static javax.lang.model.element.Modifier.PUBLIC;

import com.palantir.javapoet.ClassName;
import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.ParameterSpec;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeSpec;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.runtime.Call;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Writes the typed forms of {@code run}: into new tensors, into the caller's, and asynchronous. */
final class RunMethods {
  private final List<Node> inputs;
  private final List<Node> outputs;
  private final ClassName record;
  private final List<String> components;

  /** Unless the graph has exactly one output, they travel in a record of the given name. */
  RunMethods(Graph graph, ClassName record) {
    this.inputs = graph.inputs();
    this.outputs = graph.outputs();
    this.record = record;
    this.components = components(outputs);
  }

  private static List<String> components(List<Node> outputs) {
    Identifiers identifiers = new Identifiers();
    return outputs.stream().map(output -> identifiers.fresh(output.name())).toList();
  }

  void addTo(TypeSpec.Builder type) {
    if (outputs.size() != 1) {
      type.addType(outputsRecord(record, outputs));
    }
    type.addMethod(intoNewTensors()).addMethod(intoGivenTensors()).addMethod(asynchronous());
  }

  static TypeSpec outputsRecord(ClassName record, List<Node> outputs) {
    List<String> components = components(outputs);
    MethodSpec.Builder constructor = MethodSpec.constructorBuilder();
    TypeSpec.Builder results =
        TypeSpec.recordBuilder(record)
            .addModifiers(PUBLIC)
            .addJavadoc("The results of one call.\n\n");
    for (int i = 0; i < outputs.size(); i++) {
      constructor.addParameter(Tensor.class, components.get(i));
      results.addJavadoc("@param $L $L\n", components.get(i), describe(outputs.get(i)));
    }
    return results.recordConstructor(constructor.build()).build();
  }

  private MethodSpec intoNewTensors() {
    MethodSpec.Builder run = begin("Runs the model.", new Identifiers());
    run.addStatement("call.run()");
    if (outputs.size() == 1) {
      run.returns(Tensor.class)
          .addJavadoc("@return $L\n", describe(outputs.get(0)))
          .addStatement("return call.result(0)");
    } else {
      CodeBlock results =
          IntStream.range(0, outputs.size())
              .mapToObj(i -> CodeBlock.of("call.result($L)", i))
              .collect(CodeBlock.joining(",$W"));
      run.returns(record).addStatement("return new $T($L)", record, results);
    }
    return run.endControlFlow().build();
  }

  private MethodSpec intoGivenTensors() {
    Identifiers identifiers = new Identifiers();
    MethodSpec.Builder run =
        begin(
            "Runs the model, and overwrites its last argument with the results. For shapes that\n"
                + "the model has met, this allocates nothing.",
            identifiers);
    if (outputs.size() == 1) {
      String name = identifiers.fresh(outputs.get(0).name());
      run.addParameter(Tensor.class, name)
          .addJavadoc("@param $L takes $L\n", name, describe(outputs.get(0)))
          .addStatement("call.output(0, $L)", name);
    } else {
      String name = identifiers.fresh("outputs");
      run.addParameter(record, name).addJavadoc("@param $L a tensor for each result\n", name);
      for (int i = 0; i < outputs.size(); i++) {
        run.addStatement("call.output($L, $L.$L())", i, name, components.get(i));
      }
    }
    return run.addStatement("call.runInto()").endControlFlow().build();
  }

  private MethodSpec asynchronous() {
    MethodSpec.Builder run =
        declare(
            "runAsync",
            "Starts a call and returns at once. The inputs must stay unchanged until it completes.",
            inputs,
            new Identifiers());
    CodeBlock arguments =
        run.build().parameters().stream()
            .map(input -> CodeBlock.of("$N", input))
            .collect(CodeBlock.joining(",$W"));
    ClassName result = outputs.size() == 1 ? ClassName.get(Tensor.class) : record;
    CodeBlock kept = inputs.isEmpty() ? arguments : CodeBlock.of(",$W$L", arguments);
    return run.returns(ParameterizedTypeName.get(ClassName.get(CompletableFuture.class), result))
        .addStatement("return later(() -> run($L)$L)", arguments, kept)
        .build();
  }

  /** Starts a {@code run} method, and leaves its call open. */
  private MethodSpec.Builder begin(String summary, Identifiers identifiers) {
    MethodSpec.Builder run = declare("run", summary, inputs, identifiers);
    List<ParameterSpec> parameters = run.build().parameters();
    run.beginControlFlow("try ($T call = begin())", Call.class);
    for (int i = 0; i < parameters.size(); i++) {
      run.addStatement("call.input($L, $N)", i, parameters.get(i));
    }
    return run;
  }

  /** Declares a method with a documented parameter for each input. */
  static MethodSpec.Builder declare(
      String method, String summary, List<Node> inputs, Identifiers identifiers) {
    MethodSpec.Builder run =
        MethodSpec.methodBuilder(method).addModifiers(PUBLIC).addJavadoc(summary + "\n\n");
    for (Node input : inputs) {
      String name = identifiers.fresh(input.name());
      run.addParameter(Tensor.class, name).addJavadoc("@param $L $L\n", name, describe(input));
    }
    return run;
  }

  static String describe(Node node) {
    return "<code>" + javadoc(node.name() + ": " + node.type()) + "</code>";
  }
}
