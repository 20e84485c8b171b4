package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * An op with values for its attributes. Defaults are dropped and the rest kept in the signature's
 * order, so calls that mean the same are equal.
 */
public record OpCall(Op op, Map<String, AttributeValue> attributes) {
  public OpCall {
    for (String name : attributes.keySet()) {
      if (op.signature().attribute(name).isEmpty()) {
        List<String> known = op.signature().attributes().stream().map(Attribute::name).toList();
        throw new TypeException(
            "%s has no attribute %s; it has %s"
                .formatted(
                    op.mnemonic(), name, known.isEmpty() ? "none" : String.join(", ", known)));
      }
    }
    Map<String, AttributeValue> canonical = new LinkedHashMap<>();
    for (Attribute<?> attribute : op.signature().attributes()) {
      AttributeValue given = attributes.get(attribute.name());
      Optional<AttributeValue> stated =
          given == null ? Optional.empty() : attribute.canonical(given);
      if (stated.isPresent()) {
        canonical.put(attribute.name(), stated.get());
      }
    }
    attributes = Collections.unmodifiableMap(canonical);
  }

  public static OpCall of(Op op) {
    return new OpCall(op, Map.of());
  }

  public static OpCall transpose(List<Integer> perm) {
    return of(Movement.TRANSPOSE).with(Movement.PERM, perm);
  }

  public static OpCall reshape(List<Dim> shape) {
    return of(Movement.RESHAPE).with(Attributes.SHAPE, shape);
  }

  public <T> OpCall with(Attribute<T> attribute, T value) {
    return with(attribute.name(), attribute.encode(value));
  }

  public OpCall with(String name, AttributeValue value) {
    Map<String, AttributeValue> changed = new LinkedHashMap<>(attributes);
    changed.put(name, value);
    return new OpCall(op, changed);
  }

  /** Returns an attribute's value, or its default. */
  public <T> T get(Attribute<T> attribute) {
    AttributeValue value = attributes.get(attribute.name());
    if (value == null && attribute.isRequired()) {
      throw missing(attribute);
    }
    return value != null ? attribute.decode(value) : attribute.fallback().orElseThrow();
  }

  /** Returns the value or the default of the attribute of this name, if the op has one. */
  public Optional<AttributeValue> find(String name) {
    return Optional.ofNullable(attributes.get(name))
        .or(() -> op.signature().attribute(name).flatMap(Attribute::fallbackValue));
  }

  /** Returns this with axes counted from the start of a first operand of the given rank. */
  public OpCall forRank(int rank) {
    OpCall call = this;
    if (attributes.containsKey(Attributes.AXIS.name())) {
      call = call.with(Attributes.AXIS, axis(get(Attributes.AXIS), rank));
    }
    if (attributes.containsKey(Attributes.AXES.name())) {
      List<Integer> axes =
          get(Attributes.AXES).stream().map(axis -> axis(axis, rank)).distinct().sorted().toList();
      call = call.with(Attributes.AXES, axes);
    }
    return call;
  }

  private int axis(int axis, int rank) {
    if (axis < -rank || axis >= rank) {
      throw new TypeException(
          "%s is given axis %d, but its operand has rank %d".formatted(op.mnemonic(), axis, rank));
    }
    return axis < 0 ? axis + rank : axis;
  }

  public OpCall substitute(Map<String, Dim> bindings) {
    Map<String, AttributeValue> changed = new LinkedHashMap<>(attributes);
    changed.replaceAll((name, value) -> value.mapSizes(size -> size.substitute(bindings)));
    return new OpCall(op, changed);
  }

  /** Returns the operands as the op sees them, after {@code transpose} has applied their perms. */
  public <T> List<T> permuted(List<T> operands, BiFunction<OpCall, T, T> transpose) {
    List<T> seen = new ArrayList<>(operands);
    List<Attribute<List<Integer>>> perms = op.signature().operandPerms();
    for (int i = 0; i < Math.min(perms.size(), operands.size()); i++) {
      List<Integer> perm = get(perms.get(i));
      if (!perm.isEmpty()) {
        seen.set(i, transpose.apply(transpose(perm), operands.get(i)));
      }
    }
    return seen;
  }

  /** Tells whether it reads every operand as it is, and none transposed. */
  public boolean readsPlainly() {
    return op.signature().operandPerms().stream().allMatch(perm -> get(perm).isEmpty());
  }

  /** Returns the result's type, and tells {@code unproved} what must be checked at run time. */
  public TensorType infer(List<Operand> operands, Consumer<Requirement> unproved) {
    Signature signature = op.signature();
    if (!signature.takes(operands.size())) {
      throw new TypeException(
          "%s takes %s, but is given %d"
              .formatted(op.mnemonic(), signature.describeOperands(), operands.size()));
    }
    for (Attribute<?> attribute : signature.attributes()) {
      if (attribute.isRequired() && !attributes.containsKey(attribute.name())) {
        throw missing(attribute);
      }
    }
    for (Operand operand : operands) {
      if (operand.type().isRagged() && !op.has(Trait.TABLE)) {
        throw new TypeException(
            op.mnemonic() + " cannot read rows of varying length, and " + operand);
      }
    }
    List<Operand> seen =
        permuted(
            operands,
            (transpose, operand) ->
                new Operand(
                    operand.name() + " transposed", transpose.infer(List.of(operand), unproved)));
    return op.infer(new Inference(this, seen, unproved));
  }

  /** Computes the result with the reference arithmetic. The attributes must have no symbols. */
  public Tensor evaluate(List<Tensor> operands) {
    List<Operand> types = new ArrayList<>();
    operands.forEach(
        x -> types.add(new Operand("operand " + (types.size() + 1), TensorType.of(x))));
    TensorType result = infer(types, requirement -> {});
    if (result.elementCount().is(0)) {
      return Tensor.zeros(result.element(), result.sizes());
    }
    List<Tensor> seen = permuted(operands, (transpose, x) -> transpose.evaluate(List.of(x)));
    return op.evaluate(new Evaluation(this, seen, result));
  }

  private TypeException missing(Attribute<?> attribute) {
    return new TypeException(op.mnemonic() + " needs the attribute " + attribute.name());
  }
}
