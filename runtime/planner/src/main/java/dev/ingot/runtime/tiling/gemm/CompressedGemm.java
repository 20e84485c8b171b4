package dev.ingot.runtime.tiling.gemm;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import java.util.ArrayList;
import java.util.List;

/**
 * A matmul by compressed weights, whose words are packed in panels of one slab. The source and the
 * output have three axes of rows, and the source's channels are adjacent.
 */
abstract sealed class CompressedGemm implements EpilogueWork
    permits DecompressingGemm, DirectCompressedGemm {
  /** A core reads about so many bytes of weights from memory in a cycle. */
  private static final int BYTES_PER_CYCLE = 4;

  final StepOperand source;
  final CompressedPanels weights;
  private final Output output;

  /** Some rows of one line of the first two axes. */
  record Rows(long image, long line, Range range) {}

  CompressedGemm(StepOperand source, CompressedPanels weights, Output output) {
    this.source = source;
    this.weights = weights;
    this.output = output;
  }

  @Override
  public final Processor processor() {
    return weights.panels().processor();
  }

  @Override
  public final Output output() {
    return output;
  }

  @Override
  public final List<StepOperand> inputs() {
    return List.of(source, weights.packed());
  }

  @Override
  public final long operations() {
    return 2 * result().count() * format().channels();
  }

  @Override
  public final long cycles() {
    return EpilogueWork.super.cycles() + weights.packed().layout().bytes() / BYTES_PER_CYCLE;
  }

  final CompressedFormat format() {
    return weights.format();
  }

  /**
   * Cuts all rows into blocks of whole tiles: of at most {@code most} rows, and if there are enough
   * of them, into so many that each thread has several tasks.
   */
  final List<Rows> rowBlocks(long most, int tile) {
    long lines = source.size(0) * source.size(1);
    long rows = source.size(2);
    long tiles = Range.ceilDiv(rows, tile);
    long forBalance = 4L * processor().threads() / (lines * weights.panels().panels().size());
    long parts = Math.max(Range.ceilDiv(tiles, Math.max(1, most / tile)), forBalance);
    List<Rows> blocks = new ArrayList<>();
    for (long line = 0; line < lines; line++) {
      for (Range range : Range.upTo(rows).splitInUnits(tile, parts)) {
        blocks.add(new Rows(line / source.size(1), line % source.size(1), range));
      }
    }
    return blocks;
  }

  /** Returns the epilogue's addresses, for a series of tasks that are so many columns apart. */
  final List<Location> addresses(Rows rows, long row, long column, long distance) {
    long[] index = {rows.image(), rows.line(), row, column};
    List<Location> addresses = output.addresses(result().at(index), index);
    output.spread(addresses, 3, distance);
    return addresses;
  }
}
