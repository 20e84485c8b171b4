package dev.ingot.samples;

import dev.ingot.tensor.IngotException;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.FileImageInputStream;
import javax.imageio.stream.ImageInputStream;

/** Reads the texts and the pictures that a user names, and names the file in any failure. */
public final class UserFiles {
  private static final long MAX_TEXT_BYTES = 64 << 20;
  private static final long MAX_PIXELS = 64 << 20;

  private UserFiles() {}

  /** Reads UTF-8, UTF-16 that has a byte order mark, or else Windows-1252. */
  public static String text(Path file) {
    try {
      if (Files.size(file) > MAX_TEXT_BYTES) {
        throw new IOException("a text may have at most " + (MAX_TEXT_BYTES >> 20) + " MB");
      }
      try {
        return Files.readString(file).replaceFirst("^\uFEFF", "");
      } catch (CharacterCodingException notUtf8) {
        byte[] bytes = Files.readAllBytes(file);
        boolean marked = Byte.toUnsignedInt(bytes[0]) >= 0xFE;
        return new String(
            bytes, marked ? StandardCharsets.UTF_16 : Charset.forName("windows-1252"));
      }
    } catch (IOException e) {
      throw unreadable(file, e);
    }
  }

  /** Reads a picture, after a look at its size. Decoders throw all kinds at a damaged one. */
  public static BufferedImage picture(Path file) {
    try (ImageInputStream in = new FileImageInputStream(file.toFile())) {
      Iterator<ImageReader> readers = ImageIO.getImageReaders(in);
      if (!readers.hasNext()) {
        throw new IOException("this is no picture in a format that Java reads");
      }
      ImageReader reader = readers.next();
      reader.setInput(in);
      if ((long) reader.getWidth(0) * reader.getHeight(0) > MAX_PIXELS) {
        throw new IOException("a picture may have at most " + MAX_PIXELS + " pixels");
      }
      return reader.read(0);
    } catch (IOException | RuntimeException e) {
      throw unreadable(file, e);
    }
  }

  /** Words a failure to read a file or a folder. */
  public static IngotException unreadable(Path path, Exception cause) {
    String reason = Files.exists(path) ? cause.getMessage() : "no such file or folder";
    return new IngotException(path + ": cannot be read: " + reason, cause);
  }
}
