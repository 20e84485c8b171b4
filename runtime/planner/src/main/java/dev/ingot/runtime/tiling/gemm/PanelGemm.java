package dev.ingot.runtime.tiling.gemm;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import dev.ingot.runtime.jit.gemm.GroupedGemmKernel;
import dev.ingot.runtime.jit.gemm.Int8GemmKernel;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Multiplies runs of rows by one panel of weights, while it prefetches the next. */
public final class PanelGemm {
  private int maxRows;
  private final int columns;
  private final long depth;
  private final Strides source;
  private final WindowAxis across;
  private final Location weights;
  private final long weightStep;
  private Location ahead = Location.NOWHERE;
  private int prefetchStep;
  private @Nullable ByteFactors bytes;
  private Location columnSums = Location.NOWHERE;
  private boolean inLanes;

  /** See {@link GemmKernel}. */
  public PanelGemm(
      Isa isa,
      long columns,
      long depth,
      Strides source,
      WindowAxis across,
      Location weights,
      long weightStep) {
    this.maxRows = GemmKernel.maxRows(isa, columns);
    this.columns = Math.toIntExact(columns);
    this.depth = depth;
    this.source = source.withinLine();
    this.across = across;
    this.weights = weights;
    this.weightStep = weightStep;
  }

  /** Returns the number of tiles that cover a run of {@code rows}. */
  public long tiles(long rows) {
    return Range.ceilDiv(rows, maxRows);
  }

  /** Spreads the prefetching of {@code bytes} over {@code tiles} with so many lines each. */
  public PanelGemm prefetching(Location next, long bytes, long tiles, int lines) {
    long turns = tiles * lines * turnsPerLine();
    // A single tile reads each weight once, in order, which the processor foresees by itself.
    if (tiles > 1 && turns > 0) {
      ahead = next;
      prefetchStep = (int) Math.min(GemmKernel.UNROLL * weightStep, Range.ceilDiv(bytes, turns));
    }
    return this;
  }

  /** Multiplies bytes, four for each float, by the panel whose column sums are at {@code sums}. */
  void useBytes(ByteFactors factors, Location sums) {
    bytes = factors;
    columnSums = sums;
  }

  /** Multiplies groups that share a vector, each of which has as many channels as the depth. */
  void useLanes(Isa isa) {
    inLanes = true;
    maxRows = GroupedGemmKernel.maxRows(isa, (int) depth);
  }

  /**
   * Adds the calls for a run of positions of the window.
   *
   * @param lines where each line under the window has its first pixel
   * @param addresses the epilogue's, at the start of the run
   */
  void add(
      Task task,
      Range positions,
      List<Location> lines,
      Epilogue epilogue,
      List<Location> addresses) {
    add(task, positions, lines, new GemmKernels(epilogue), addresses);
  }

  /** As the other method, for a step that shares {@code kernels} among its runs. */
  void add(
      Task task,
      Range positions,
      List<Location> lines,
      GemmKernels kernels,
      List<Location> addresses) {
    for (WindowAxis.Tiles tiles : across.tiles(positions, maxRows)) {
      long done = tiles.start() - positions.start();
      List<Location> all = new ArrayList<>();
      for (int i = 0; i < addresses.size(); i++) {
        all.add(addresses.get(i).plus(done * kernels.rowBytes(i)));
      }
      all.add(weights);
      all.add(ahead);
      for (int i = 0; i < lines.size(); i++) {
        all.add(lines.get(i).plus(across.first(tiles.start()) * source.row()));
      }
      SizedJitKernel kernel =
          kernels.of(
              new GemmKernels.Sums(
                  tiles.rows(),
                  columns,
                  lines.size(),
                  tiles.taps(),
                  depth,
                  source,
                  weightStep,
                  prefetchStep));
      if (bytes != null) {
        kernel = Int8GemmKernel.of(kernel, bytes.instruction(), bytes.sumsPadding());
        all.add(columnSums);
        all.add(bytes.zeroPoint().at());
      }
      task.call(inLanes ? GroupedGemmKernel.of(kernel, (int) depth) : kernel, tiles.count(), all);
      ahead = ahead.plus(tiles.count() * lines.size() * turnsPerLine() * prefetchStep);
    }
  }

  /** Adds the calls for a plain GEMM that only stores its result. */
  public void add(Task task, long rows, Location from, Location to, GemmKernels storing) {
    add(task, Range.upTo(rows), List.of(from), storing, List.of(to));
  }

  private long turnsPerLine() {
    return across.taps() * (depth / GemmKernel.UNROLL);
  }
}
