package dev.ingot.tensor.file;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.limit.Limits;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/**
 * The one place where users' bytes become text: UTF-8, or what a byte order mark says. A bad byte
 * is no error here, since only a format's parser knows whether it stands in a comment or in a name.
 *
 * <p>A module that uses this class depends on Commons IO, which compiled models do without.
 */
public final class TextFile {
  /** The cause for a parser to give, at the place of a bad byte that matters. */
  public static final String BAD_BYTE = "a byte here is not UTF-8; save the file as UTF-8";

  /** Half a surrogate pair stands for a bad byte. Unlike U+FFFD, no valid file can contain it. */
  private static final char UNDECODED = '\uDCFF';

  static {
    // A modular program's tests have this module on the module path, and Commons IO beside it.
    TextFile.class.getModule().addReads(ClassLoader.getSystemClassLoader().getUnnamedModule());
  }

  private TextFile() {}

  /** Returns the characters of a file, in which {@link #indexOfBadByte} finds the bad bytes. */
  public static String read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return read(in);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /** As the other {@code read}. It leaves the stream open. */
  public static String read(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(Limits.TEXT_BYTES + 1);
    if (bytes.length > Limits.TEXT_BYTES) {
      throw new IOException("a text file may have at most " + (Limits.TEXT_BYTES >> 20) + " MB");
    }
    String text = IOUtils.toString(reader(withoutMark(new ByteArrayInputStream(bytes)), UNDECODED));
    if (text.startsWith("\0") || text.startsWith("\0", 1)) {
      throw new IOException(
          "line 1 has a zero byte, as UTF-16 without a byte order mark does; save the file as UTF-8");
    }
    return text;
  }

  /** Decodes a stream of any length. A bad byte becomes U+FFFD. */
  public static Reader reader(InputStream in) throws IOException {
    return reader(withoutMark(in), '\uFFFD');
  }

  /** Returns a stream's text as UTF-8, for a parser of bytes. UTF-8 passes through undecoded. */
  public static InputStream utf8(InputStream in) throws IOException {
    BOMInputStream text = withoutMark(in);
    return charset(text).equals(StandardCharsets.UTF_8)
        ? text
        : ReaderInputStream.builder()
            .setReader(reader(text, '\uFFFD'))
            .setCharset(StandardCharsets.UTF_8)
            .get();
  }

  /** Returns where a part of what {@code read} gave has its first bad byte, or -1. */
  public static int indexOfBadByte(String text) {
    int at = text.indexOf(UNDECODED);
    while (at > 0 && Character.isHighSurrogate(text.charAt(at - 1))) {
      at = text.indexOf(UNDECODED, at + 1);
    }
    return at;
  }

  public static boolean hasBadByte(String text) {
    return indexOfBadByte(text) >= 0;
  }

  /** As {@link #read(Path)}, for a format in which every byte matters. */
  public static String readStrictly(Path file) {
    return withoutBadBytes(read(file), file.toString());
  }

  /** Returns the text of the file {@code name}, or throws at the line of its first bad byte. */
  public static String withoutBadBytes(String text, String name) {
    int at = indexOfBadByte(text);
    if (at >= 0) {
      throw new IngotException(
          name + ":" + text.substring(0, at + 1).lines().count() + ": " + BAD_BYTE);
    }
    return text;
  }

  private static BOMInputStream withoutMark(InputStream in) throws IOException {
    return BOMInputStream.builder()
        .setInputStream(in)
        .setByteOrderMarks(
            ByteOrderMark.UTF_8,
            ByteOrderMark.UTF_16LE,
            ByteOrderMark.UTF_16BE,
            ByteOrderMark.UTF_32LE,
            ByteOrderMark.UTF_32BE)
        .get();
  }

  private static Charset charset(BOMInputStream in) throws IOException {
    return in.hasBOM() ? Charset.forName(in.getBOMCharsetName()) : StandardCharsets.UTF_8;
  }

  private static Reader reader(BOMInputStream in, char replacement) throws IOException {
    return new InputStreamReader(
        in,
        charset(in)
            .newDecoder()
            .onMalformedInput(CodingErrorAction.REPLACE)
            .replaceWith(String.valueOf(replacement)));
  }
}
