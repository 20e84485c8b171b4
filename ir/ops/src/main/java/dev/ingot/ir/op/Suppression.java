package dev.ingot.ir.op;

import dev.ingot.tensor.Tensor;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The reference evaluation of {@code non_max_suppression}. */
final class Suppression {
  /** A box in {@code f32}, since doubles would decide some overlaps at the threshold otherwise. */
  private record Rectangle(float left, float right, float top, float bottom) {
    static Rectangle of(Tensor boxes, int index, boolean centered) {
      float a = (float) boxes.getDouble(4 * index);
      float b = (float) boxes.getDouble(4 * index + 1);
      float c = (float) boxes.getDouble(4 * index + 2);
      float d = (float) boxes.getDouble(4 * index + 3);
      return centered
          ? new Rectangle(a - c / 2, a + c / 2, b - d / 2, b + d / 2)
          : new Rectangle(Math.min(a, c), Math.max(a, c), Math.min(b, d), Math.max(b, d));
    }

    float area() {
      return (right - left) * (bottom - top);
    }

    boolean overlaps(Rectangle other, float iou) {
      float width = Math.min(right, other.right) - Math.max(left, other.left);
      float height = Math.min(bottom, other.bottom) - Math.max(top, other.top);
      float shared = width * height;
      return width > 0 && height > 0 && shared / (area() + other.area() - shared) > iou;
    }
  }

  private Suppression() {}

  static Tensor evaluate(Evaluation in) {
    Tensor scores = in.operand(1);
    Tensor y = in.fromLongs(i -> -1);
    int next = 0;
    for (int image = 0; image < scores.size(0); image++) {
      for (int category = 0; category < scores.size(1); category++) {
        for (int box : kept(in, image, category)) {
          y.setLong(next++, image);
          y.setLong(next++, category);
          y.setLong(next++, box);
        }
      }
    }
    return y;
  }

  private static List<Integer> kept(Evaluation in, int image, int category) {
    Tensor scores = in.operand(1);
    int count = (int) scores.size(2);
    int first = (image * (int) scores.size(1) + category) * count;
    List<Integer> candidates =
        IntStream.range(0, count)
            .filter(
                box -> in.count() < 4 || scores.getDouble(first + box) > in.operand(3).getDouble(0))
            .boxed()
            .sorted(
                Comparator.comparing(box -> first + box, Sequence.elementOrder(scores).reversed()))
            .toList();
    long most = in.get(Attributes.SIZE).value();
    float iou = (float) in.operand(2).getDouble(0);
    boolean centered = in.get(DataDependent.CENTERED);
    Map<Integer, Rectangle> kept = new LinkedHashMap<>();
    for (int box : candidates) {
      Rectangle next = Rectangle.of(in.operand(0), image * count + box, centered);
      if (kept.size() < most
          && kept.values().stream().noneMatch(better -> better.overlaps(next, iou))) {
        kept.put(box, next);
      }
    }
    return List.copyOf(kept.keySet());
  }
}
