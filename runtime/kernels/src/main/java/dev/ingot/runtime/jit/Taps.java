package dev.ingot.runtime.jit;

/**
 * How a window slides along a line, as a tile of its positions sees it. Pixels count from the first
 * tap of the tile's first position.
 *
 * @param first the first pixel that is not padding
 * @param end the pixel at which the padding begins again
 */
public record Taps(int count, int stride, int dilation, int first, int end) {
  /** Reads each pixel once, as a matmul does. */
  public static final Taps ONE = new Taps(1, 1, 1, 0, Integer.MAX_VALUE);

  public int pixel(int position, int tap) {
    return position * stride + tap * dilation;
  }

  public boolean covers(int pixel) {
    return pixel >= first && pixel < end;
  }
}
