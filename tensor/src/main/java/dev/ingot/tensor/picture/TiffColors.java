package dev.ingot.tensor.picture;

import static javax.imageio.plugins.tiff.BaselineTIFFTagSet.COMPRESSION_JPEG;
import static javax.imageio.plugins.tiff.BaselineTIFFTagSet.PHOTOMETRIC_INTERPRETATION_CMYK;
import static javax.imageio.plugins.tiff.BaselineTIFFTagSet.PHOTOMETRIC_INTERPRETATION_Y_CB_CR;
import static javax.imageio.plugins.tiff.BaselineTIFFTagSet.TAG_COMPRESSION;
import static javax.imageio.plugins.tiff.BaselineTIFFTagSet.TAG_PHOTOMETRIC_INTERPRETATION;

import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentColorModel;
import java.io.IOException;

/** Corrects or refuses the TIFF files to which ImageIO gives wrong colours. */
final class TiffColors {
  private TiffColors() {}

  static BufferedImage corrected(BufferedImage picture, TiffTags tags) throws IOException {
    ColorModel model = picture.getColorModel();
    if (tags.has(TAG_PHOTOMETRIC_INTERPRETATION, PHOTOMETRIC_INTERPRETATION_CMYK)) {
      if (model.getColorSpace().getType() != ColorSpace.TYPE_CMYK) {
        throw new IOException("its pixels are CMYK, but its colour profile is not");
      }
      if (tags.has(TAG_COMPRESSION, COMPRESSION_JPEG)) {
        // Some versions of the JDK invert these inks.
        throw new IOException("a TIFF file in CMYK needs another compression than JPEG");
      }
    }
    if (tags.has(TAG_PHOTOMETRIC_INTERPRETATION, PHOTOMETRIC_INTERPRETATION_Y_CB_CR)
        && model.getColorSpace().equals(ColorSpace.getInstance(ColorSpace.CS_LINEAR_RGB))) {
      // The decoder computes sRGB, and labels it as linear.
      ColorModel srgb =
          new ComponentColorModel(
              ColorSpace.getInstance(ColorSpace.CS_sRGB),
              model.hasAlpha(),
              model.isAlphaPremultiplied(),
              model.getTransparency(),
              model.getTransferType());
      return new BufferedImage(srgb, picture.getRaster(), model.isAlphaPremultiplied(), null);
    }
    return picture;
  }
}
