package dev.ingot.runtime.loops.numeric;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/** The Fourier transform of each line of a row-major {@code [..., length, 2]}, in doubles. */
public record FftLoop(boolean inverse) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    return () -> transformLines(operands.get(0), result);
  }

  /** The inverse transform is the forward one with the two parts swapped, on both sides. */
  private void transformLines(Elements source, Elements result) {
    int length = (int) source.layout().shape().fromEnd(2);
    Fft fft = new Fft(length);
    double[] real = new double[length];
    double[] imaginary = new double[length];
    for (long start = 0; start < source.layout().count(); start += 2L * length) {
      long from = source.layout().offset() + start;
      boolean finite = true;
      for (int i = 0; i < length; i++) {
        real[i] = source.getFloat(from + 2L * i);
        imaginary[i] = source.getFloat(from + 2L * i + 1);
        finite &= Double.isFinite(real[i] + imaginary[i]);
      }
      // Which bins an infinity would leave infinite depends on the algorithm, so all are NaN.
      double scale = finite ? 1.0 / (inverse ? length : 1) : Double.NaN;
      fft.transform(inverse ? imaginary : real, inverse ? real : imaginary);
      long to = result.layout().offset() + start;
      for (int i = 0; i < length; i++) {
        result.setFloat(to + 2L * i, (float) (real[i] * scale));
        result.setFloat(to + 2L * i + 1, (float) (imaginary[i] * scale));
      }
    }
  }
}
