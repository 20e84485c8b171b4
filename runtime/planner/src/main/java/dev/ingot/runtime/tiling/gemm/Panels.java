package dev.ingot.runtime.tiling.gemm;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.conv.Stencil;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import dev.ingot.runtime.jit.gemm.GroupedGemmKernel;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.index.PanelGather;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.PackingRecipe;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Packing;
import dev.ingot.runtime.tiling.Range;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Weights as {@link GemmKernel} streams them. The columns are cut into panels of whole vectors, and
 * a panel's channels into slabs that fit the cache. Within a slab, rows go by line, tap and
 * channel. The source has the axes {@code [column, line, tap, channel]}, or in three dimensions
 * frames ahead of its lines, which then count through all frames.
 *
 * <p>Nothing here depends on the size of the data, so plans for all shapes share one packing.
 *
 * @param width the columns of each panel but the last
 * @param slab the channels of each slab but the last
 * @param groups of columns that read channels of their own; each has its own panels, unless they
 *     {@link #shareVectors}
 */
public record Panels(Processor processor, Dims shape, int width, long slab, int groups)
    implements PackingRecipe {
  public Panels(Processor processor, Dims shape, int width, long slab) {
    this(processor, shape, width, slab, 1);
  }

  /**
   * Tells whether groups of so many channels lie side by side in vectors, for {@link
   * GroupedGemmKernel}.
   */
  public static boolean shareVectors(Isa isa, int groups, long outputs, long inputs) {
    return groups > 1
        && outputs == groups * inputs
        && inputs < isa.lanes()
        && isa.lanes() % inputs == 0;
  }

  /** Returns the panels for a convolution with any number of groups. */
  public static Panels of(Processor processor, Dims shape, int groups) {
    if (shareVectors(processor.isa(), groups, shape.get(0), shape.get(3))) {
      return new Panels(processor, shape, processor.isa().lanes(), shape.get(3), groups);
    }
    Panels group = of(processor, shape.with(0, shape.get(0) / groups));
    return new Panels(processor, shape, group.width, group.slab, groups);
  }

  /** Returns the panels for a product or a convolution. */
  public static Panels of(Processor processor, Dims shape) {
    Isa isa = processor.isa();
    // Three vectors stay together, as a panel of a single one would wait for its loads.
    int width = isa.vectors(shape.get(0)) == 3 ? 3 * isa.lanes() : width(isa, shape.get(0));
    long panelBytes = shape.from(1).product() * width * Float.BYTES;
    long slabs = Range.ceilDiv(panelBytes, processor.cacheBytes() / 4);
    return new Panels(
        processor, shape, width, Range.roundUp(Range.ceilDiv(shape.get(3), slabs), 16));
  }

  /** Returns the width that cuts {@code columns} into the fewest panels, as evenly as can be. */
  static int width(Isa isa, long columns) {
    long vectors = isa.vectors(columns);
    return (int) Range.ceilDiv(vectors, Range.ceilDiv(vectors, GemmKernel.maxVectors(isa)))
        * isa.lanes();
  }

  /** Returns the panels for sums that cannot wait in floats, as those of integers. */
  public static Panels ofOneSlab(Processor processor, Dims shape) {
    return new Panels(processor, shape, width(processor.isa(), shape.get(0)), shape.get(3));
  }

  /** Returns panels of one vector, as a {@link Stencil} reads them. */
  public static Panels depthwise(Processor processor, Dims shape) {
    return new Panels(processor, shape, processor.isa().lanes(), 1);
  }

  @Override
  public long floats() {
    return paddedBefore(shape.get(0)) * shape.from(1).product();
  }

  @Override
  public JitWork work(StepOperand source, StepOperand result) {
    return new Packing(processor, source, result, 0, () -> tasks(source, result));
  }

  /**
   * Returns the loop that picks columns from these panels: the rows of the matrix {@code table}.
   */
  public Loop gather(Layout table) {
    return new PanelGather(table, width, padded(shape.get(0)));
  }

  @Override
  public Optional<ByRows> byRows() {
    return groups > 1
        ? Optional.empty()
        : Optional.of(
            new ByRows(width, rows -> new Panels(processor, shape.with(0, rows), width, slab)));
  }

  /** Returns the tasks of {@link #work}. */
  public List<Task> tasks(StepOperand source, StepOperand result) {
    return panels().stream().map(panel -> pack(source, result, panel)).toList();
  }

  public List<Range> panels() {
    List<Range> panels = new ArrayList<>();
    for (Range run : Range.upTo(shape.get(0)).cutAt(run())) {
      for (long start = run.start(); start < run.end(); start += width) {
        panels.add(new Range(start, Math.min(run.end(), start + width)));
      }
    }
    return panels;
  }

  boolean sharesVectors() {
    return shareVectors(processor.isa(), groups, shape.get(0), shape.get(3));
  }

  /** Tells whether all panels are {@link #pitch} columns apart, and their channels evenly too. */
  boolean areEvenlySpaced() {
    return run() == shape.get(0) || run() <= width;
  }

  /** Returns the columns of the first panel. */
  long pitch() {
    return Math.min(width, run());
  }

  /** Returns the first channel that the panel which begins at {@code column} reads. */
  long firstChannel(long column) {
    if (groups == 1) {
      return 0;
    }
    return sharesVectors() ? column : column / run() * shape.get(3);
  }

  List<Range> slabs() {
    return Range.upTo(shape.get(3)).cutAt(slab);
  }

  /** Returns the bytes between two rows of a panel. */
  public long rowBytes(Range panel) {
    return padded(panel.size()) * Float.BYTES;
  }

  long bytes(Range panel, Range channels) {
    return taps() * channels.size() * rowBytes(panel);
  }

  /** Returns the offset of a slab in bytes. */
  long offset(Range panel, Range channels) {
    return taps()
        * (paddedBefore(panel.start()) * shape.get(3) * Float.BYTES
            + channels.start() * rowBytes(panel));
  }

  /** Returns the bytes from the start of one panel to that of the next. */
  long stride() {
    return taps() * shape.get(3) * width * Float.BYTES;
  }

  private long taps() {
    return shape.get(1) * shape.get(2);
  }

  /** Returns how many columns in a row are cut into panels together. */
  private long run() {
    return sharesVectors() ? shape.get(0) : shape.get(0) / groups;
  }

  /** Counts the columns before {@code column}, with those that fill up each run's last vector. */
  private long paddedBefore(long column) {
    return column / run() * padded(run()) + column % run();
  }

  private long padded(long columns) {
    return Range.roundUp(columns, processor.isa().lanes());
  }

  private static long[] index(StepOperand source, long column, long line, long channel) {
    return source.rank() == 4
        ? new long[] {column, line, 0, channel}
        : new long[] {column, line / source.size(2), line % source.size(2), 0, channel};
  }

  private Task pack(StepOperand source, StepOperand result, Range panel) {
    Strides from =
        Output.strides(source.transposed(Permutation.moving(source.rank(), 0, source.rank() - 1)));
    Task task = new Task();
    for (Range channels : slabs()) {
      Strides to = new Strides(channels.size() * rowBytes(panel), rowBytes(panel), Float.BYTES);
      SizedJitKernel copy = Packing.copy(processor.isa(), channels.size(), panel.size(), from, to);
      for (long line = 0; line < shape.get(1); line++) {
        Location target =
            result.at(0).plus(offset(panel, channels) + line * shape.get(2) * to.line());
        task.call(
            copy,
            shape.get(2),
            List.of(target, source.at(index(source, panel.start(), line, channels.start()))));
      }
    }
    return task;
  }
}
