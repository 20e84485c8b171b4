package dev.ingot.runtime;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;

/** The sizes of a random convolution, whose result is never empty. */
record ConvolutionSizes(Dims x, Dims kernel, WindowGeometry window, int groups, long in, long out) {
  static ConvolutionSizes random(Script s) {
    int rank = s.oneOf(1, 2, 2, 2, 3);
    int groups = s.oneOf(1, 1, 1, 2, 3, 8, 16, 20);
    long in = groups > 3 ? s.oneOf(1, 1, 2) : s.oneOf(1, 3, 5, 8, 16, 19);
    long out = groups > 3 ? s.oneOf(1, 1, 2) : s.oneOf(1, 3, 8, 10, 16, 33);
    Dims kernel =
        s.chance(0.3) ? Dims.filled(rank, 1) : Dims.of(s.sizes(rank, 1, rank == 3 ? 2 : 3));
    WindowGeometry window =
        WindowGeometry.of(rank)
            .strides(s.sizes(rank, 1, s.oneOf(1, 3)))
            .dilations(s.sizes(rank, 1, s.oneOf(1, 1, 2, 4)))
            .pads(s.sizes(2 * rank, 0, s.oneOf(0, 1, 1, rank == 3 ? 2 : 4)));
    int slack = s.oneOf(1, new int[] {0, 30, 6, 2}[rank]);
    Dims pixels =
        Dims.generate(
            rank,
            axis ->
                Math.max(
                        1,
                        window.extent(kernel, axis)
                            - window.padsBefore().get(axis)
                            - window.padsAfter().get(axis))
                    + s.between(0, slack));
    return new ConvolutionSizes(
        Dims.of(s.between(1, 2), in * groups).append(pixels), kernel, window, groups, in, out);
  }

  ConvolutionSizes withPadsSmallerThanItsWindow() {
    int rank = window.rank();
    Dims pads =
        Dims.generate(
            2 * rank, i -> Math.min(window.pads().get(i), window.extent(kernel, i % rank) - 1));
    Dims pixels =
        Dims.generate(
            rank,
            axis ->
                Math.max(
                    x.get(2 + axis),
                    window.extent(kernel, axis) - pads.get(axis) - pads.get(rank + axis)));
    return new ConvolutionSizes(
        x.range(0, 2).append(pixels), kernel, window.pads(pads.toArray()), groups, in, out);
  }

  Dims weights() {
    return Dims.of(out * groups, in).append(kernel);
  }

  Dims result(long channels) {
    return Dims.of(x.get(0), channels).append(window.positions(x.from(2), kernel));
  }
}
