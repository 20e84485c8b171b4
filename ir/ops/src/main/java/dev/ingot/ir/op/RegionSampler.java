package dev.ingot.ir.op;

import dev.ingot.tensor.Tensor;
import java.util.stream.DoubleStream;

/** The reference evaluation of {@code roi_align}. */
final class RegionSampler {
  private RegionSampler() {}

  static Tensor evaluate(Evaluation in) {
    long[] shape = in.shape();
    int columns = (int) shape[3];
    int bins = (int) shape[2] * columns;
    int channels = (int) shape[1];
    return in.fromDoubles(
        i -> {
          int region = i / bins / channels;
          int plane =
              Indexing.checkedIndex(in.operand(2).getLong(region), in.operand(0).size(0)) * channels
                  + i / bins % channels;
          return pool(
              in,
              plane,
              positions(in, region, 2, i % bins / columns),
              positions(in, region, 3, i % columns));
        });
  }

  /**
   * Returns where one bin is sampled along an axis. Floats decide their number, as in ONNX Runtime.
   */
  private static float[] positions(Evaluation in, int region, int axis, int bin) {
    boolean halfPixel = in.get(Sampling.HALF_PIXEL);
    float shift = halfPixel ? 0.5f : 0;
    int corner = 4 * region + (axis == 2 ? 1 : 0);
    float start = (float) in.operand(1).getDouble(corner) * in.get(Sampling.SCALE) - shift;
    float end = (float) in.operand(1).getDouble(corner + 2) * in.get(Sampling.SCALE) - shift;
    float size = (halfPixel ? end - start : Math.max(end - start, 1)) / (float) in.shape()[axis];
    int count = in.get(Sampling.SAMPLES) > 0 ? in.get(Sampling.SAMPLES) : (int) Math.ceil(size);
    if (count > Sampling.MAX_SAMPLES) {
      throw Sampling.tooLarge(size);
    }
    float[] positions = new float[Math.max(count, 0)];
    for (int i = 0; i < positions.length; i++) {
      positions[i] = start + bin * size + (i + 0.5f) * size / count;
    }
    return positions;
  }

  private static double pool(Evaluation in, int plane, float[] rows, float[] columns) {
    DoubleStream.Builder terms = DoubleStream.builder();
    for (float row : rows) {
      for (float column : columns) {
        addTerms(in.operand(0), plane, row, column, terms);
      }
    }
    return in.get(Sampling.POOLING) == Sampling.Pooling.MAX
        ? terms.build().max().orElse(0)
        : terms.build().reduce(0, Double::sum) / Math.max(rows.length * columns.length, 1);
  }

  /**
   * Adds the weighted pixels around a point. One more than a pixel outside the image reads zero. A
   * pixel of no weight is not read, so an infinity there does no harm.
   */
  private static void addTerms(
      Tensor x, int plane, double row, double column, DoubleStream.Builder terms) {
    int height = (int) x.size(2);
    int width = (int) x.size(3);
    if (!(row >= -1 && row <= height && column >= -1 && column <= width)) {
      terms.add(0);
      return;
    }
    double down = Math.min(Math.max(row, 0), height - 1);
    double across = Math.min(Math.max(column, 0), width - 1);
    for (int i = (int) down; i < (int) down + 2; i++) {
      for (int j = (int) across; j < (int) across + 2; j++) {
        double weight = (1 - Math.abs(down - i)) * (1 - Math.abs(across - j));
        boolean counts = i < height && j < width && weight > 0;
        terms.add(counts ? weight * x.getDouble((plane * height + i) * width + j) : 0);
      }
    }
  }
}
