package dev.ingot.executor.feed;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.NpyHeader;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;

/** The rows of one {@code .npy} file, read a block at a time and converted to an input's type. */
final class ArrayRows {
  private static final int BLOCK_ELEMENTS = 1 << 14;

  /** From this magnitude on, a float may be the rounding of another integer. */
  private static final float INEXACT = 1 << 24;

  private final Path path;
  private final InputStream in;
  private final NpyHeader header;
  private final Field field;
  private final int width;
  private Tensor block = Tensor.scalar(0);
  private long rowsRead;
  private int blockRows;
  private int row = -1;

  ArrayRows(DataFile file, Field input) {
    this.path = file.path();
    try {
      this.in = file.bytes();
      this.header = NpyHeader.read(in);
      if (header.shape().isEmpty()) {
        throw new IngotException("it holds one number, with no axis for the examples");
      }
      if ((header.type() == ElementType.STRING) != (input.type() == ElementType.STRING)) {
        throw new IngotException(
            "its %s elements do not fit the input %s".formatted(header.type(), input));
      }
      List<Long> example = header.shape().subList(1, header.shape().size());
      this.width = Tensor.elementCount(example.stream().mapToLong(Long::longValue).toArray());
      this.field =
          input
              .fit(example)
              .filter(fitted -> width > 0)
              .orElseThrow(
                  () ->
                      new IngotException(
                          "its shape %s does not fit the input %s"
                              .formatted(header.shape(), input)));
    } catch (IOException e) {
      throw BatchReader.failure(path, e);
    } catch (IngotException e) {
      throw new IngotException(path + ": " + e.getMessage(), e);
    }
  }

  Field field() {
    return field;
  }

  long count() {
    return header.shape().get(0);
  }

  /** Moves to the next row. In Fortran order a row lies all over the file, so all is one block. */
  void advance() {
    if (++row < blockRows) {
      return;
    }
    long rows =
        header.fortranOrder()
            ? count()
            : Math.min(Math.max(BLOCK_ELEMENTS / width, 1), count() - rowsRead);
    try {
      block = header.readRows(in, rows);
    } catch (IOException e) {
      throw BatchReader.failure(path, e);
    } catch (IngotException e) {
      throw new IngotException(path + ": " + e.getMessage(), e);
    }
    rowsRead += rows;
    blockRows = (int) rows;
    row = 0;
  }

  void addTo(Column column) throws BadValueException {
    int end = (row + 1) * width;
    if (field.type() == ElementType.STRING) {
      for (int i = row * width; i < end; i++) {
        column.addString(block.getString(i));
      }
    } else if (field.type().isFloat() && block.elementType() != ElementType.U64) {
      for (int i = row * width; i < end; i++) {
        column.addDouble(block.getDouble(i));
      }
    } else {
      for (int i = row * width; i < end; i++) {
        column.addInteger(integer(i));
      }
    }
  }

  /** Reading on to the end also makes gzip check its sum. */
  void checkEnd() {
    try {
      if (in.read() >= 0) {
        throw new IngotException(path + ": it has more data than its shape " + header.shape());
      }
    } catch (IOException e) {
      throw BatchReader.failure(path, e);
    }
  }

  private long integer(int index) throws BadValueException {
    long value = block.getLong(index);
    if (block.elementType() == ElementType.U64) {
      if (field.type().isFloat() || !field.holdsUnsigned(value)) {
        throw misfit("the key " + Long.toUnsignedString(value));
      }
    } else if (block.elementType().isFloat()
        && (block.getDouble(index) != (double) value || Math.abs((float) value) >= INEXACT)) {
      throw misfit("the float " + (float) block.getDouble(index));
    } else if (!field.holds(value) || (field.type() == ElementType.U64 && value < 0)) {
      throw misfit(Long.toString(value));
    }
    return value;
  }

  private BadValueException misfit(String value) {
    return new BadValueException(value + " does not fit the input " + field);
  }
}
