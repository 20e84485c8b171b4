package dev.ingot.runtime.routines;

import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Formula;
import dev.ingot.runtime.program.Unary;
import java.util.Locale;

/** One function of the pointwise chain that a routine applies to floats before it stores them. */
public sealed interface Term {

  /** Returns how many of the chain's operands it takes. */
  default int operandCount() {
    return this instanceof Combine || this instanceof Keep ? 1 : this instanceof Choose ? 2 : 0;
  }

  /** Takes the chain's next operand where the value is not zero, and else the one after it. */
  record Choose() implements Term {
    @Override
    public String toString() {
      return "where";
    }
  }

  /** Keeps the value where the chain's next operand is not zero, and else takes {@code fill}. */
  record Keep(float fill) implements Term {}

  /** A function that {@link Functions#has}. */
  record Apply(Unary function, float alpha, float beta) implements Term {
    @Override
    public String toString() {
      return function.name().toLowerCase(Locale.ROOT);
    }
  }

  /** A formula that {@link FormulaCode#has}. */
  record Evaluate(String name, Formula formula) implements Term {
    @Override
    public String toString() {
      return name;
    }
  }

  /** Computes {@code scale * x + shift}. */
  record Affine(float scale, float shift) implements Term {
    @Override
    public String toString() {
      return "linear";
    }
  }

  /** Raises to a small positive power. */
  record Power(int exponent) implements Term {
    @Override
    public String toString() {
      return "pow";
    }
  }

  /** A function that {@link Functions#has}, with the chain's next operand. */
  record Combine(Binary function, boolean reversed) implements Term {
    public static final Combine ADDITION = new Combine(Binary.ADD, false);

    @Override
    public String toString() {
      return function.name().toLowerCase(Locale.ROOT);
    }
  }
}
