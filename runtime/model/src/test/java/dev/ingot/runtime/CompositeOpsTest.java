package dev.ingot.runtime;

import static dev.ingot.ir.op.Binary.ADD;
import static dev.ingot.ir.op.Unary.TANH;
import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.op.Composite;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Composite ops as post-ops, in JIT kernels and as the passes that stand in for those. */
class CompositeOpsTest {
  private static KernelBuilder conv(Script s) {
    Value x = s.input(F32, 1, 6, 6, 16).transposed(0, 3, 1, 2);
    return s.k.conv(x, s.weight(F32, 16, 16, 3, 3), null, WindowGeometry.of(2).pads(1, 1, 1, 1), 1);
  }

  @Test
  void agreesWithTheOracle() {
    Script.checkMany(
        12,
        s -> {
          Dims shape = Dims.of(1, 16, 6, 6);
          KernelBuilder kernel =
              s.chance(0.5)
                  ? conv(s).then(s.oneOf(Composite.SOFTSIGN, Composite.SWISH))
                  : s.k.unary(s.oneOf(Composite.values()), s.floats(shape));
          Value y =
              kernel
                  .then(ADD, s.floats(shape))
                  .then(s.oneOf(Composite.SOFTSIGN, Composite.SWISH))
                  .as("y");
          s.k.output(s.chance(0.3) ? s.k.concat(1, y, s.floats(shape)).as("both") : y);
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"GENERATED", "WINOGRAD4"})
  void runsInsideItsKernelIfThatHasAllItsFunctions(Method method) {
    for (Composite op : Composite.values()) {
      for (Run run :
          Script.check(
              0,
              Machine.each(2, 1 << 20, method),
              s -> s.k.output(conv(s).then(TANH).then(op).as("y")))) {
        assertThat(run.step("y", "conv").postOps().contains(op.mnemonic()))
            .isEqualTo(op != Composite.TAN);
      }
    }
  }
}
