package dev.ingot.ir.graph;

import dev.ingot.ir.op.AttributeValue;

/** What gives a node its value. */
public sealed interface Definition
    permits Definition.Input,
        Definition.Parameter,
        Definition.Literal,
        Definition.EmbeddingTable,
        Definition.Result,
        Computation,
        Control {

  /** The caller passes it. */
  record Input() implements Definition {}

  /** The model holds it. A trainable one changes, so no pass may rely on its value. */
  record Parameter(Initializer initializer, boolean trainable) implements Definition {}

  /** An {@code f32} scalar, which text writes in place and which has no name. */
  record Literal(float value) implements Definition {
    @Override
    public String toString() {
      return new AttributeValue.RealValue(value).toString();
    }
  }

  /** Rows of floats by key, which live outside the graph. */
  record EmbeddingTable() implements Definition {}

  /** One of the results of its operand, which is a {@link Control}. */
  record Result(int index) implements Definition {}
}
