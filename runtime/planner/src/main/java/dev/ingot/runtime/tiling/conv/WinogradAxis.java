package dev.ingot.runtime.tiling.conv;

import dev.ingot.runtime.jit.conv.Winograd;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;

/**
 * Winograd's tiles along one axis of a result. Under a dilation, the results that lie that far
 * apart are a phase, which is an undilated convolution of pixels that lie as far apart. Tiles are
 * numbered phase by phase.
 *
 * @param results how many there are along the axis
 */
public record WinogradAxis(Winograd form, WindowAxis window, long results) {
  /** Counts the tiles that cover so many results. */
  public static long tiles(Winograd form, long results, long dilation) {
    long longPhases = results % dilation;
    return longPhases * Range.ceilDiv(results / dilation + 1, form.tile())
        + (dilation - longPhases) * Range.ceilDiv(results / dilation, form.tile());
  }

  long tiles() {
    return tiles(form, results, spacing());
  }

  /** Returns the distance between two results of a tile, and between two of the pixels under it. */
  int spacing() {
    return window.dilation();
  }

  /** Returns the first result of a tile. */
  long start(long tile) {
    long beyond = tile - longPhases() * tilesOfLongPhase();
    long phase =
        beyond < 0 ? tile / tilesOfLongPhase() : longPhases() + beyond / tilesOfShortPhase();
    long inPhase = beyond < 0 ? tile % tilesOfLongPhase() : beyond % tilesOfShortPhase();
    return phase + inPhase * form.tile() * spacing();
  }

  /** Counts the results from {@code start} to the end of its phase. */
  long resultsFrom(long start) {
    return Range.ceilDiv(results - start, spacing());
  }

  /** Returns how many results the tile at {@code start} has, which are fewer at the end. */
  int inside(long start) {
    return (int) Math.min(form.tile(), resultsFrom(start));
  }

  /** Returns the position in the source of one of the pixels under the tile at {@code start}. */
  long pixel(long start, long index) {
    return window.first(start) + index * spacing();
  }

  /**
   * Returns the tiles from {@code start} on as positions of one window over their phase's pixels.
   */
  WindowAxis tilesFrom(long start) {
    long first = pixel(start, 0);
    long pad = Range.ceilDiv(Math.max(0, -first), spacing());
    long end = Range.ceilDiv(Math.max(0, window.size() - first), spacing());
    return new WindowAxis(end - pad, form.points(), form.pitch(), 1, (int) pad);
  }

  /** The first phases have one more result than the others. */
  private long longPhases() {
    return results % spacing();
  }

  private long tilesOfLongPhase() {
    return Range.ceilDiv(results / spacing() + 1, form.tile());
  }

  private long tilesOfShortPhase() {
    return Range.ceilDiv(results / spacing(), form.tile());
  }
}
