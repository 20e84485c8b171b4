package dev.ingot.runtime.loops.numeric;

import java.util.Arrays;

/**
 * A fast Fourier transform of one length. A power of two is transformed by radix 2. Any other
 * length becomes a convolution with a chirp, by Bluestein's method.
 */
final class Fft {
  private final int length;

  /** The power of two that the butterflies work on. */
  private final int size;

  /** The roots of unity for the butterflies of span {@code s} start at index {@code s}. */
  private final Complex roots;

  private final Complex chirp;

  /** The spectrum of the conjugate chirp, over the size. */
  private final Complex filter;

  private final Complex work;

  /** A vector of complex numbers. */
  private static final class Complex {
    final double[] real;
    final double[] imaginary;

    Complex(double[] real, double[] imaginary) {
      this.real = real;
      this.imaginary = imaginary;
    }

    Complex(int count) {
      this(new double[count], new double[count]);
    }

    void setPolar(int index, double magnitude, double angle) {
      real[index] = magnitude * Math.cos(angle);
      imaginary[index] = magnitude * Math.sin(angle);
    }

    /** Sets the first {@code count} elements to those of {@code a} times those of {@code b}. */
    void setProduct(Complex a, Complex b, int count) {
      for (int i = 0; i < count; i++) {
        double product = a.real[i] * b.real[i] - a.imaginary[i] * b.imaginary[i];
        imaginary[i] = a.real[i] * b.imaginary[i] + a.imaginary[i] * b.real[i];
        real[i] = product;
      }
    }
  }

  Fft(int length) {
    this.length = length;
    boolean direct = Integer.bitCount(length) == 1;
    size = direct ? length : Math.multiplyExact(Integer.highestOneBit(length), 4);
    roots = new Complex(size);
    for (int i = 1; i < size; i++) {
      int span = Integer.highestOneBit(i);
      roots.setPolar(i, 1, -Math.PI * (i - span) / span);
    }
    chirp = new Complex(direct ? 0 : length);
    filter = new Complex(direct ? 0 : size);
    work = new Complex(direct ? 0 : size);
    if (!direct) {
      for (int i = 0; i < length; i++) {
        double angle = Math.PI * ((long) i * i % (2L * length)) / length;
        chirp.setPolar(i, 1, -angle);
        filter.setPolar(i, 1.0 / size, angle);
        filter.setPolar((size - i) % size, 1.0 / size, angle);
      }
      radix2(filter.real, filter.imaginary);
    }
  }

  /** Transforms the numbers with these parts, in place. */
  void transform(double[] real, double[] imaginary) {
    if (size == length) {
      radix2(real, imaginary);
      return;
    }
    Complex signal = new Complex(real, imaginary);
    work.setProduct(signal, chirp, length);
    Arrays.fill(work.real, length, size, 0);
    Arrays.fill(work.imaginary, length, size, 0);
    radix2(work.real, work.imaginary);
    work.setProduct(work, filter, size);
    // Swapping the parts makes the transform its inverse.
    radix2(/* real= */ work.imaginary, /* imaginary= */ work.real);
    signal.setProduct(work, chirp, length);
  }

  private void radix2(double[] real, double[] imaginary) {
    reverseBits(real);
    reverseBits(imaginary);
    for (int span = 1; span < size; span *= 2) {
      for (int start = 0; start < size; start += 2 * span) {
        for (int k = 0; k < span; k++) {
          int low = start + k;
          int high = low + span;
          double cos = roots.real[span + k];
          double sin = roots.imaginary[span + k];
          double turnedReal = real[high] * cos - imaginary[high] * sin;
          double turnedImaginary = real[high] * sin + imaginary[high] * cos;
          real[high] = real[low] - turnedReal;
          imaginary[high] = imaginary[low] - turnedImaginary;
          real[low] += turnedReal;
          imaginary[low] += turnedImaginary;
        }
      }
    }
  }

  private void reverseBits(double[] values) {
    int shift = Integer.numberOfLeadingZeros(size) + 1;
    for (int i = 1; i < size; i++) {
      int mirror = Integer.reverse(i) >>> shift;
      if (i < mirror) {
        double held = values[i];
        values[i] = values[mirror];
        values[mirror] = held;
      }
    }
  }
}
