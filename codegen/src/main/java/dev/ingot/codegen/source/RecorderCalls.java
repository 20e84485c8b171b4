package dev.ingot.codegen.source;

import static dev.ingot.codegen.source.JavaText.constant;
import static dev.ingot.ir.op.Attributes.AXES;
import static dev.ingot.ir.op.Attributes.AXIS;
import static dev.ingot.ir.op.Attributes.DILATIONS;
import static dev.ingot.ir.op.Attributes.PADS;
import static dev.ingot.ir.op.Attributes.SHAPE;
import static dev.ingot.ir.op.Attributes.SIZE;
import static dev.ingot.ir.op.Attributes.STRIDES;
import static dev.ingot.ir.op.Attributes.TYPE;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.PostOp;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Call;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Loss;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Product;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.runtime.program.Coordinates;
import dev.ingot.runtime.program.Formula;
import dev.ingot.runtime.program.Interpolation;
import dev.ingot.runtime.program.PadMode;
import dev.ingot.runtime.program.Reduction;
import dev.ingot.runtime.program.Resampling;
import dev.ingot.runtime.program.Rounding;
import dev.ingot.runtime.program.Window;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Spells one computed node as calls on the runtime's recorder, which generated code calls {@code
 * k}.
 */
final class RecorderCalls {
  private static final Class<dev.ingot.runtime.program.Unary> UNARY =
      dev.ingot.runtime.program.Unary.class;
  private static final Class<dev.ingot.runtime.program.Binary> BINARY =
      dev.ingot.runtime.program.Binary.class;

  /** One method could not fetch many more operands than this. */
  private static final int MAX_SPELLED_OPERANDS = 250;

  private final Node node;
  private final Call call;
  private final List<CodeBlock> in;
  private final JavaSizes sizes;

  private RecorderCalls(Node node, Call call, List<CodeBlock> operands, JavaSizes sizes) {
    this.node = node;
    this.call = call;
    this.in =
        call.permuted(
            operands, (transpose, x) -> CodeBlock.of("$L.transposed($L)", x, perm(transpose)));
    this.sizes = sizes;
  }

  /** Returns an expression for the value of {@code node}, given those of its operands. */
  static CodeBlock spell(Node node, List<CodeBlock> operands, JavaSizes sizes) {
    Computation computation = node.computation().orElseThrow();
    CodeBlock chain =
        computation.apply(
            operands,
            (call, arguments) -> new RecorderCalls(node, call, arguments, sizes).head(),
            RecorderCalls::postOp);
    if (isView(computation.head().op()) && computation.postOps().isEmpty()) {
      return CodeBlock.of("k.view($L, $L)", JavaText.string(node.name()), chain);
    }
    return CodeBlock.of(
        computation.postOps().isEmpty() ? "$L.as($L)" : "$L\n.as($L)", chain, names(node));
  }

  private static CodeBlock names(Node node) {
    CodeBlock name = JavaText.string(node.name());
    return node.label().equals(node.name())
        ? name
        : CodeBlock.of("$L, $L", name, JavaText.string(node.label()));
  }

  /** Returns how many of a node's first operands are queued beforehand, instead of spelled out. */
  static int queued(Node node) {
    int arity = node.computation().orElseThrow().arity();
    return arity > MAX_SPELLED_OPERANDS ? arity : 0;
  }

  /** Counts the calls in a node's expression, those of formulas included. */
  static int count(Node node) {
    return node.computation()
        .orElseThrow()
        .calls()
        .mapToInt(
            call ->
                call.op() instanceof Composite composite
                    ? composite.expand(
                        call, 1, value -> 1, (step, in) -> in.stream().reduce(1, Integer::sum))
                    : 1)
        .sum();
  }

  /** Tells whether the runtime has the op as a method of a value, not as a kernel. */
  private static boolean isView(Op op) {
    return op instanceof Movement || op == Sequence.SIZES || op == Placement.SYNC;
  }

  private static CodeBlock postOp(PostOp postOp, List<CodeBlock> arguments) {
    Call call = postOp.call();
    CodeBlock step;
    if (call.op() instanceof Unary unary) {
      step = method("then", constant(UNARY, unary.name()), parameters(unary, call));
    } else if (call.op() instanceof Composite composite) {
      step = method("then", formula(composite, call));
    } else if (call.op() instanceof Binary binary) {
      step =
          method(
              postOp.position() == 0 ? "then" : "thenReversed",
              constant(BINARY, binary.name()),
              arguments.get(1 - postOp.position()));
    } else if (call.op() == Conversion.CAST) {
      step = method("thenCast", type(call));
    } else if (call.op() == Conversion.QUANTIZE) {
      step = method("thenQuantize", arguments.get(1), arguments.get(2));
    } else {
      step = method("thenTransposed", perm(call));
    }
    return CodeBlock.of("$L\n$L", arguments.get(postOp.position()), step);
  }

  private CodeBlock head() {
    Op op = call.op();
    if (isView(op)) {
      return node.plainCall().isPresent() ? view() : copyOfView();
    }
    if (op instanceof Unary unary) {
      return kernel("unary", constant(UNARY, op.name()), in.get(0), parameters(unary, call));
    }
    if (op instanceof Composite composite) {
      return kernel("unary", formula(composite, call), in.get(0));
    }
    if (op instanceof Binary) {
      return kernel("binary", constant(BINARY, op.name()), all());
    }
    if (op instanceof Loss loss) {
      return loss(loss);
    }
    if (op instanceof Reduce) {
      return kernel(
          "reduce",
          constant(Reduction.class, op.name().substring("REDUCE_".length())),
          all(),
          integers(call.get(AXES)));
    }
    return switch (op.mnemonic()) {
      case "conv", "conv_transpose" ->
          named(in.get(0), in.get(1), optional(2), window(), integer(call.get(Convolution.GROUPS)));
      case "conv_integer" -> named(all(), window(), integer(call.get(Convolution.GROUPS)));
      case "linear" -> named(in.get(0), in.get(1), optional(2));
      case "matmul", "matmul_integer", "where", "quantize", "dequantize", "dynamic_levels" ->
          named(all());
      case "attention" -> {
        CodeBlock scale = JavaText.real(call.get(Product.SCALE));
        float fill = call.get(Product.FILL);
        yield fill == Float.NEGATIVE_INFINITY
            ? named(in.get(0), in.get(1), in.get(2), optional(3), scale)
            : named(all(), scale, JavaText.real(fill));
      }
      case "max_pool", "max_pool_gradient", "avg_pool_gradient" ->
          named(all(), window(), sizes(call.get(Pool.KERNEL)));
      case "avg_pool" -> named(all(), window(), countedPads(), sizes(call.get(Pool.KERNEL)));
      case "resize" -> named(all(), resampling(), sizes(call.get(SHAPE)));
      case "softmax", "log_softmax", "cum_sum", "gather", "gather_elements" ->
          named(all(), integer(call.get(AXIS)));
      case "layer_norm" -> named(in.get(0), optional(1), optional(2), epsilon());
      case "rms_norm" -> named(in.get(0), optional(1), epsilon());
      case "cast" -> named(all(), type(call));
      case "concat" ->
          named(integer(call.get(AXIS)), queued(node) > 0 ? CodeBlock.of("k.queued()") : all());
      case "pad" ->
          named(
              in.get(0),
              padMode(),
              optional(1),
              sizes(Lists.orCopies(call.get(PADS), 2 * rank(), Dim.ZERO)));
      case "gather_nd" -> named(all(), integer(call.get(Indexing.BATCH_AXES)));
      case "scatter_nd" -> named(all(), update());
      case "arg_sort" ->
          named(
              all(),
              integer(call.get(AXIS)),
              size(call.get(SIZE)),
              CodeBlock.of("$L", call.get(Sequence.DESCENDING)));
      case "iota" -> named(size(call.get(SIZE)));
      case "conv_weights_gradient" ->
          named(
              all(), window(), integer(call.get(Convolution.GROUPS)), sizes(call.get(Pool.KERNEL)));
      default -> throw new IllegalStateException(op.mnemonic() + " has no kernel");
    };
  }

  /** Post-ops need a kernel to follow, and a cast to the same type is a copy. */
  private CodeBlock copyOfView() {
    return kernel(
        "cast", view(), constant(ElementType.class, node.operand(0).type().element().name()));
  }

  private CodeBlock view() {
    if (call.op() == Sequence.SIZES) {
      return kernel("integers", type(call), sizes(call.get(Sequence.VALUES)));
    }
    if (!(call.op() instanceof Movement movement)) {
      return in.get(0);
    }
    CodeBlock step =
        switch (movement) {
          case IDENTITY -> CodeBlock.of("");
          case RESHAPE -> method("reshaped", sizes(node.type().shape()));
          case EXPAND -> method("expanded", sizes(node.type().shape()));
          case TRANSPOSE -> method("transposed", perm(call));
          case SLICE ->
              method(
                  "sliced",
                  integer(call.get(AXIS)),
                  size(call.get(Movement.START)),
                  size(call.get(SIZE)),
                  integer(call.get(Movement.STEP)));
        };
    return CodeBlock.of("$L$L", in.get(0), step);
  }

  private CodeBlock window() {
    CodeBlock.Builder window = CodeBlock.builder().add("$T.of($L)", Window.class, rank() - 2);
    window.add(setting("strides", integers(call.get(STRIDES))));
    window.add(setting("dilations", integers(call.get(DILATIONS))));
    return window.add(setting("pads", sizes(call.get(PADS)))).build();
  }

  private CodeBlock countedPads() {
    return CodeBlock.of(
        "new long[] {$L}",
        sizes(Lists.orCopies(call.get(Pool.COUNTED_PADS), 2 * (rank() - 2), Dim.ZERO)));
  }

  private CodeBlock resampling() {
    CodeBlock.Builder resampling = CodeBlock.builder().add("$T", Resampling.class);
    resampling.add(
        method(
            "of",
            constant(Interpolation.class, call.get(Resize.MODE).name()),
            constant(Coordinates.class, call.get(Resize.COORDINATES).name())));
    for (String attribute : call.attributes().keySet()) {
      resampling.add(
          switch (attribute) {
            case "rounding" ->
                method("rounding", constant(Rounding.class, call.get(Resize.ROUNDING).name()));
            case "scales" -> method("scales", join(call.get(Resize.SCALES), JavaText::real));
            case "cubic_coefficient" ->
                method("cubicCoefficient", JavaText.real(call.get(Resize.CUBIC_COEFFICIENT)));
            case "exclude_outside" -> method("excludeOutside");
            case "antialias" -> method("antialias");
            case "region" -> method("region", join(call.get(Resize.REGION), JavaText::real));
            case "extrapolation" ->
                method("extrapolation", JavaText.real(call.get(Resize.EXTRAPOLATION)));
            default -> CodeBlock.of("");
          });
    }
    return resampling.build();
  }

  /** The runtime has no losses, so each is a few kernels under the node's name. */
  private CodeBlock loss(Loss loss) {
    return switch (loss) {
      case SIGMOID_CROSS_ENTROPY ->
          CodeBlock.of(
              "$L\n$L",
              kernel("unary", constant(UNARY, "SOFTPLUS"), in.get(0)),
              method(
                  "then",
                  constant(BINARY, "SUB"),
                  recorded(kernel("binary", constant(BINARY, "MUL"), all()))));
      case SQUARED_ERROR ->
          CodeBlock.of(
              "$L\n$L",
              kernel("binary", constant(BINARY, "SUB"), all()),
              method("then", constant(BINARY, "POW"), kernel("scalar", JavaText.real(2f))));
      case SOFTMAX_CROSS_ENTROPY ->
          CodeBlock.of(
              "$L\n$L",
              kernel(
                  "pickClass",
                  recorded(kernel("logSoftmax", in.get(0), integer(rank() - 1))),
                  in.get(1)),
              method("then", constant(UNARY, "NEG")));
    };
  }

  private CodeBlock recorded(CodeBlock kernel) {
    return CodeBlock.of("$L.as($L)", kernel, names(node));
  }

  private CodeBlock padMode() {
    return constant(PadMode.class, call.get(Assembly.MODE).name());
  }

  private CodeBlock update() {
    Indexing.Update update = call.get(Indexing.UPDATE);
    return update == Indexing.Update.REPLACE
        ? CodeBlock.of("null")
        : constant(BINARY, update.name());
  }

  private CodeBlock epsilon() {
    return JavaText.real(call.get(Normalization.EPSILON));
  }

  private int rank() {
    return node.operand(0).type().rank();
  }

  private CodeBlock all() {
    return CodeBlock.join(in, ", ");
  }

  private CodeBlock optional(int index) {
    return index < in.size() ? in.get(index) : CodeBlock.of("null");
  }

  private CodeBlock size(Dim size) {
    return size.fold(sizes);
  }

  private CodeBlock sizes(List<Dim> list) {
    return join(list, this::size);
  }

  /** Calls the recorder's method that is named after the op. */
  private CodeBlock named(CodeBlock... arguments) {
    return kernel(Identifiers.camelCase(call.op().mnemonic(), false), arguments);
  }

  private static CodeBlock kernel(String name, CodeBlock... arguments) {
    return CodeBlock.of("k$L", method(name, arguments));
  }

  private static CodeBlock method(String name, CodeBlock... arguments) {
    return CodeBlock.of(
        ".$L($L)",
        name,
        Stream.of(arguments)
            .filter(argument -> !argument.isEmpty())
            .collect(CodeBlock.joining(", ")));
  }

  private static CodeBlock setting(String name, CodeBlock values) {
    return values.isEmpty() ? values : method(name, values);
  }

  /** Spells the op's name and its formula, as two arguments. */
  private static CodeBlock formula(Composite composite, Call call) {
    CodeBlock formula =
        composite.expand(
            call,
            CodeBlock.of("$T.x()", Formula.class),
            value -> CodeBlock.of("$T.of($L)", Formula.class, JavaText.real(value)),
            (step, in) ->
                CodeBlock.of(
                    "$L$L",
                    in.get(0),
                    step.op() instanceof Unary unary
                        ? method("then", constant(UNARY, unary.name()), parameters(unary, step))
                        : method("then", constant(BINARY, step.op().name()), in.get(1))));
    return CodeBlock.of("$S, $L", composite.mnemonic(), formula);
  }

  private static CodeBlock parameters(Unary unary, Call call) {
    return join(unary.parameters(), parameter -> JavaText.real(call.get(parameter)));
  }

  private static CodeBlock type(Call call) {
    return constant(ElementType.class, call.get(TYPE).name());
  }

  private static CodeBlock perm(Call transpose) {
    return integers(transpose.get(Movement.PERM));
  }

  private static CodeBlock integer(int value) {
    return JavaText.integer(value);
  }

  private static CodeBlock integers(List<Integer> values) {
    return join(values, RecorderCalls::integer);
  }

  private static <T> CodeBlock join(List<T> items, Function<T, CodeBlock> spell) {
    return items.stream().map(spell).collect(CodeBlock.joining(", "));
  }
}
