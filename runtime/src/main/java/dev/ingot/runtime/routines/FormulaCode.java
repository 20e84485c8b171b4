package dev.ingot.runtime.routines;

import dev.ingot.runtime.program.Formula;
import dev.ingot.runtime.program.PostOp;
import dev.ingot.runtime.x86.Place;
import dev.ingot.runtime.x86.Place.Memory;
import dev.ingot.runtime.x86.Place.Vector;
import java.util.List;

/**
 * Computes a formula in one register. The argument, and each result that waits for another, lie on
 * the stack, since a routine has no registers to spare.
 */
public final class FormulaCode {
  /** How deep a formula may nest, which bounds the results that wait. */
  private static final int MAX_DEPTH = Code.EPILOGUE_SPILLS - 1;

  private final Code code;
  private final Functions functions;
  private final Vector value;
  private final Memory argument;

  /** Whether the register still holds the argument. */
  private boolean untouched = true;

  private FormulaCode(Code code, Vector value) {
    this.code = code;
    this.functions = new Functions(code);
    this.value = value;
    this.argument = code.epilogueSpill(0);
  }

  /** Tells whether routines have all of a formula's functions, and room for it. */
  public static boolean has(Formula formula) {
    return has(formula, MAX_DEPTH);
  }

  private static boolean has(Formula formula, int depth) {
    if (formula instanceof Formula.Apply apply) {
      return Functions.has(apply.function().function()) && has(apply.operand(), depth);
    }
    return !(formula instanceof Formula.Combine combine)
        || (depth > 0
            && Functions.has(combine.function())
            && has(combine.left(), depth - 1)
            && has(combine.right(), depth - 1));
  }

  /** Replaces {@code value} by the formula of it. */
  static void apply(Code code, Formula formula, Vector value) {
    FormulaCode writer = new FormulaCode(code, value);
    code.store(writer.argument, value);
    writer.compute(formula, 1);
  }

  private void compute(Formula formula, int firstFreeSpill) {
    if (formula instanceof Formula.Apply apply) {
      PostOp.Apply f = apply.function();
      compute(apply.operand(), firstFreeSpill);
      functions.apply(f.function(), f.alpha(), f.beta(), List.of(value));
    } else if (formula instanceof Formula.Combine combine) {
      combine(combine, firstFreeSpill);
    } else if (!(untouched && formula instanceof Formula.Argument)) {
      code.load(value, place(formula));
    }
    untouched = false;
  }

  private void combine(Formula.Combine combine, int firstFreeSpill) {
    if (isLeaf(combine.right())) {
      compute(combine.left(), firstFreeSpill);
      functions.combine(combine.function(), false, value, place(combine.right()));
    } else if (isLeaf(combine.left())) {
      compute(combine.right(), firstFreeSpill);
      functions.combine(combine.function(), true, value, place(combine.left()));
    } else {
      Memory right = code.epilogueSpill(firstFreeSpill);
      compute(combine.right(), firstFreeSpill);
      code.store(right, value);
      compute(combine.left(), firstFreeSpill + 1);
      functions.combine(combine.function(), false, value, right);
    }
  }

  private static boolean isLeaf(Formula formula) {
    return formula instanceof Formula.Argument || formula instanceof Formula.Constant;
  }

  private Place place(Formula leaf) {
    return leaf instanceof Formula.Constant constant ? code.constant(constant.value()) : argument;
  }
}
