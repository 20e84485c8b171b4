package dev.ingot.tensor.picture;

import java.awt.color.ColorSpace;
import java.awt.color.ICC_Profile;
import java.awt.image.BufferedImage;
import java.awt.image.ColorConvertOp;
import java.awt.image.Raster;
import java.awt.image.WritableRaster;
import java.util.Optional;

/**
 * The meaning of a JPEG's four channels. ImageIO refuses them or misreads them, by its version.
 *
 * @param ycck whether cyan, magenta and yellow are stored as luma and chroma
 * @param profile the colours of the inks, if the file has them
 */
record CmykJpeg(boolean ycck, Optional<ICC_Profile> profile) {
  static final int INKS = 4;
  private static final int BLACK = 3;
  private static final int FULL = 255;
  private static final int NO_CHROMA = 128;

  /** A profile that is damaged or not for inks counts as none, as it does in viewers. */
  static CmykJpeg of(boolean ycck, byte[] profile) {
    try {
      return new CmykJpeg(
          ycck,
          Optional.of(ICC_Profile.getInstance(profile))
              .filter(found -> found.getColorSpaceType() == ColorSpace.TYPE_CMYK));
    } catch (IllegalArgumentException noProfile) {
      return new CmykJpeg(ycck, Optional.empty());
    }
  }

  /** Converts the channels as they are stored. */
  BufferedImage toRgb(Raster stored) {
    int width = stored.getWidth();
    BufferedImage picture =
        new BufferedImage(width, stored.getHeight(), BufferedImage.TYPE_3BYTE_BGR);
    Optional<ColorConvertOp> managed =
        profile.map(
            inks ->
                new ColorConvertOp(
                    new ICC_Profile[] {inks, ICC_Profile.getInstance(ColorSpace.CS_sRGB)}, null));
    WritableRaster inks = stored.createCompatibleWritableRaster(width, 1);
    int[] row = new int[width * INKS];
    for (int y = 0; y < stored.getHeight(); y++) {
      stored.getPixels(0, y, width, 1, row);
      toInks(row);
      WritableRaster target = picture.getRaster().createWritableChild(0, y, width, 1, 0, 0, null);
      if (managed.isPresent()) {
        inks.setPixels(0, 0, width, 1, row);
        target.setRect(managed.get().filter(inks, null));
      } else {
        target.setPixels(0, 0, width, 1, unmanaged(row));
      }
    }
    return picture;
  }

  /** Photoshop stores 0 for full ink, and all other programs have followed it. */
  private void toInks(int[] row) {
    for (int at = 0; at < row.length; at += INKS) {
      if (ycck) {
        int luma = row[at];
        int blue = row[at + 1] - NO_CHROMA;
        int red = row[at + 2] - NO_CHROMA;
        row[at] = level(luma + 1.402f * red);
        row[at + 1] = level(luma - 0.344136f * blue - 0.714136f * red);
        row[at + 2] = level(luma + 1.772f * blue);
      }
      for (int ink = ycck ? BLACK : 0; ink < INKS; ink++) {
        row[at + ink] = FULL - row[at + ink];
      }
    }
  }

  private static int[] unmanaged(int[] inks) {
    int[] rgb = new int[inks.length / INKS * Pixels.CHANNELS];
    for (int i = 0; i < rgb.length; i++) {
      int at = i / Pixels.CHANNELS * INKS;
      float ink = inks[at + i % Pixels.CHANNELS] / (float) FULL;
      rgb[i] = level(FULL * Pixels.reflected(ink, inks[at + BLACK] / (float) FULL));
    }
    return rgb;
  }

  private static int level(float value) {
    return Math.max(0, Math.min(FULL, Math.round(value)));
  }
}
