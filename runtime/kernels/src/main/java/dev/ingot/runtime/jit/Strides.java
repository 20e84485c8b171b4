package dev.ingot.runtime.jit;

/**
 * The bytes between neighbours along the three axes that JIT kernels loop over. Vectors lie along
 * the columns. In an image, a line is a height, a row is a pixel and a column is a channel.
 */
public record Strides(long line, long row, long column) {
  public long offset(long lines, long rows, long columns) {
    return lines * line + rows * row + columns * column;
  }

  Strides inLinesOf(long columns) {
    return new Strides(columns * column, 0, column);
  }

  /** Forgets the stride of lines, which a call for one line need not be given. */
  public Strides withinLine() {
    return new Strides(0, row, column);
  }
}
