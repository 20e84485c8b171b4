package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.model.ErrorLocation;
import dev.ingot.compiler.onnx.model.OnnxNode;
import dev.ingot.compiler.onnx.proto.AttributeProto;
import dev.ingot.compiler.onnx.proto.TensorProto;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The typed attributes of an ONNX node, and the errors that name its operator. */
public abstract sealed class NodeAttributes permits NodeContext {
  final OnnxNode step;

  NodeAttributes(OnnxNode step) {
    this.step = step;
  }

  public boolean has(String attribute) {
    return step.attributes().containsKey(attribute);
  }

  public int integer(String name) {
    check(has(name), "needs the attribute " + name);
    return integer(name, 0);
  }

  public int integer(String name, int fallback) {
    return narrow(name, wide(name, fallback));
  }

  /** As {@link #integer(String, int)}, for all 64 bits. */
  public long wide(String name, long fallback) {
    return attribute(name, AttributeProto.Int.class, "an integer")
        .map(AttributeProto.Int::value)
        .orElse(fallback);
  }

  /** Returns a required attribute that counts something. */
  public int positive(String name) {
    int value = integer(name);
    check(value > 0, "expects " + name + " to be at least 1, but it is " + value);
    return value;
  }

  public boolean flag(String name, boolean fallback) {
    return integer(name, fallback ? 1 : 0) != 0;
  }

  public float real(String name, float fallback) {
    return attribute(name, AttributeProto.Real.class, "a float")
        .map(AttributeProto.Real::value)
        .orElse(fallback);
  }

  public String text(String name, String fallback) {
    return attribute(name, AttributeProto.Text.class, "a string")
        .map(AttributeProto.Text::value)
        .orElse(fallback);
  }

  /** Returns the constant of {@code fallback}'s enum that an attribute names, in either case. */
  public <E extends Enum<E>> E choice(String name, E fallback) {
    String text = text(name, "");
    return text.isEmpty()
        ? fallback
        : Arrays.stream(fallback.getDeclaringClass().getEnumConstants())
            .filter(choice -> choice.name().equalsIgnoreCase(text))
            .findFirst()
            .orElseThrow(() -> invalid("has no " + ErrorLocation.of(name, text)));
  }

  /** Returns the choice that a number in the attribute {@code name} stands for. */
  public <E> E choice(String name, int code, E[] choices) {
    check(code >= 0 && code < choices.length, "has no meaning for " + code + " in " + name);
    return choices[code];
  }

  public Optional<List<Long>> integers(String name) {
    return attribute(name, AttributeProto.Ints.class, "a list of integers")
        .map(AttributeProto.Ints::values);
  }

  /** Returns a list of {@code length} integers, which are all {@code usual} if it is left out. */
  public List<Integer> perAxis(String name, int length, int usual) {
    List<Long> values = integers(name).orElse(List.of());
    if (values.isEmpty()) {
      return Collections.nCopies(length, usual);
    }
    check(values.size() == length, "expects " + length + " " + name + ", but has " + values);
    return values.stream().map(value -> narrow(name, value)).toList();
  }

  public Optional<List<Float>> reals(String name) {
    return attribute(name, AttributeProto.Reals.class, "a list of floats")
        .map(AttributeProto.Reals::values);
  }

  public Optional<List<String>> texts(String name) {
    return attribute(name, AttributeProto.Texts.class, "a list of strings")
        .map(AttributeProto.Texts::values);
  }

  public Optional<TensorProto> data(String name) {
    return attribute(name, AttributeProto.Data.class, "a tensor").map(AttributeProto.Data::tensor);
  }

  public <T extends AttributeProto> Optional<T> attribute(
      String name, Class<T> kind, String expected) {
    AttributeProto value = step.attributes().get(name);
    check(
        (value == null && !step.branches().containsKey(name)) || kind.isInstance(value),
        "expects " + name + " to be " + expected);
    return Optional.ofNullable(value).map(kind::cast);
  }

  /** Throws {@link #invalid} unless a condition holds. */
  public void check(boolean holds, String fault) {
    if (!holds) {
      throw invalid(fault);
    }
  }

  /** Returns the error for an invalid model, given what follows the operator's name. */
  public IngotException invalid(String fault) {
    return new IngotException(step.op() + " " + fault);
  }

  /** Refuses a valid use, such as "in training mode". */
  public UnsupportedException unsupported(String use) {
    return new UnsupportedException(step.op() + " " + use + " is not supported");
  }

  public int narrow(String name, long value) {
    if (value != (int) value) {
      throw invalid("expects " + name + " to fit in 32 bits, but has " + value);
    }
    return (int) value;
  }
}
