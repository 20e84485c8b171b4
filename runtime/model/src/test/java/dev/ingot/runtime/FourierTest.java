package dev.ingot.runtime;

import dev.ingot.ir.op.Fourier;
import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.shape.Dims;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The FFT, against the plain sums of the op's evaluation. */
class FourierTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 8, 12, 97, 256, 400})
  void agreesWithTheOracleInBothDirections(int length) {
    Script.check(
        length,
        s -> {
          for (boolean inverse : new boolean[] {false, true}) {
            OpCall dft = OpCall.of(Fourier.DFT).with(Fourier.INVERSE, inverse);
            s.k.output(s.k.call(dft, s.floats(Dims.of(3, length, 2))).as(s.name()));
          }
        });
  }
}
