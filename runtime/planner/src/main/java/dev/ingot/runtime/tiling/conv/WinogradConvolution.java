package dev.ingot.runtime.tiling.conv;

import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.Taps;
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
import dev.ingot.runtime.tiling.gemm.GemmKernels;
import dev.ingot.runtime.tiling.gemm.PanelGemm;
import dev.ingot.runtime.tiling.gemm.Panels;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A 3 × 3 convolution of stride 1 in three stages: transforming tiles of the data, a product of
 * matrices for each pair of points, and transforming back. With many tiles, a task takes a block of
 * them through all stages in its own cache. With few, the stages are phases, so that each weight is
 * read by one thread alone.
 *
 * <p>A 3-D convolution is one over each frame of its result, with the channels of all frames under
 * its window.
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
  private final WindowAxis deep;
  private final WindowAxis down;
  private final WindowAxis across;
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
   * Neighbouring tiles of a line that see the same padding, from tile number {@code start} on.
   *
   * @param lines where each line of the source begins under the first of them
   */
  private record TileRun(
      long start, long count, Taps taps, WinogradGuard guard, List<Location> lines) {}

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
    this.deep = deep;
    this.down = down;
    this.across = across;
    this.weights = weights;
    this.channelWeights = channelWeights;
    this.packing = packing;
    this.form = packing.form();
    this.output = output;
    long tiles = output.shape().dropLast(3).product() * tilesAlong(1) * tilesAlong(2);
    long cache = packing.processor().cacheBytes();
    long spare = cache * 3 / 4 - packing.transformedFloats() * Float.BYTES;
    long fitting = spare / (packing.pairs() * (packing.inputs() + packing.outputs()) * Float.BYTES);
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
    return "winograd" + form.tile();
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
    return 2 * result().count() * packing.inputs() * Winograd.WINDOW * Winograd.WINDOW;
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
        shared(
            IntStream.range(0, packing.pairs())
                .mapToObj(pair -> multiply(pair, all.size()))
                .toList()),
        shared(parts.stream().map(some -> transformProducts(some, 0)).toList()));
  }

  private Task allStages(Range block) {
    Task task = transformData(block, block.start());
    IntStream.range(0, packing.pairs()).forEach(pair -> task.then(multiply(pair, block.size())));
    return task.then(transformProducts(block, block.start()));
  }

  /** Transforms {@code tiles} into the matrices whose first row is tile number {@code first}. */
  private Task transformData(Range tiles, long first) {
    Task task = new Task();
    for (TileRun patch : patches(tiles)) {
      long row = patch.start() - first;
      List<Location> addresses = new ArrayList<>();
      addresses.add(dataStart().plus(row * data.row()));
      addresses.add(productsStart().plus(row * products.row() + form.verdictIn(products)));
      addresses.add(channelWeights.at(0));
      addresses.addAll(patch.lines());
      task.call(
          SizedJitKernel.of(
              new WinogradData(
                  form,
                  packing.frames(),
                  packing.channels(),
                  patch.taps(),
                  pixelBytes(),
                  data,
                  patch.guard(),
                  products.row())),
          patch.count(),
          addresses);
    }
    return task;
  }

  /** Replaces the products of those {@code tiles} that the guard has rejected. */
  private Task redo(Range tiles, long first) {
    Task task = new Task();
    for (TileRun patch : patches(tiles)) {
      List<Location> addresses = new ArrayList<>();
      addresses.add(productsStart().plus((patch.start() - first) * products.row()));
      addresses.add(weights.at(0).plus(packing.plainOffset()));
      addresses.addAll(patch.lines());
      task.call(
          SizedJitKernel.of(
              new WinogradRedo(
                  form,
                  packing.frames(),
                  packing.channels(),
                  packing.outputs(),
                  patch.taps(),
                  pixelBytes(),
                  products)),
          patch.count(),
          addresses);
    }
    return task;
  }

  private List<TileRun> patches(Range tiles) {
    List<TileRun> patches = new ArrayList<>();
    ImageLines from = ImageLines.of(source);
    ImageLines to = ImageLines.of(result());
    WindowAxis whole = new WindowAxis(across.size(), form.points(), form.tile(), 1, across.pad());
    for (Range run : tiles.cutAt(tilesAlong(2))) {
      long column = run.start() % tilesAlong(2);
      for (WindowAxis.Tiles some : whole.tilesOf(new Range(column, column + run.size()), 1)) {
        List<Location> lines = new ArrayList<>();
        for (int i = 0; i < deep.taps() * form.points(); i++) {
          OptionalLong image = from.imageUnder(deep, to, image(run), i / form.points());
          Location line = from.under(down, image, down.first(line(run)) + i % form.points(), 0);
          lines.add(line.plus(whole.first(some.start()) * pixelBytes()));
        }
        WinogradGuard guard =
            new WinogradGuard(form, inside(1, line(run)), inside(2, some.start() * form.tile()));
        patches.add(
            new TileRun(
                run.start() + some.start() - column, some.count(), some.taps(), guard, lines));
      }
    }
    return patches;
  }

  private Task multiply(int pair, long tiles) {
    Task task = new Task();
    Panels panels = packing.panels();
    for (Range panel : panels.panels()) {
      long rowBytes = panels.rowBytes(panel);
      Location own = weights.at(0).plus(packing.offset(pair, panel));
      long bytes = rowBytes * packing.inputs();
      PanelGemm product =
          new PanelGemm(
              processor().isa(),
              rowBytes / Float.BYTES,
              packing.inputs(),
              data,
              WindowAxis.POINT,
              own,
              rowBytes);
      product
          .prefetching(own.plus(bytes), bytes, product.tiles(tiles), 1)
          .add(
              task,
              tiles,
              dataStart().plus(pair * data.line()),
              productsStart().plus(pair * products.line() + panel.start() * Float.BYTES),
              kernels);
    }
    return task;
  }

  private Task transformProducts(Range tiles, long first) {
    Task task = redo(tiles, first);
    int side = form.tile();
    Epilogue epilogue = output.epilogue(result());
    for (Range run : tiles.cutAt(tilesAlong(2))) {
      long start = run.start() % tilesAlong(2) * side;
      Range pixels = new Range(start, Math.min(size(2), start + run.size() * side));
      int lines = inside(1, line(run));
      for (WindowAxis.Tiles some : WindowAxis.POINT.tilesOf(pixels, side)) {
        long[] index = ImageLines.of(result()).index(image(run), line(run), some.start(), 0);
        List<Location> addresses = output.addresses(result().at(index), index);
        addresses.add(
            productsStart()
                .plus((run.start() - first + (some.start() - start) / side) * products.row()));
        task.call(
            WinogradResult.of(form, lines, some.rows(), packing.outputs(), products, epilogue),
            some.count(),
            addresses);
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
    return packing.pairs() * (data.line() + products.line()) + products.line();
  }

  private Location dataStart() {
    return workspace == null ? Scratch.at(0) : new Location(workspace, 0);
  }

  private Location productsStart() {
    return dataStart().plus(packing.pairs() * data.line());
  }

  private long pixelBytes() {
    return Output.strides(source).row();
  }

  /** Returns how much of a tile that begins at {@code start} lies inside the result. */
  private int inside(int axis, long start) {
    return (int) Math.min(form.tile(), size(axis) - start);
  }

  private long tilesAlong(int axis) {
    return Range.ceilDiv(size(axis), form.tile());
  }

  /** Returns the lines of each image of the result for axis 1, and the pixels of a line for 2. */
  private long size(int axis) {
    return output.shape().fromEnd(4 - axis);
  }

  private long image(Range run) {
    return run.start() / tilesAlong(2) / tilesAlong(1);
  }

  /** Returns the first line of the result that a run of tiles covers. */
  private long line(Range run) {
    return run.start() / tilesAlong(2) % tilesAlong(1) * form.tile();
  }
}
