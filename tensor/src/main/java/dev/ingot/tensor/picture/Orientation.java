package dev.ingot.tensor.picture;

import java.awt.image.BufferedImage;
import java.awt.image.Raster;
import java.awt.image.WritableRaster;

/**
 * EXIF's orientations 1 to 8. Each is named for the sides of the scene at which the first stored
 * row and the first stored column lie.
 */
enum Orientation {
  TOP_LEFT(false, false, false),
  TOP_RIGHT(false, true, false),
  BOTTOM_RIGHT(false, true, true),
  BOTTOM_LEFT(false, false, true),
  LEFT_TOP(true, false, false),
  RIGHT_TOP(true, true, false),
  RIGHT_BOTTOM(true, true, true),
  LEFT_BOTTOM(true, false, true);

  // The way to an upright picture, in order.
  private final boolean transposes;
  private final boolean flipsX;
  private final boolean flipsY;

  Orientation(boolean transposes, boolean flipsX, boolean flipsY) {
    this.transposes = transposes;
    this.flipsX = flipsX;
    this.flipsY = flipsY;
  }

  /** Any other number stands for upright. Cameras write 0 when they do not know. */
  static Orientation of(int number) {
    return number >= 1 && number <= values().length ? values()[number - 1] : TOP_LEFT;
  }

  /** Moves the pixels as they are, so that no depth or colour is lost. */
  BufferedImage upright(BufferedImage stored) {
    if (this == TOP_LEFT) {
      return stored;
    }
    Raster from = stored.getRaster();
    int width = transposes ? from.getHeight() : from.getWidth();
    int height = transposes ? from.getWidth() : from.getHeight();
    WritableRaster to = from.createCompatibleWritableRaster(width, height);
    Object pixel = null;
    for (int y = 0; y < height; y++) {
      for (int x = 0; x < width; x++) {
        pixel = from.getDataElements(transposes ? y : x, transposes ? x : y, pixel);
        to.setDataElements(flipsX ? width - 1 - x : x, flipsY ? height - 1 - y : y, pixel);
      }
    }
    return new BufferedImage(stored.getColorModel(), to, stored.isAlphaPremultiplied(), null);
  }
}
