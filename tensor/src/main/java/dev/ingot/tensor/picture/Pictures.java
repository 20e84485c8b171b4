package dev.ingot.tensor.picture;

import dev.ingot.tensor.limit.Limits;
import java.awt.image.BufferedImage;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

/** Reads pictures in the formats of {@link ImageIO}: whole, upright and in their right colours. */
public final class Pictures {
  private static final String CUT_OFF = "the picture is cut off";

  /**
   * The warnings after which the JPEG decoder makes up pixels. It also warns of padding and of odd
   * metadata, which many cameras write.
   */
  private static final Pattern LOST_PIXELS =
      Pattern.compile("(?i)truncated file|premature end|bad huffman code|instead of RST");

  private Pictures() {}

  /** Bytes hold no sound picture. The message is worded to follow the name of their source. */
  public static final class BadPictureException extends Exception {
    private static final long serialVersionUID = 1L;

    private BadPictureException(String message) {
      super(message);
    }

    private BadPictureException(String message, IOException cause) {
      super(message, cause);
    }
  }

  /** Reads a picture, such as a PNG or a JPEG, from a stream, which stays open. */
  public static BufferedImage read(InputStream in) throws BadPictureException {
    try (ImageInputStream stream = new MeasuredStream(in)) {
      Metadata metadata = Metadata.read(stream);
      Iterator<ImageReader> readers = ImageIO.getImageReaders(stream);
      if (!readers.hasNext()) {
        throw new BadPictureException("this is no picture in a format that Java reads");
      }
      // The TIFF decoder goes on without the tags that are missing, such as a palette.
      if (metadata.tiff().end() > 0 && metadata.tiff().end() > stream.length()) {
        throw new EOFException();
      }
      return metadata.orientation().upright(decode(readers.next(), stream, metadata));
    } catch (IOException e) {
      boolean early = e instanceof EOFException || e.getCause() instanceof EOFException;
      throw new BadPictureException("cannot be read: " + (early ? CUT_OFF : e.getMessage()), e);
    }
  }

  private static BufferedImage decode(
      ImageReader reader, ImageInputStream stream, Metadata metadata) throws IOException {
    List<String> warnings = new ArrayList<>();
    try {
      reader.addIIOReadWarningListener((source, warning) -> warnings.add(warning));
      reader.setInput(stream, true, true);
      checkSize(reader.getWidth(0), reader.getHeight(0));
      BufferedImage picture =
          metadata.cmykJpeg().isPresent()
              ? metadata.cmykJpeg().get().toRgb(reader.readRaster(0, null))
              : reader.read(0);
      for (String warning : warnings) {
        if (LOST_PIXELS.matcher(warning).find()) {
          throw new IOException(CUT_OFF + " or damaged: " + warning);
        }
      }
      return TiffColors.corrected(picture, metadata.tiff());
    } catch (RuntimeException e) {
      // Java's decoders answer many damaged files with unchecked exceptions.
      throw new IOException("the picture is damaged", e);
    } finally {
      reader.dispose();
    }
  }

  private static void checkSize(long width, long height) throws IOException {
    if (width * height > Limits.PICTURE_PIXELS || Math.max(width, height) > Limits.PICTURE_SIDE) {
      throw new IOException(
          "it is %d by %d, but a picture may have at most %d pixels, and %d along a side"
              .formatted(width, height, Limits.PICTURE_PIXELS, Limits.PICTURE_SIDE));
    }
  }

  /** The TIFF decoder looks for missing strips only in a stream that knows its length. */
  private static final class MeasuredStream extends MemoryCacheImageInputStream {
    MeasuredStream(InputStream in) {
      super(in);
    }

    @Override
    public long length() {
      long position = streamPos;
      try {
        byte[] block = new byte[1 << 13];
        streamPos = flushedPos;
        while (read(block) >= 0) {
          // Reading is what finds the end.
        }
        return streamPos;
      } catch (IOException unknown) {
        return -1;
      } finally {
        streamPos = position;
      }
    }
  }
}
