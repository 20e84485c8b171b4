package dev.ingot.tensor.picture;

import java.awt.color.ColorSpace;
import java.awt.color.ICC_ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;

/** Reads the pixels of any {@link BufferedImage} as red, green and blue from 0 to 1, on white. */
public final class Pixels {
  /** Red, green and blue. */
  public static final int CHANNELS = 3;

  private Pixels() {}

  /** Returns the channels of each pixel in a row. */
  public static float[] row(BufferedImage picture, int y) {
    return isMisreadAsRgb(picture.getColorModel()) ? fromSamples(picture, y) : fromRgb(picture, y);
  }

  /**
   * {@code getRGB} takes grey, and inks without a profile, for linear light and brightens them. It
   * also keeps only 8 bits.
   */
  private static boolean isMisreadAsRgb(ColorModel model) {
    ColorSpace space = model.getColorSpace();
    return model.getNumColorComponents() == 1
        || (space.getType() == ColorSpace.TYPE_CMYK && !(space instanceof ICC_ColorSpace))
        || (space.isCS_sRGB() && model.getComponentSize(0) > Byte.SIZE);
  }

  private static float[] fromSamples(BufferedImage picture, int y) {
    ColorModel model = picture.getColorModel();
    int colors = model.getNumColorComponents();
    float[] row = new float[picture.getWidth() * CHANNELS];
    float[] samples = new float[model.getNumComponents()];
    Object pixel = null;
    for (int x = 0; x < picture.getWidth(); x++) {
      pixel = picture.getRaster().getDataElements(x, y, pixel);
      model.getNormalizedComponents(pixel, samples, 0);
      for (int channel = 0; channel < CHANNELS; channel++) {
        float value =
            switch (colors) {
              case 1 -> samples[0];
              case CHANNELS -> samples[channel];
              default -> reflected(samples[channel], samples[CHANNELS]);
            };
        row[x * CHANNELS + channel] = onWhite(value, model.hasAlpha() ? samples[colors] : 1);
      }
    }
    return row;
  }

  private static float[] fromRgb(BufferedImage picture, int y) {
    int width = picture.getWidth();
    int[] pixels = picture.getRGB(0, y, width, 1, null, 0, width);
    float[] row = new float[width * CHANNELS];
    for (int i = 0; i < row.length; i++) {
      int pixel = pixels[i / CHANNELS];
      int shift = Byte.SIZE * (CHANNELS - 1 - i % CHANNELS);
      row[i] = onWhite((pixel >> shift & 0xFF) / 255f, (pixel >>> 24) / 255f);
    }
    return row;
  }

  /** Returns the light that an ideal ink and black leave, as Pillow computes it. */
  static float reflected(float ink, float black) {
    return (1 - ink) * (1 - black);
  }

  private static float onWhite(float value, float opacity) {
    return value * opacity + (1 - opacity);
  }
}
