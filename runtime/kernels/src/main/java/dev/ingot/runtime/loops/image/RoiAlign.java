package dev.ingot.runtime.loops.image;

import dev.ingot.ir.op.Sampling;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.index.IndexLoops;
import java.util.List;
import java.util.stream.Stream;

/**
 * Averages bilinear samples in the bins of regions. The images and the result have their channels
 * last. A bin's weights are a row's times a column's, so each side of a region is worked out once.
 *
 * @param samples how many lie along a bin's side, or 0 for one to each pixel
 */
public record RoiAlign(int samples, float scale, boolean halfPixel) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements x = operands.get(0);
    Elements regions = operands.get(1);
    Elements images = operands.get(2);
    PixelSum sum = new PixelSum(x);
    List<PixelTaps> rows = Stream.generate(PixelTaps::new).limit(result.size(2)).toList();
    List<PixelTaps> columns = Stream.generate(PixelTaps::new).limit(result.size(3)).toList();
    return () -> {
      long target = result.layout().offset();
      for (long region = 0; region < result.size(0); region++) {
        long image = IndexLoops.checked(images, images.layout().offset() + region, x.layout(), 0);
        long corner = regions.layout().offset() + 4 * region;
        locate(
            regions.getFloat(corner),
            regions.getFloat(corner + 2),
            x.size(3),
            x.stride(3),
            columns);
        locate(
            regions.getFloat(corner + 1),
            regions.getFloat(corner + 3),
            x.size(2),
            x.stride(2),
            rows);
        for (PixelTaps row : rows) {
          for (PixelTaps column : columns) {
            sum.write(x.layout().offset() + image * x.stride(0), row, column, result, target);
            target += x.size(1);
          }
        }
      }
    };
  }

  private void locate(float from, float to, long pixels, long stride, List<PixelTaps> bins) {
    float start = from * scale - (halfPixel ? 0.5f : 0);
    float length = to * scale - (halfPixel ? 0.5f : 0) - start;
    float binSize = (halfPixel ? length : Math.max(length, 1)) / bins.size();
    int count = samples > 0 ? samples : (int) Math.ceil(binSize);
    if (count > Sampling.MAX_SAMPLES) {
      throw Sampling.tooLarge(binSize);
    }
    for (int bin = 0; bin < bins.size(); bin++) {
      PixelTaps taps = bins.get(bin);
      taps.clear();
      for (int i = 0; i < count; i++) {
        float position = start + bin * binSize + (i + 0.5f) * binSize / count;
        if (position >= -1 && position <= (float) pixels) {
          float inside = Math.min(Math.max(position, 0), (float) (pixels - 1));
          long pixel = Math.min((long) inside, pixels - 1);
          float past = inside - (float) pixel;
          taps.merge(pixel * stride, (1 - past) / count);
          if (past > 0) {
            taps.merge(Math.min(pixel + 1, pixels - 1) * stride, past / count);
          }
        }
      }
    }
  }
}
