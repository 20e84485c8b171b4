package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The first half of a gated feed-forward layer, such as SwiGLU: {@code (x, gate, up, gate_bias?,
 * up_bias?)} gives {@code activation(layer(x, gate)) * layer(x, up)}. Each op has the attributes of
 * its kind of layer.
 */
public enum Gated implements Op {
  GATED_LINEAR(Matmul.LINEAR),
  GATED_COMPRESSED_LINEAR(Compression.COMPRESSED_LINEAR);

  /** What a gate may go through. */
  public enum GateFunction {
    SILU(Unary.SILU),
    GELU(Unary.GELU),
    GELU_TANH(Unary.GELU_TANH),
    RELU(Unary.RELU),
    SIGMOID(Unary.SIGMOID);

    private final Unary function;

    GateFunction(Unary function) {
      this.function = function;
    }

    public OpCall call() {
      return OpCall.of(function);
    }
  }

  public static final Attribute<GateFunction> ACTIVATION =
      Attribute.required("activation", Codec.choice(GateFunction.class));

  @SuppressWarnings("ImmutableEnumChecker") // Every op is a constant of an enum.
  private final Op layer;

  Gated(Op layer) {
    this.layer = layer;
  }

  /** Returns the gated form of a layer's call, if it has one. */
  public static Optional<OpCall> of(OpCall layer, GateFunction activation) {
    return List.of(values()).stream()
        .filter(op -> op.layer == layer.op() && layer.readsPlainly())
        .map(op -> new OpCall(op, layer.attributes()).with(ACTIVATION, activation))
        .findFirst();
  }

  /** Returns the call of either layer of a gated call. */
  public static OpCall layer(OpCall gated) {
    Map<String, AttributeValue> attributes = new HashMap<>(gated.attributes());
    attributes.remove(ACTIVATION.name());
    return new OpCall(((Gated) gated.op()).layer, attributes);
  }

  /** Picks the operands of the gate's layer, or of the other. */
  public static <T> List<T> operands(List<T> all, boolean gate) {
    int weights = gate ? 1 : 2;
    return Lists.pick(
        all, all.size() == 3 ? List.of(0, weights) : List.of(0, weights, weights + 2));
  }

  @Override
  public Signature signature() {
    Signature own = layer.signature();
    List<Attribute<?>> attributes =
        own.attributes().stream().filter(any -> !own.operandPerms().contains(any)).toList();
    return Signature.of(
            3, Lists.concat(attributes, List.of(ACTIVATION)).toArray(Attribute<?>[]::new))
        .upTo(5);
  }

  @Override
  public TensorType infer(Inference in) {
    in.expectElement(0, ElementTypes.FLOAT);
    in.expect(in.count() != 4, () -> "a bias for both layers or for neither");
    in.expect(
        IntStream.of(1, in.count() - 2).allMatch(i -> in.type(i).equals(in.type(i + 1))),
        () -> "layers of one shape, but " + in.all());
    return in.inferAs(layer(in.call()), operands(Lists.range(0, in.count()), true));
  }

  @Override
  public Optional<Formula> definition(OpCall call, List<Formula> operands) {
    Formula gate = Formula.call(layer(call), operands(operands, true));
    Formula up = Formula.call(layer(call), operands(operands, false));
    return Optional.of(gate.then(call.get(ACTIVATION).call()).times(up));
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    return in.byDefinition();
  }
}
