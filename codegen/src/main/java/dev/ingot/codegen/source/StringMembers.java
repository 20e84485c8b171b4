package dev.ingot.codegen.source;

import static javax.lang.model.element.Modifier.FINAL;
import static javax.lang.model.element.Modifier.PROTECTED;
import static javax.lang.model.element.Modifier.PUBLIC;
import static javax.lang.model.element.Modifier.STATIC;

import com.palantir.javapoet.CodeBlock;
import com.palantir.javapoet.FieldSpec;
import com.palantir.javapoet.MethodSpec;
import com.palantir.javapoet.ParameterizedTypeName;
import com.palantir.javapoet.TypeSpec;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Categorical;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Placement;
import dev.ingot.runtime.PackedStrings;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Writes the lists in a model's class: the classes of its outputs, and its string constants. */
final class StringMembers {
  /**
   * A longer list is packed, since the code of a method and the constants of a class are limited.
   */
  private static final int MAX_LISTED = 100;

  private static final int PIECE_LENGTH = 10_000;

  private StringMembers() {}

  static void addStrings(TypeSpec.Builder type, List<String> strings) {
    if (strings.size() > 1) {
      type.addMethod(
          MethodSpec.methodBuilder("strings")
              .addAnnotation(Override.class)
              .addModifiers(PROTECTED)
              .returns(ParameterizedTypeName.get(List.class, String.class))
              .addStatement("return $L", list(strings))
              .build());
    }
  }

  /** The list is {@code CLASSES}, or numbered by its output if several outputs have classes. */
  static void addClasses(TypeSpec.Builder type, List<Node> outputs) {
    List<Node> named = outputs.stream().filter(output -> classes(output).isPresent()).toList();
    for (Node output : named) {
      Tensor classes = classes(output).orElseThrow();
      boolean text = classes.elementType() == ElementType.STRING;
      String name = named.size() == 1 ? "CLASSES" : "CLASSES_" + outputs.indexOf(output);
      type.addField(
          FieldSpec.builder(
                  ParameterizedTypeName.get(List.class, text ? String.class : Long.class),
                  name,
                  PUBLIC,
                  STATIC,
                  FINAL)
              .addJavadoc(
                  "The class of each column of <code>$L</code>.\n", JavaText.javadoc(output.name()))
              .initializer(
                  text ? list(List.of(classes.toStringArray())) : integers(classes.toLongArray()))
              .build());
    }
  }

  private static Optional<Tensor> classes(Node output) {
    Node node = withoutCopies(output);
    return node.is(Categorical.NAME_CLASSES)
        ? Optional.of(withoutCopies(node.operand(1))).filter(Node::isConstant).map(Node::load)
        : Optional.empty();
  }

  private static Node withoutCopies(Node value) {
    Node node = value;
    while (node.is(Movement.IDENTITY) || node.is(Placement.SYNC)) {
      node = node.operand(0);
    }
    return node;
  }

  private static CodeBlock integers(long[] values) {
    if (values.length > MAX_LISTED) {
      return CodeBlock.of(
          "$L.stream().map($T::valueOf).toList()",
          list(Arrays.stream(values).mapToObj(Long::toString).toList()),
          Long.class);
    }
    return CodeBlock.of(
        "$T.of($L)",
        List.class,
        Arrays.stream(values)
            .mapToObj(value -> CodeBlock.of("$LL", value))
            .collect(CodeBlock.joining(",$W")));
  }

  private static CodeBlock list(List<String> strings) {
    if (strings.size() <= MAX_LISTED
        && strings.stream().allMatch(text -> text.length() <= PIECE_LENGTH)) {
      return CodeBlock.of("$T.of($L)", List.class, literals(strings));
    }
    return CodeBlock.of(
        "$T.unpack($L)", PackedStrings.class, literals(PackedStrings.pack(strings, PIECE_LENGTH)));
  }

  private static CodeBlock literals(List<String> strings) {
    return strings.stream().map(JavaText::string).collect(CodeBlock.joining(",$W"));
  }
}
