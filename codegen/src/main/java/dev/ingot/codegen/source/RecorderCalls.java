package dev.ingot.codegen.source;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Categorical;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.type.Dim;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Prints one computed node as calls on the runtime's recorder, which generated code calls {@code
 * k}. A kernel is printed from its ops' signatures and attributes alone, so a new op needs no line
 * here.
 */
final class RecorderCalls {
  /** One method could not fetch many more operands than this. */
  private static final int MAX_LISTED_OPERANDS = 250;

  private final Node node;
  private final JavaSizes sizes;

  private RecorderCalls(Node node, JavaSizes sizes) {
    this.node = node;
    this.sizes = sizes;
  }

  /** Returns an expression for the value of {@code node}, given those of its operands. */
  static CodeBlock print(Node node, List<CodeBlock> operands, JavaSizes sizes) {
    RecorderCalls calls = new RecorderCalls(node, sizes);
    return node.plainCall()
        .flatMap(call -> calls.view(call, operands))
        .map(view -> CodeBlock.of("k.view($L, $L)", JavaText.string(node.name()), view))
        .orElseGet(() -> calls.kernel(operands));
  }

  /** Returns how many of a node's first operands are queued beforehand, instead of listed. */
  static int queued(Node node) {
    int arity = node.computation().orElseThrow().arity();
    return arity > MAX_LISTED_OPERANDS ? arity : 0;
  }

  /** Counts the calls, the attributes and the sizes in a node's expression. */
  static int count(Node node) {
    Computation computation = node.computation().orElseThrow();
    return node.type().rank()
        + computation.calls().mapToInt(call -> 1 + 2 * call.attributes().size()).sum();
  }

  private CodeBlock kernel(List<CodeBlock> operands) {
    CodeBlock calls = node.computation().orElseThrow().apply(operands, this::head, this::postOp);
    CodeBlock label =
        node.label().equals(node.name())
            ? CodeBlock.of("")
            : method("labelled", JavaText.string(node.label()));
    CodeBlock as =
        method(
            "as",
            JavaText.string(node.name()),
            JavaText.constant(node.type().element()),
            sizes(node.type().shape()));
    return CodeBlock.of("$L\n$L$L", calls, label, as);
  }

  private CodeBlock head(OpCall call, List<CodeBlock> operands) {
    Optional<CodeBlock> view = view(call, operands);
    if (view.isPresent()) {
      // Post-ops need a kernel to follow.
      return CodeBlock.of("k$L", method("call", constant(Movement.IDENTITY), view.get()));
    }
    CodeBlock arguments =
        queued(node) > 0
            ? CodeBlock.of("k.queued()")
            : CodeBlock.join(call.permuted(operands, RecorderCalls::transposed), ", ");
    return CodeBlock.of("k$L$L", method("call", constant(call.op()), arguments), attributes(call));
  }

  private CodeBlock postOp(PostOp postOp, List<CodeBlock> arguments) {
    List<CodeBlock> others = new ArrayList<>(arguments);
    CodeBlock running = others.remove(postOp.position());
    CodeBlock step =
        method(
            postOp.reversed() ? "thenReversed" : "then",
            constant(postOp.op()),
            CodeBlock.join(others, ", "));
    return CodeBlock.of("$L\n$L$L", running, step, attributes(postOp.call()));
  }

  /** Prints the attributes, but for the perms, which have become views of the operands. */
  private CodeBlock attributes(OpCall call) {
    Map<String, AttributeValue> stated = new LinkedHashMap<>(call.attributes());
    call.op().signature().operandPerms().forEach(perm -> stated.remove(perm.name()));
    CodeBlock.Builder code = CodeBlock.builder();
    stated.forEach(
        (name, value) ->
            code.add(
                method(
                    value instanceof AttributeValue.ListValue ? "withList" : "with",
                    JavaText.string(name),
                    value(value))));
    return code.build();
  }

  private CodeBlock value(AttributeValue value) {
    if (value instanceof AttributeValue.SizeValue size) {
      return size.value().fold(sizes);
    }
    if (value instanceof AttributeValue.RealValue real) {
      return JavaText.real(real.value());
    }
    if (value instanceof AttributeValue.TextValue text) {
      return JavaText.string(text.value());
    }
    if (value instanceof AttributeValue.ListValue list) {
      CodeBlock items = list.items().stream().map(this::value).collect(CodeBlock.joining(", "));
      boolean symbolic =
          list.items().stream()
              .anyMatch(
                  item ->
                      item instanceof AttributeValue.SizeValue size && !size.value().isConstant());
      return symbolic ? CodeBlock.of("k.shape($L)", items) : items;
    }
    return CodeBlock.of("$L", ((AttributeValue.FlagValue) value).value());
  }

  /**
   * Prints a call that the runtime has as a view of a value or as a constant, and not as a kernel.
   */
  private Optional<CodeBlock> view(OpCall call, List<CodeBlock> in) {
    if (call.op() == Sequence.SIZES) {
      CodeBlock type = JavaText.constant(call.get(Attributes.TYPE));
      return Optional.of(
          CodeBlock.of("k$L", method("integers", type, sizes(call.get(Sequence.VALUES)))));
    }
    if (!(call.op() instanceof Movement movement)) {
      return call.op() == Placement.SYNC || call.op() == Categorical.NAME_CLASSES
          ? Optional.of(in.get(0))
          : Optional.empty();
    }
    CodeBlock x = in.get(0);
    return switch (movement) {
      case IDENTITY -> Optional.of(x);
      case TRANSPOSE -> Optional.of(transposed(call, x));
      case RESHAPE -> Optional.of(CodeBlock.of("$L.reshaped($L)", x, sizes(node.type().shape())));
      case EXPAND -> Optional.of(CodeBlock.of("$L.expanded($L)", x, sizes(node.type().shape())));
      case SLICE ->
          Optional.of(
              CodeBlock.of(
                  "$L.sliced($L, $L, $L, $L)",
                  x,
                  call.get(Attributes.AXIS),
                  call.get(Movement.START).fold(sizes),
                  call.get(Attributes.SIZE).fold(sizes),
                  call.get(Movement.STEP)));
    };
  }

  private static CodeBlock transposed(OpCall transpose, CodeBlock x) {
    return CodeBlock.of(
        "$L.transposed($L)",
        x,
        transpose.get(Movement.PERM).stream()
            .map(JavaText::integer)
            .collect(CodeBlock.joining(", ")));
  }

  private CodeBlock sizes(List<Dim> list) {
    CodeBlock items = list.stream().map(size -> size.fold(sizes)).collect(CodeBlock.joining(", "));
    return list.stream().allMatch(Dim::isConstant) ? items : CodeBlock.of("k.shape($L)", items);
  }

  private static CodeBlock constant(Op op) {
    return JavaText.constant((Enum<?>) op);
  }

  private static CodeBlock method(String name, CodeBlock... arguments) {
    return CodeBlock.of(
        ".$L($L)",
        name,
        Stream.of(arguments)
            .filter(argument -> !argument.isEmpty())
            .collect(CodeBlock.joining(", ")));
  }
}
