package dev.ingot.runtime.jit;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Formula;
import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Vector;
import java.util.List;
import java.util.Optional;

/**
 * Computes a formula in one register. The argument, and each result that waits for another, lie on
 * the stack, since a JIT kernel has no registers to spare.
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

  /** Tells whether JIT kernels have all of a formula's functions, and room for it. */
  static boolean has(Formula formula) {
    return has(formula, MAX_DEPTH);
  }

  private static boolean has(Formula formula, int depth) {
    return formula.outermost().isEmpty()
        || (depth > 0
            && Epilogue.computes(formula.outermost().get())
            && formula.arguments().stream().allMatch(argument -> has(argument, depth - 1)));
  }

  /** Replaces {@code value} by the formula of it. */
  public static void apply(Code code, Formula formula, Vector value) {
    FormulaCode writer = new FormulaCode(code, value);
    code.store(writer.argument, value);
    writer.compute(formula, 1);
  }

  private void compute(Formula formula, int firstFreeSpill) {
    Optional<OpCall> call = formula.outermost();
    List<Formula> arguments = formula.arguments();
    if (call.isEmpty()) {
      if (!untouched || formula.literal().isPresent()) {
        code.load(value, place(formula));
      }
    } else if (call.get().op() instanceof Binary function) {
      combine(function, arguments.get(0), arguments.get(1), firstFreeSpill);
    } else {
      compute(arguments.get(0), firstFreeSpill);
      functions.apply(call.get(), List.of(value));
    }
    untouched = false;
  }

  private void combine(Binary function, Formula left, Formula right, int firstFreeSpill) {
    if (right.outermost().isEmpty()) {
      compute(left, firstFreeSpill);
      functions.combine(function, false, value, place(right));
    } else if (left.outermost().isEmpty()) {
      compute(right, firstFreeSpill);
      functions.combine(function, true, value, place(left));
    } else {
      Memory waiting = code.epilogueSpill(firstFreeSpill);
      compute(right, firstFreeSpill);
      code.store(waiting, value);
      compute(left, firstFreeSpill + 1);
      functions.combine(function, false, value, waiting);
    }
  }

  private Place place(Formula leaf) {
    return leaf.literal().isPresent() ? code.constant(leaf.literal().get()) : argument;
  }
}
