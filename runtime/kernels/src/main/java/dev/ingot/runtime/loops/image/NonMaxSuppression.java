package dev.ingot.runtime.loops.image;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.reduce.SortKeys;
import java.util.Arrays;
import java.util.List;

/**
 * Keeps the best boxes that overlap no better one. All tensors are row-major.
 *
 * @param most how many boxes to keep of each image and class
 */
public record NonMaxSuppression(int most, boolean centered) implements Loop {
  /** A kept box is its left, right, top, bottom and area. */
  private static final int FIELDS = 5;

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    return () -> run(result, operands);
  }

  private void run(Elements result, List<Elements> operands) {
    Elements boxes = operands.get(0);
    Elements scores = operands.get(1);
    float iou = operands.get(2).getFloat(operands.get(2).layout().offset());
    int count = (int) scores.size(2);
    long[] candidates = new long[count];
    float[] kept = new float[FIELDS * Math.min(most, count)];
    long next = result.layout().offset();
    for (long image = 0; image < scores.size(0); image++) {
      for (long category = 0; category < scores.size(1); category++) {
        int found = rank(operands, (image * scores.size(1) + category) * count, candidates);
        int end = 0;
        for (int i = 0; i < found && end < kept.length; i++) {
          int box = (int) candidates[i];
          read(boxes, boxes.layout().offset() + 4 * (image * count + box), kept, end);
          if (!overlapsEarlier(kept, end, iou)) {
            end += FIELDS;
            result.setLong(next++, image);
            result.setLong(next++, category);
            result.setLong(next++, box);
          }
        }
      }
    }
    for (long end = result.layout().offset() + result.layout().count(); next < end; next++) {
      result.setLong(next, -1);
    }
  }

  /** Lists the boxes that score enough, best first, in the low halves of {@code candidates}. */
  private static int rank(List<Elements> operands, long first, long[] candidates) {
    Elements scores = operands.get(1);
    boolean filters = operands.size() > 3;
    float least = filters ? operands.get(3).getFloat(operands.get(3).layout().offset()) : 0;
    long start = scores.layout().offset() + first;
    int found = 0;
    for (int box = 0; box < candidates.length; box++) {
      if (!filters || scores.getFloat(start + box) > least) {
        candidates[found++] = (~SortKeys.of(scores, start + box) << Integer.SIZE) | box;
      }
    }
    Arrays.sort(candidates, 0, found);
    return found;
  }

  private void read(Elements boxes, long index, float[] kept, int at) {
    for (int axis = 0; axis < 2; axis++) {
      float first = boxes.getFloat(index + axis);
      float second = boxes.getFloat(index + axis + 2);
      kept[at + 2 * axis] = centered ? first - second / 2 : Math.min(first, second);
      kept[at + 2 * axis + 1] = centered ? first + second / 2 : Math.max(first, second);
    }
    kept[at + 4] = (kept[at + 1] - kept[at]) * (kept[at + 3] - kept[at + 2]);
  }

  private static boolean overlapsEarlier(float[] kept, int at, float iou) {
    float left = kept[at];
    float right = kept[at + 1];
    float top = kept[at + 2];
    float bottom = kept[at + 3];
    for (int i = 0; i < at; i += FIELDS) {
      // One branch, which is seldom taken, is far cheaper than four that chance decides.
      int meets =
          (kept[i] < right ? 1 : 0)
              & (kept[i + 1] > left ? 1 : 0)
              & (kept[i + 2] < bottom ? 1 : 0)
              & (kept[i + 3] > top ? 1 : 0);
      if (meets != 0) {
        float width = Math.min(right, kept[i + 1]) - Math.max(left, kept[i]);
        float height = Math.min(bottom, kept[i + 3]) - Math.max(top, kept[i + 2]);
        float shared = width * height;
        if (width > 0 && height > 0 && shared / (kept[i + 4] + kept[at + 4] - shared) > iou) {
          return true;
        }
      }
    }
    return false;
  }
}
