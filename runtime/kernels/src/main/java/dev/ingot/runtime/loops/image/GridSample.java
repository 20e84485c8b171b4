package dev.ingot.runtime.loops.image;

import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Sampling;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/**
 * Samples images at the points of a row-major grid. The images and the result have their channels
 * last.
 */
public record GridSample(Resize.Interpolation mode, Sampling.Outside outside, boolean alignCorners)
    implements Loop {
  private static final float FAR = 0x1p40f;

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements x = operands.get(0);
    Elements grid = operands.get(1);
    long points = result.layout().count() / x.size(0) / x.size(1);
    PixelSum sum = new PixelSum(x);
    PixelTaps rows = new PixelTaps();
    PixelTaps columns = new PixelTaps();
    return () -> {
      long target = result.layout().offset();
      long point = grid.layout().offset();
      for (long image = 0; image < x.size(0); image++) {
        long source = x.layout().offset() + image * x.stride(0);
        for (long i = 0; i < points; i++, point += 2, target += x.size(1)) {
          locate(grid.getFloat(point), x.size(3), x.stride(3), columns);
          locate(grid.getFloat(point + 1), x.size(2), x.stride(2), rows);
          sum.write(source, rows, columns, result, target);
        }
      }
    };
  }

  private void locate(float coordinate, long size, long stride, PixelTaps taps) {
    float scaled =
        alignCorners
            ? (coordinate + 1) / 2 * (float) (size - 1)
            : ((coordinate + 1) * (float) size - 1) / 2;
    float position = scaled > FAR ? FAR : scaled < -FAR ? -FAR : scaled;
    float floor = (float) Math.floor(position);
    float past = position - floor;
    long pixel = (long) floor;
    taps.clear();
    switch (mode) {
      case NEAREST -> tap((long) Math.rint(position), 1, size, stride, taps);
      case LINEAR -> {
        tap(pixel, 1 - past, size, stride, taps);
        tap(pixel + 1, past, size, stride, taps);
      }
      case CUBIC -> {
        tap(pixel - 1, outerWeight(past), size, stride, taps);
        tap(pixel, innerWeight(past), size, stride, taps);
        tap(pixel + 1, innerWeight(1 - past), size, stride, taps);
        tap(pixel + 2, outerWeight(1 - past), size, stride, taps);
      }
    }
  }

  /** The cubic weight of a pixel at this distance, for a coefficient of -0.75. */
  private static float innerWeight(float distance) {
    return (1.25f * distance - 2.25f) * distance * distance + 1;
  }

  /** The cubic weight of a pixel at one more than this distance. */
  private static float outerWeight(float distance) {
    return -0.75f * distance * (1 - distance) * (1 - distance);
  }

  private void tap(long pixel, float weight, long size, long stride, PixelTaps taps) {
    if (pixel >= 0 && pixel < size) {
      taps.add(pixel * stride, weight);
    } else if (outside == Sampling.Outside.BORDER
        || (outside != Sampling.Outside.ZEROS && size == 1)) {
      taps.add(pixel < 0 ? 0 : (size - 1) * stride, weight);
    } else if (outside == Sampling.Outside.REFLECTION) {
      long span = alignCorners ? size - 1 : size;
      long mirrored = pixel >= 0 ? pixel : alignCorners ? -pixel : -1 - pixel;
      long within = mirrored % span;
      taps.add((mirrored / span % 2 == 0 ? within : size - 1 - within) * stride, weight);
    }
  }
}
