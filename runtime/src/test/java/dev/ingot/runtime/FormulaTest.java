package dev.ingot.runtime;

import static dev.ingot.runtime.program.Binary.ADD;
import static dev.ingot.runtime.program.Binary.DIV;
import static dev.ingot.runtime.program.Binary.GATE;
import static dev.ingot.runtime.program.Binary.LESS;
import static dev.ingot.runtime.program.Binary.MAX;
import static dev.ingot.runtime.program.Binary.MUL;
import static dev.ingot.runtime.program.Binary.PRELU;
import static dev.ingot.runtime.program.Binary.SUB;
import static dev.ingot.runtime.program.Unary.ABS;
import static dev.ingot.runtime.program.Unary.CLIP;
import static dev.ingot.runtime.program.Unary.NOT;
import static dev.ingot.runtime.program.Unary.SIGMOID;
import static dev.ingot.runtime.program.Unary.SIN;
import static dev.ingot.runtime.program.Unary.TANH;
import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.lowering.Method;
import dev.ingot.runtime.program.Formula;
import dev.ingot.runtime.program.Kernel;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.Window;
import dev.ingot.runtime.shape.Dims;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Formulas as post-ops, in routines and as the passes that stand in for those. */
class FormulaTest {
  private static final Formula X = Formula.x();

  private static Formula random(Script s, int depth) {
    return switch (depth == 0 ? s.between(0, 2) : s.between(2, 8)) {
      case 0 -> Formula.of(s.oneOf(-0.5f, 2f));
      case 1, 2 -> X;
      case 3 -> random(s, depth - 1).then(s.oneOf(TANH, SIGMOID, SIN));
      case 4 -> random(s, depth - 1).then(CLIP, -0.5f, 0.75f);
      case 5 ->
          random(s, depth - 1).then(DIV, random(s, depth - 1).then(ABS).then(ADD, Formula.of(1)));
      default ->
          random(s, depth - 1).then(s.oneOf(ADD, SUB, MUL, MAX, PRELU), random(s, depth - 1));
    };
  }

  /** Each level waits for the one inside it. */
  private static Formula nested(int depth) {
    return depth == 0 ? X.then(GATE, X) : nested(depth - 1).then(SUB, X.then(TANH));
  }

  private static Kernel conv(Script s) {
    Value x = s.input(F32, 1, 6, 6, 16).transposed(0, 3, 1, 2);
    return s.k.conv(x, s.weight(F32, 16, 16, 3, 3), null, Window.of(2).pads(1, 1, 1, 1), 1);
  }

  @Test
  void agreesWithTheOracle() {
    Script.checkMany(
        12,
        s -> {
          Dims shape = Dims.of(1, 16, 6, 6);
          Kernel kernel =
              s.chance(0.5)
                  ? conv(s).then("f", random(s, 3))
                  : s.k.unary("f", random(s, 3), s.floats(shape));
          Value y = kernel.then(ADD, s.floats(shape)).then("g", random(s, 2)).as("y");
          s.k.output(s.chance(0.3) ? s.k.concat(1, y, s.floats(shape)).as("both") : y);
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"GENERATED", "WINOGRAD4"})
  void runsInsideItsKernelUnlessItNestsTooDeeply(Method method) {
    for (int depth : new int[] {14, 15}) {
      for (Run run :
          Script.check(
              0,
              Machine.each(2, 1 << 20, method),
              s -> s.k.output(conv(s).then("f", nested(depth)).as("y")))) {
        assertThat(run.step("y", "conv").postOps().contains("f")).isEqualTo(depth == 14);
      }
    }
  }

  @Test
  void refusesWhatIsNoFloat() {
    assertThatThrownBy(() -> X.then(LESS, X)).hasMessage("LESS does not give floats");
    assertThatThrownBy(() -> X.then(NOT)).hasMessage("NOT does not take floats");
  }
}
