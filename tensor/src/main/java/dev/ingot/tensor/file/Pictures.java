package dev.ingot.tensor.file;

import dev.ingot.tensor.IngotException;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

/**
 * Reads pictures in the formats of {@link ImageIO}, and looks at their size before their pixels.
 */
public final class Pictures {
  private Pictures() {}

  /** Reads a file, such as a PNG or a JPEG. */
  public static BufferedImage read(Path file) {
    try (InputStream in = Files.newInputStream(file);
        ImageInputStream stream = new MemoryCacheImageInputStream(in)) {
      Iterator<ImageReader> readers = ImageIO.getImageReaders(stream);
      if (!readers.hasNext()) {
        throw new IngotException(file + ": this is no picture in a format that Java reads");
      }
      return decode(readers.next(), stream);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  private static BufferedImage decode(ImageReader reader, ImageInputStream stream)
      throws IOException {
    try {
      reader.setInput(stream, true, true);
      long width = reader.getWidth(0);
      long height = reader.getHeight(0);
      if (width * height > Limits.PICTURE_PIXELS || Math.max(width, height) > Limits.PICTURE_SIDE) {
        throw new IOException(
            "it is %d by %d, but a picture may have at most %d pixels, and %d along a side"
                .formatted(width, height, Limits.PICTURE_PIXELS, Limits.PICTURE_SIDE));
      }
      return reader.read(0);
    } catch (RuntimeException e) {
      // Java's decoders answer many damaged files with unchecked exceptions.
      throw new IOException("the picture is damaged", e);
    } finally {
      reader.dispose();
    }
  }
}
