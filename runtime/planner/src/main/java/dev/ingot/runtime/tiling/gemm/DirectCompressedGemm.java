package dev.ingot.runtime.tiling.gemm;

import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.gemm.CompressedGemmKernel;
import dev.ingot.runtime.jit.gemm.CompressedGemmKernel.Streams;
import dev.ingot.runtime.jit.gemm.RoundActivations;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Multiplies by compressed weights as they lie: a few rows of floats, or any number of rows that a
 * first phase has rounded to bytes.
 */
final class DirectCompressedGemm extends CompressedGemm {
  /** Smaller tasks of one tile would spend more on their start than they gain in balance. */
  private static final long MAX_TASK_BYTES = 64 << 10;

  private static final int TASKS_PER_THREAD = 8;
  private static final int ROUNDED_ROWS_PER_TASK = 8;

  private final @Nullable DotProduct rounding;
  private final Temporary rounded;

  DirectCompressedGemm(
      StepOperand source, CompressedPanels weights, @Nullable DotProduct rounding, Output output) {
    super(source, weights, output);
    this.rounding = rounding;
    this.rounded =
        new Temporary(rounding == null ? 0 : source.shape().dropLast(1).product() * rowBytes());
  }

  @Override
  public String algorithm() {
    return rounding == null ? "compressed" : "compressed_int8";
  }

  @Override
  public List<Temporary> workspaces() {
    return rounding == null ? List.of() : List.of(rounded);
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return rounding == null ? Optional.of(List.of(format(), weights.panels())) : Optional.empty();
  }

  @Override
  public List<List<Task>> phases() {
    Panels panels = weights.panels();
    long columns = result().size(3);
    long whole = columns / panels.width();
    Streams streams = streams(whole);
    long length = whole / streams.count();
    long perTask = panelsPerTask(length, streams);
    long inSeries = length / perTask * perTask;
    long most = processor().cacheBytes() / 3 / Math.max(1, Math.abs(rowBytes()));
    List<Task> tasks = new ArrayList<>();
    for (Rows rows : rowBlocks(most, tileRows(panels.width()))) {
      if (inSeries > 0) {
        tasks.add(multiply(rows, panel(0), streams, perTask, length / perTask));
      }
      if (inSeries < length) {
        tasks.add(multiply(rows, panel(inSeries), streams, length - inSeries, 1));
      }
      for (Range panel :
          new Range(streams.count() * length * panels.width(), columns).cutAt(panels.width())) {
        tasks.add(multiply(rows, panel, Streams.ONE, 1, 1));
      }
    }
    return rounding == null ? List.of(shared(tasks)) : List.of(shared(round()), shared(tasks));
  }

  /** A single row waits for memory, which several streams read faster. */
  private Streams streams(long panels) {
    int most = source.size(2) == 1 ? Streams.most(format(), rounding != null) : 1;
    int count = Gemv.streams(panels, processor().threads(), most);
    return count == 1
        ? Streams.ONE
        : new Streams(count, panels / count * weights.panels().stride());
  }

  private Range panel(long index) {
    int width = weights.panels().width();
    return new Range(index * width, (index + 1) * width);
  }

  private long panelsPerTask(long panels, Streams streams) {
    long forBalance = panels / TASKS_PER_THREAD / processor().threads();
    return source.size(2) > tileRows(weights.panels().width())
        ? 1
        : Math.max(
            1, Math.min(forBalance, MAX_TASK_BYTES / streams.count() / weights.panels().stride()));
  }

  /**
   * Returns a series of tasks, each for {@code count} panels of every stream, from {@code first}
   * on.
   */
  private Task multiply(Rows rows, Range first, Streams streams, long count, long repeats) {
    Task task = Task.series(repeats);
    Epilogue whole = output().epilogue(result());
    Epilogue epilogue =
        streams.count() == 1
            ? whole.withinLine()
            : whole.inLinesOf(streams.distance() / weights.panels().stride() * first.size());
    for (WindowAxis.Tiles tiles : WindowAxis.POINT.tiles(rows.range(), tileRows(first.size()))) {
      List<Location> addresses =
          addresses(rows, tiles.start(), first.start(), count * first.size());
      addresses.add(weights.at(first, 0).striding(count * weights.panels().stride()));
      addresses.add(
          rounding == null
              ? source.at(rows.image(), rows.line(), tiles.start(), 0)
              : roundedAt(rows, tiles.start()));
      task.call(
          CompressedGemmKernel.of(
              format(),
              tiles.rows(),
              (int) first.size(),
              streams,
              tiles.count(),
              rowBytes(),
              rounding,
              epilogue),
          count,
          addresses);
    }
    return task;
  }

  private List<Task> round() {
    List<Task> tasks = new ArrayList<>();
    for (Rows rows : rowBlocks(ROUNDED_ROWS_PER_TASK, ROUNDED_ROWS_PER_TASK)) {
      long first = rows.range().start();
      Task task = new Task();
      task.call(
          RoundActivations.of(format(), Output.strides(source).row()),
          rows.range().size(),
          List.of(roundedAt(rows, first), source.at(rows.image(), rows.line(), first, 0)));
      tasks.add(task);
    }
    return tasks;
  }

  private Location roundedAt(Rows rows, long row) {
    long line = rows.image() * source.size(1) + rows.line();
    return new Location(rounded, (line * source.size(2) + row) * rowBytes());
  }

  /** Returns the distance between the rows that the products read. */
  private long rowBytes() {
    return rounding == null ? Output.strides(source).row() : RoundActivations.rowBytes(format());
  }

  private int tileRows(long columns) {
    return rounding == null
        ? CompressedGemmKernel.MAX_FLOAT_ROWS
        : CompressedGemmKernel.maxRoundedRows(processor().isa(), columns);
  }
}
