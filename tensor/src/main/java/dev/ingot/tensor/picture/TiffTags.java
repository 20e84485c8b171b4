package dev.ingot.tensor.picture;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import javax.imageio.plugins.tiff.BaselineTIFFTagSet;
import javax.imageio.plugins.tiff.TIFFTag;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

/**
 * The integer tags in the first directory of a TIFF file, or of EXIF data, which has its form.
 *
 * @param end the position after the directory and all the values that it points at
 */
record TiffTags(Map<Integer, Integer> values, long end) {
  static final TiffTags NONE = new TiffTags(Map.of(), 0);

  private static final int LITTLE_ENDIAN = 0x49492A00;
  private static final int BIG_ENDIAN = 0x4D4D002A;

  static TiffTags read(byte[] bytes, int offset) throws IOException {
    try (ImageInputStream in =
        new MemoryCacheImageInputStream(
            new ByteArrayInputStream(bytes, offset, bytes.length - offset))) {
      return read(in);
    }
  }

  /** Reads from the stream's position. What is damaged is left out, as viewers do. */
  static TiffTags read(ImageInputStream in) throws IOException {
    Map<Integer, Integer> values = new HashMap<>();
    long start = in.getStreamPosition();
    long end = start;
    try {
      int magic = in.readInt();
      if (magic != LITTLE_ENDIAN && magic != BIG_ENDIAN) {
        return NONE;
      }
      in.setByteOrder(magic == BIG_ENDIAN ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
      in.seek(start + in.readUnsignedInt());
      for (int entries = in.readUnsignedShort(); entries > 0; entries--) {
        int tag = in.readUnsignedShort();
        int type = in.readUnsignedShort();
        long bytes = in.readUnsignedInt() * sizeOf(type);
        long field = in.readUnsignedInt();
        if (bytes > Integer.BYTES) {
          end = Math.max(end, start + field + bytes);
        } else if (type == TIFFTag.TIFF_SHORT) {
          values.put(tag, (int) (magic == BIG_ENDIAN ? field >> Short.SIZE : field & 0xFFFF));
        } else if (type == TIFFTag.TIFF_LONG) {
          values.put(tag, (int) field);
        }
      }
    } catch (EOFException early) {
      end = Long.MAX_VALUE;
    } finally {
      in.setByteOrder(ByteOrder.BIG_ENDIAN);
    }
    return new TiffTags(values, end);
  }

  private static int sizeOf(int type) {
    return type >= TIFFTag.MIN_DATATYPE && type <= TIFFTag.MAX_DATATYPE
        ? TIFFTag.getSizeOfType(type)
        : 0;
  }

  Orientation orientation() {
    return Orientation.of(values.getOrDefault(BaselineTIFFTagSet.TAG_ORIENTATION, 1));
  }

  boolean has(int tag, int value) {
    return Integer.valueOf(value).equals(values.get(tag));
  }
}
