package dev.ingot.runtime.tiling.conv;

import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.jit.conv.Winograd;
import dev.ingot.runtime.jit.conv.WinogradData;
import dev.ingot.runtime.jit.conv.WinogradGuard;
import dev.ingot.runtime.jit.conv.WinogradRedo;
import dev.ingot.runtime.jit.conv.WinogradResult;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.ImageLines;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;
import dev.ingot.runtime.tiling.conv.WinogradTiles.TileLine;
import dev.ingot.runtime.tiling.conv.WinogradTiles.TileRun;
import dev.ingot.runtime.tiling.gemm.GemmKernels;
import dev.ingot.runtime.tiling.gemm.PanelGemm;
import dev.ingot.runtime.tiling.gemm.Panels;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A convolution by one of the {@link Winograd} forms, in three stages: transforming tiles of the
 * data, a product of matrices for each pair of points, and transforming back. With many tiles, a
 * task takes a block of them through all stages in its own cache. With few, the stages are phases,
 * so that each weight is read by one thread alone.
 *
 * <p>A 3-D convolution is one over each frame of its result, with the channels of all frames under
 * its window, unless the form takes two frames at once.
 *
 * <p>The first stage also checks each tile with a {@link WinogradGuard}, and the last computes
 * those that it rejects by the direct method. The verdict depends on nothing but the tile's own
 * data.
 */
public final class WinogradConvolution implements EpilogueWork {
  /** The tiles of a block whose weights come from beyond the cache, which hide that wait. */
  private static final int STREAMING_BLOCK = 56;

  private static final int MIN_BLOCK = 14;

  private final StepOperand source;
  private final WinogradTiles grid;
  private final StepOperand weights;
  private final StepOperand channelWeights;
  private final WinogradWeights packing;
  private final Winograd form;
  private final Output output;
  private final List<Range> blocks;
  private final Strides data;
  private final Strides products;
  private final GemmKernels kernels;
  private final @Nullable Temporary workspace;

  /**
   * Takes a source whose channels are adjacent, and {@code weights} as packed.
   *
   * @param channelWeights how much each channel of the source counts for the guard
   */
  public WinogradConvolution(
      StepOperand source,
      WindowAxis deep,
      WindowAxis down,
      WindowAxis across,
      StepOperand weights,
      StepOperand channelWeights,
      WinogradWeights packing,
      Output output) {
    this.source = source;
    this.grid = new WinogradTiles(packing.form(), source, deep, down, across, output.result());
    this.weights = weights;
    this.channelWeights = channelWeights;
    this.packing = packing;
    this.form = packing.form();
    this.output = output;
    long tiles = grid.count();
    long cache = packing.processor().cacheBytes();
    long spare = cache * 3 / 4 - packing.transformedFloats() * Float.BYTES;
    long fitting = spare / (form.matrices() * (packing.inputs() + packing.outputs()) * Float.BYTES);
    long size = spare < 0 ? STREAMING_BLOCK : Math.max(MIN_BLOCK, Math.min(2 * MIN_BLOCK, fitting));
    int threads = packing.processor().threads();
    boolean staged = tiles < size * threads;
    blocks =
        Range.upTo(tiles).split(staged ? 1 : Range.roundUp(Range.ceilDiv(tiles, size), threads));
    // Each frame is stored in whole vectors, of which the next overwrites what is too much.
    long excess = Math.floorMod(-packing.channels(), packing.processor().isa().lanes());
    data = matrices(Range.ceilDiv(tiles, blocks.size()), packing.inputs() + excess);
    products = matrices(Range.ceilDiv(tiles, blocks.size()), packing.outputs());
    kernels = GemmKernels.storing(products.row());
    workspace = staged ? new Temporary(workspaceBytes()) : null;
  }

  @Override
  public Processor processor() {
    return packing.processor();
  }

  @Override
  public Output output() {
    return output;
  }

  @Override
  public String algorithm() {
    return "winograd" + form.tile() + (form.frames() > 1 ? "-3d" : "");
  }

  @Override
  public List<StepOperand> inputs() {
    return List.of(source, weights, channelWeights);
  }

  @Override
  public List<Temporary> workspaces() {
    return workspace == null ? List.of() : List.of(workspace);
  }

  @Override
  public long scratchBytes() {
    return workspace == null ? workspaceBytes() : 0;
  }

  @Override
  public long operations() {
    return 2 * result().count() * packing.inputs() * form.taps();
  }

  @Override
  public List<List<Task>> phases() {
    if (workspace == null) {
      return List.of(blocks.stream().map(this::allStages).toList());
    }
    Range all = blocks.get(0);
    List<Range> parts = all.split(2L * processor().threads());
    return List.of(
        shared(parts.stream().map(some -> transformData(some, 0)).toList()),
        shared(multiply(all)),
        shared(parts.stream().map(some -> transformProducts(some, 0)).toList()));
  }

  private Task allStages(Range block) {
    Task task = transformData(block, block.start());
    multiply(block).forEach(task::then);
    return task.then(transformProducts(block, block.start()));
  }

  /** Transforms {@code tiles} into the matrices whose first row is tile number {@code first}. */
  private Task transformData(Range tiles, long first) {
    Task task = new Task();
    for (TileRun run : grid.runs(tiles)) {
      long row = run.start() - first;
      List<Location> addresses = new ArrayList<>();
      addresses.add(dataStart().plus(row * data.row()));
      addresses.add(productsStart().plus(row * products.row() + form.verdictIn(products)));
      addresses.add(channelWeights.at(0));
      addresses.addAll(run.lines());
      task.call(
          SizedJitKernel.of(
              new WinogradData(
                  form,
                  grid.framesUnderTile(),
                  packing.channels(),
                  run.taps(),
                  grid.pixelBytes(),
                  data,
                  run.guard(),
                  products.row())),
          run.count(),
          addresses);
    }
    return task;
  }

  /** Replaces the products of those {@code tiles} that the guard has rejected. */
  private Task redo(Range tiles, long first) {
    Task task = new Task();
    for (TileRun run : grid.runs(tiles)) {
      List<Location> addresses = new ArrayList<>();
      addresses.add(productsStart().plus((run.start() - first) * products.row()));
      addresses.add(weights.at(0).plus(packing.plainOffset()));
      addresses.addAll(run.lines());
      task.call(
          SizedJitKernel.of(
              new WinogradRedo(
                  form,
                  packing.frames(),
                  packing.channels(),
                  packing.outputs(),
                  run.taps(),
                  grid.pixelBytes(),
                  products)),
          run.count(),
          addresses);
    }
    return task;
  }

  /** Returns a task for each pair of points, in the order of their weights. */
  private List<Task> multiply(Range tiles) {
    List<Integer> order =
        IntStream.range(0, form.matrices())
            .boxed()
            .sorted(Comparator.comparing(form::weightsOf))
            .toList();
    Range inputs = grid.inputsWithData(tiles, packing.channels());
    return order.stream().map(pair -> multiply(pair, tiles.size(), inputs)).toList();
  }

  private Task multiply(int pair, long tiles, Range inputs) {
    Task task = new Task();
    Panels panels = packing.panels();
    for (Range panel : panels.panels()) {
      long rowBytes = panels.rowBytes(panel);
      Location own =
          weights
              .at(0)
              .plus(packing.offset(form.weightsOf(pair), panel) + inputs.start() * rowBytes);
      PanelGemm product =
          new PanelGemm(
              processor().isa(),
              rowBytes / Float.BYTES,
              inputs.size(),
              data,
              WindowAxis.POINT,
              own,
              rowBytes);
      product
          .prefetching(
              own.plus(rowBytes * packing.inputs()),
              rowBytes * inputs.size(),
              product.tiles(tiles),
              1)
          .add(
              task,
              tiles,
              dataStart().plus(pair * data.line() + inputs.start() * Float.BYTES),
              productsStart().plus(pair * products.line() + panel.start() * Float.BYTES),
              kernels);
    }
    return task;
  }

  private Task transformProducts(Range tiles, long first) {
    Task task = redo(tiles, first);
    int side = form.tile();
    WinogradAxis across = grid.across();
    Output phase = output.viewed(grid::firstPhase);
    Epilogue epilogue = phase.epilogue(phase.result());
    for (TileLine run : grid.lines(tiles)) {
      Range results = Range.upTo(Math.min(across.resultsFrom(run.pixel()), run.count() * side));
      for (WindowAxis.Tiles some : WindowAxis.POINT.tilesOf(results, side)) {
        long pixel = run.pixel() + some.start() * across.spacing();
        for (int frame = 0; frame < grid.framesInside(run.image()); frame++) {
          long[] index = ImageLines.of(result()).index(run.image() + frame, run.line(), pixel, 0);
          List<Location> addresses = output.addresses(result().at(index), index);
          addresses.add(
              productsStart().plus((run.start() - first + some.start() / side) * products.row()));
          task.call(
              WinogradResult.of(
                  form,
                  frame,
                  grid.down().inside(run.line()),
                  some.rows(),
                  packing.outputs(),
                  products,
                  epilogue),
              some.count(),
              addresses);
        }
      }
    }
    return task;
  }

  /** Each matrix is a cache line longer than it needs, or all would compete for the same sets. */
  private Strides matrices(long rows, long columns) {
    long rowBytes = Range.roundUp(columns * Float.BYTES, packing.processor().isa().vectorBytes());
    return new Strides(
        Range.roundUp(rows * rowBytes, 2 * TaskDispatcher.LINE_BYTES) + TaskDispatcher.LINE_BYTES,
        rowBytes,
        Float.BYTES);
  }

  private long workspaceBytes() {
    // The verdicts take one more matrix of products.
    return form.matrices() * (data.line() + products.line()) + products.line();
  }

  private Location dataStart() {
    return workspace == null ? Scratch.at(0) : new Location(workspace, 0);
  }

  private Location productsStart() {
    return dataStart().plus(form.matrices() * data.line());
  }
}
