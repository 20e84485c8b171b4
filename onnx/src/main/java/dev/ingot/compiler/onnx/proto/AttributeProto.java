package dev.ingot.compiler.onnx.proto;

import java.util.List;

/** The value of an attribute. */
public sealed interface AttributeProto {
  /** An integer. */
  record Int(long value) implements AttributeProto {}

  /** A float. */
  record Real(float value) implements AttributeProto {}

  /** A string. */
  record Text(String value) implements AttributeProto {}

  /** A list of integers. */
  record Ints(List<Long> values) implements AttributeProto {}

  /** A list of floats. */
  record Reals(List<Float> values) implements AttributeProto {}

  /** A list of strings. */
  record Texts(List<String> values) implements AttributeProto {}

  /** A tensor. */
  record Data(TensorProto tensor) implements AttributeProto {}

  /** The body of a branch or of a loop. */
  record Subgraph(GraphProto graph) implements AttributeProto {}

  /** In a function, whatever its caller gives as the attribute of this name. */
  record Reference(String name) implements AttributeProto {}

  /** A kind that no supported operator takes, such as a sparse tensor. */
  record Other() implements AttributeProto {}
}
