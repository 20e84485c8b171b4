package dev.ingot.samples.ocr;

import dev.ingot.tensor.Tensor;
import java.awt.geom.Point2D;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * What the detector gives: for each pixel, how likely it is to lie in the core of a line of text.
 */
final class TextMap {

  private static final double MIN_PIXEL = 0.3;
  private static final double MIN_MEAN = 0.6;
  private static final double MIN_SIDE = 3;

  /** From a tighter box, the recogniser often drops the spaces between words. */
  private static final double GROWTH = 2;

  private final float[] likelihoods;
  private final int width;
  private final int height;

  /** Takes {@code f32[1, 1, height, width]}. */
  TextMap(Tensor map) {
    this.likelihoods = map.toFloatArray();
    this.height = (int) map.size(2);
    this.width = (int) map.size(3);
  }

  /** Returns a box around each line of text, in a picture of the given size. */
  List<BoundingBox> boxes(int pictureWidth, int pictureHeight) {
    double wide = (double) pictureWidth / width;
    double high = (double) pictureHeight / height;
    BitSet unseen = new BitSet();
    for (int pixel = 0; pixel < likelihoods.length; pixel++) {
      unseen.set(pixel, likelihoods[pixel] > MIN_PIXEL);
    }
    List<BoundingBox> boxes = new ArrayList<>();
    for (int start = unseen.nextSetBit(0); start >= 0; start = unseen.nextSetBit(start)) {
      List<Integer> patch = takePatch(start, unseen);
      if (patch.stream().mapToDouble(pixel -> likelihoods[pixel]).average().orElseThrow()
          >= MIN_MEAN) {
        BoundingBox core =
            BoundingBox.around(patch.stream().map(pixel -> middle(pixel, wide, high)).toList());
        if (Math.min(core.width(), core.height()) >= MIN_SIDE * Math.min(wide, high)) {
          // The detector was trained on boxes that were shrunk by their area over their perimeter.
          boxes.add(
              core.grownBy(
                  GROWTH * core.width() * core.height() / (2 * (core.width() + core.height()))));
        }
      }
    }
    return boxes;
  }

  private Point2D middle(int pixel, double wide, double high) {
    int row = pixel / width;
    return new Point2D.Double((pixel % width + 0.5) * wide, (row + 0.5) * high);
  }

  /** Takes from {@code unseen} all pixels that hang together with {@code start}. */
  private List<Integer> takePatch(int start, BitSet unseen) {
    List<Integer> patch = new ArrayList<>(List.of(start));
    unseen.clear(start);
    for (int next = 0; next < patch.size(); next++) {
      int column = patch.get(next) % width;
      int row = patch.get(next) / width;
      for (int y = Math.max(row - 1, 0); y <= Math.min(row + 1, height - 1); y++) {
        for (int x = Math.max(column - 1, 0); x <= Math.min(column + 1, width - 1); x++) {
          if (unseen.get(y * width + x)) {
            unseen.clear(y * width + x);
            patch.add(y * width + x);
          }
        }
      }
    }
    return patch;
  }
}
