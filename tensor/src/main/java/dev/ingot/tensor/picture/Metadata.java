package dev.ingot.tensor.picture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Optional;
import javax.imageio.stream.ImageInputStream;

/**
 * What a file says of its pixels, and ImageIO does not act on. ImageIO's own metadata is no way to
 * it, since that refuses many cameras' files for the order of their segments.
 *
 * @param tiff the tags of a TIFF file, and none for other formats
 * @param cmykJpeg the meaning of the channels of a JPEG that has four
 */
record Metadata(Orientation orientation, TiffTags tiff, Optional<CmykJpeg> cmykJpeg) {
  private static final int MARKER = 0xFF;
  private static final int END_OF_IMAGE = 0xD9;
  private static final int START_OF_SCAN = 0xDA;
  private static final int FIRST_RESTART = 0xD0;
  private static final int BASELINE_FRAME = 0xC0;
  private static final int EXTENDED_FRAME = 0xC1;
  private static final int PROGRESSIVE_FRAME = 0xC2;
  private static final int APP1 = 0xE1;
  private static final int APP2 = 0xE2;
  private static final int APP14 = 0xEE;

  private static final String EXIF = "Exif\0\0";
  private static final String ICC = "ICC_PROFILE\0";
  private static final String ADOBE = "Adobe";

  /** Where a frame's header has its number of channels. */
  private static final int CHANNELS_AT = 5;

  /** Where Adobe's segment has its colour transform. */
  private static final int TRANSFORM_AT = 11;

  /** Reads from the start of a file, and goes back there. */
  static Metadata read(ImageInputStream in) throws IOException {
    byte[] start = new byte[4];
    for (int i = 0; i < start.length; i++) {
      start[i] = (byte) in.read();
    }
    in.seek(0);
    Metadata metadata;
    if (startsWith(start, "\u00FF\u00D8")) {
      metadata = ofJpeg(in);
    } else if (startsWith(start, "\u0089PNG")) {
      metadata = new Metadata(ofPng(in), TiffTags.NONE, Optional.empty());
    } else {
      TiffTags tags = TiffTags.read(in);
      metadata = new Metadata(tags.orientation(), tags, Optional.empty());
    }
    in.seek(0);
    return metadata;
  }

  private static Metadata ofJpeg(ImageInputStream in) throws IOException {
    TiffTags exif = TiffTags.NONE;
    ByteArrayOutputStream profile = new ByteArrayOutputStream();
    boolean fourChannels = false;
    boolean ycck = false;
    for (int marker = nextSegment(in); marker != START_OF_SCAN; marker = nextSegment(in)) {
      byte[] body = new byte[Math.max(0, in.readUnsignedShort() - Short.BYTES)];
      in.readFully(body);
      if (marker == APP1 && exif.values().isEmpty() && startsWith(body, EXIF)) {
        exif = TiffTags.read(body, EXIF.length());
      } else if (marker == APP2 && startsWith(body, ICC)) {
        // A large profile comes in parts, each after its number and their count.
        int skipped = Math.min(body.length, ICC.length() + 2);
        profile.write(body, skipped, body.length - skipped);
      } else if (marker == APP14 && startsWith(body, ADOBE) && body.length > TRANSFORM_AT) {
        ycck = body[TRANSFORM_AT] != 0;
      } else if (marker == BASELINE_FRAME
          || marker == EXTENDED_FRAME
          || marker == PROGRESSIVE_FRAME) {
        fourChannels = body.length > CHANNELS_AT && body[CHANNELS_AT] == CmykJpeg.INKS;
      }
    }
    return new Metadata(
        exif.orientation(),
        TiffTags.NONE,
        fourChannels ? Optional.of(CmykJpeg.of(ycck, profile.toByteArray())) : Optional.empty());
  }

  /** Skips padding and the markers that have no body, as decoders do. */
  private static int nextSegment(ImageInputStream in) throws IOException {
    int previous = 0;
    while (true) {
      int next = in.readUnsignedByte();
      boolean bare = next <= 1 || (next >= FIRST_RESTART && next <= END_OF_IMAGE);
      if (previous == MARKER && next != MARKER && !bare) {
        return next;
      }
      previous = next;
    }
  }

  /** Walks to the last chunk, since EXIF may follow the pixels. */
  private static Orientation ofPng(ImageInputStream in) throws IOException {
    Orientation orientation = Orientation.TOP_LEFT;
    in.seek(Long.BYTES);
    byte[] type = new byte[4];
    while (!startsWith(type, "IEND")) {
      long length = in.readUnsignedInt();
      in.readFully(type);
      long end = in.getStreamPosition() + length;
      if (startsWith(type, "eXIf")) {
        orientation = TiffTags.read(in).orientation();
      }
      in.seek(end);
      in.readInt(); // The chunk's checksum.
    }
    return orientation;
  }

  private static boolean startsWith(byte[] bytes, String prefix) {
    return new String(bytes, 0, Math.min(bytes.length, prefix.length()), ISO_8859_1).equals(prefix);
  }
}
