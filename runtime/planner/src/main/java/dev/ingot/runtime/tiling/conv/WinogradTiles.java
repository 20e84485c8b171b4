package dev.ingot.runtime.tiling.conv;

import dev.ingot.runtime.jit.Taps;
import dev.ingot.runtime.jit.conv.Winograd;
import dev.ingot.runtime.jit.conv.WinogradGuard;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.tiling.ImageLines;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/**
 * Where the tiles of a {@link WinogradConvolution} lie in its source and its result. They are
 * numbered along the lines, and then through all lines, frames and images.
 */
final class WinogradTiles {
  private final Winograd form;
  private final StepOperand source;
  private final WindowAxis deep;
  private final WinogradAxis down;
  private final WinogradAxis across;
  private final StepOperand result;

  /** So many neighbouring tiles from number {@code start} on, with their first result. */
  record TileLine(long start, long count, long image, long line, long pixel) {}

  /**
   * Neighbouring tiles of a line that see the same padding, from tile number {@code start} on.
   *
   * @param lines where each line of the source begins under the first of them
   */
  record TileRun(long start, long count, Taps taps, WinogradGuard guard, List<Location> lines) {}

  /** Takes a source and a result with channels last. */
  WinogradTiles(
      Winograd form,
      StepOperand source,
      WindowAxis deep,
      WindowAxis down,
      WindowAxis across,
      StepOperand result) {
    this.form = form;
    this.source = source;
    this.deep = deep;
    this.down = new WinogradAxis(form, down, result.shape().fromEnd(3));
    this.across = new WinogradAxis(form, across, result.shape().fromEnd(2));
    this.result = result;
  }

  WinogradAxis down() {
    return down;
  }

  WinogradAxis across() {
    return across;
  }

  long count() {
    return result.size(0) * layers() * down.tiles() * across.tiles();
  }

  /** Cuts {@code tiles} wherever a line or a phase ends. */
  List<TileLine> lines(Range tiles) {
    List<TileLine> lines = new ArrayList<>();
    long tile = tiles.start();
    while (tile < tiles.end()) {
      long row = tile / across.tiles();
      long layer = row / down.tiles();
      long image = layer / layers() * resultFrames() + layer % layers() * form.frames();
      long pixel = across.start(tile % across.tiles());
      long count =
          Math.min(tiles.end() - tile, Range.ceilDiv(across.resultsFrom(pixel), form.tile()));
      long line = down.start(row % down.tiles());
      lines.add(new TileLine(tile, count, image, line, pixel));
      tile += count;
    }
    return lines;
  }

  /** Cuts the {@link #lines} of {@code tiles} wherever their padding changes. */
  List<TileRun> runs(Range tiles) {
    List<TileRun> runs = new ArrayList<>();
    ImageLines from = ImageLines.of(source);
    ImageLines to = ImageLines.of(result);
    for (TileLine tileLine : lines(tiles)) {
      for (WindowAxis.Tiles some :
          across.tilesFrom(tileLine.pixel()).tilesOf(Range.upTo(tileLine.count()), 1)) {
        long pixel = tileLine.pixel() + some.start() * form.tile() * across.spacing();
        List<Location> lines = new ArrayList<>();
        for (int i = 0; i < framesUnderTile() * form.points(); i++) {
          OptionalLong image = from.imageUnder(deep, to, tileLine.image(), i / form.points());
          Location line =
              from.under(down.window(), image, down.pixel(tileLine.line(), i % form.points()), 0);
          lines.add(line.plus(across.pixel(pixel, 0) * Output.strides(source).row()));
        }
        WinogradGuard guard =
            new WinogradGuard(
                form,
                framesInside(tileLine.image()),
                down.inside(tileLine.line()),
                across.inside(pixel));
        runs.add(
            new TileRun(tileLine.start() + some.start(), some.count(), some.taps(), guard, lines));
      }
    }
    return runs;
  }

  /** Leaves out the frames at either end of the window that are padding for all {@code tiles}. */
  Range inputsWithData(Range tiles, long channels) {
    ImageLines from = ImageLines.of(source);
    ImageLines to = ImageLines.of(result);
    List<TileLine> lines = lines(tiles);
    int[] frames =
        IntStream.range(0, deep.taps())
            .filter(
                tap ->
                    lines.stream()
                        .anyMatch(line -> from.imageUnder(deep, to, line.image(), tap).isPresent()))
            .toArray();
    return frames.length == 0 || form.frames() > 1
        ? Range.upTo(channels)
        : new Range(frames[0] * channels, (frames[frames.length - 1] + 1) * channels);
  }

  /** Returns the results of the first phase along both axes, whose strides all phases have. */
  StepOperand firstPhase(StepOperand view) {
    return firstPhase(firstPhase(view, 3, down), 2, across);
  }

  private static StepOperand firstPhase(StepOperand view, int fromEnd, WinogradAxis axis) {
    return view.with(
        view.layout().sliced(view.rank() - fromEnd, 0, axis.resultsFrom(0), axis.spacing()));
  }

  /** Returns the distance between two pixels under a tile. */
  long pixelBytes() {
    return Output.strides(source).row() * across.spacing();
  }

  /** Returns how many frames the tiles have that begin at an image, which are fewer at the end. */
  int framesInside(long image) {
    return (int) Math.min(form.frames(), resultFrames() - image % resultFrames());
  }

  private long resultFrames() {
    return ImageLines.of(result).frames();
  }

  int framesUnderTile() {
    return deep.taps() + form.frames() - 1;
  }

  /** Counts the tiles along the frames of one volume. */
  private long layers() {
    return Range.ceilDiv(resultFrames(), form.frames());
  }
}
