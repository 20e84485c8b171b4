package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;

/** What inference knows of an operand: its type, and what to call it in a message. */
public record Operand(String name, TensorType type) {
  /** Returns a clause such as "x is f32[n, 3]". */
  @Override
  public String toString() {
    return name + " is " + type;
  }
}
