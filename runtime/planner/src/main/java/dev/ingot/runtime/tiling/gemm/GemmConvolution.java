package dev.ingot.runtime.tiling.gemm;

import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.ImageLines;
import dev.ingot.runtime.tiling.Layer;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A convolution of images or volumes, or with a window of one pixel a product of matrices. It reads
 * its source in place, through any strides, and skips the padding.
 */
public final class GemmConvolution extends Layer {
  /** The rows of a block whose weights stay in the cache, so that more rows would save nothing. */
  private static final int MIN_BLOCK_ROWS = 112;

  private static final int MAX_BLOCK_ROWS = 4 * MIN_BLOCK_ROWS;

  /** The rows whose products take longer than reading their weights from memory. */
  private static final int STREAMING_ROWS = 96;

  /** The fewest rows that a block is cut to for the sake of balance among threads. */
  private static final int MIN_SHARED_ROWS = 14;

  private final WindowAxis deep;
  private final WindowAxis across;
  private final StepOperand weights;
  private final Panels panels;
  private final @Nullable ByteFactors bytes;

  /**
   * Some pixels of the result, counted through all images, by one panel.
   *
   * @param repeats how many blocks this stands for, of the same pixels by the panels that follow
   */
  private record PixelBlock(Range pixels, Range panel, long repeats) {}

  /** Takes {@code weights} as {@code panels} packs them. */
  public GemmConvolution(
      StepOperand source,
      WindowAxis down,
      WindowAxis across,
      StepOperand weights,
      Panels panels,
      Output output) {
    this(source, WindowAxis.POINT, down, across, weights, panels, output, null);
  }

  /** Takes volumes, along whose frames the window slides as {@code deep} says, or images. */
  public GemmConvolution(
      StepOperand source,
      WindowAxis deep,
      WindowAxis down,
      WindowAxis across,
      StepOperand weights,
      Panels panels,
      Output output) {
    this(source, deep, down, across, weights, panels, output, null);
  }

  /**
   * With {@code bytes}, the source is {@code u8} with adjacent channels, and each float of the
   * panels is four weights. Their lines may cover those of the window several times.
   */
  public GemmConvolution(
      StepOperand source,
      WindowAxis down,
      WindowAxis across,
      StepOperand weights,
      Panels panels,
      Output output,
      @Nullable ByteFactors bytes) {
    this(source, WindowAxis.POINT, down, across, weights, panels, output, bytes);
  }

  private GemmConvolution(
      StepOperand source,
      WindowAxis deep,
      WindowAxis down,
      WindowAxis across,
      StepOperand weights,
      Panels panels,
      Output output,
      @Nullable ByteFactors bytes) {
    super(panels.processor(), source, down, output);
    this.deep = deep;
    this.across = across;
    this.weights = weights;
    this.panels = panels;
    this.bytes = bytes;
  }

  @Override
  public String algorithm() {
    if (panels.groups() > 1) {
      return "grouped";
    }
    return (taps() > 1 ? "direct" : "panels") + (bytes == null ? "" : "_int8");
  }

  @Override
  public List<StepOperand> inputs() {
    return bytes == null
        ? List.of(source(), weights)
        : List.of(source(), weights, bytes.columnSums(), bytes.zeroPoint());
  }

  @Override
  public long operations() {
    return 2 * pixels() * panels.shape().get(0) * taps() * channels() / panels.groups();
  }

  /** The sums of all slabs but the last wait there. */
  @Override
  public long scratchBytes() {
    return panels.slabs().size() > 1 ? (long) MAX_BLOCK_ROWS * panels.width() * Float.BYTES : 0;
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(
        bytes == null
            ? List.of(deep, down(), across, panels)
            : List.of(down(), across, panels, bytes.instruction(), bytes.sumsPadding()));
  }

  @Override
  public List<List<Task>> phases() {
    ImageLines from = ImageLines.of(source());
    ImageLines to = ImageLines.of(result());
    long run = runLength(from, to);
    List<PixelBlock> blocks = blocks(run);
    List<Task> tasks = new ArrayList<>();
    Map<SlabEnding, GemmKernels> kernels = new HashMap<>();
    for (int i = 0; i < blocks.size(); i++) {
      PixelBlock block = blocks.get(i);
      Range nextPanel =
          block.repeats() > 1
              ? new Range(block.panel().end(), block.panel().end() + panels.pitch())
              : blocks.get(Math.min(i + 1, blocks.size() - 1)).panel();
      Task task = Task.series(block.repeats());
      add(task, from, to, run, block, nextPanel, kernels);
      tasks.add(task);
    }
    return List.of(shared(tasks));
  }

  @Override
  public long weightBytes() {
    return panels.floats() * Float.BYTES;
  }

  @Override
  public void compute(Task task, ImageLines from, ImageLines to, long image, Range lines) {
    long first = image * height();
    Range pixels = new Range((first + lines.start()) * width(), (first + lines.end()) * width());
    long run = runLength(from, to);
    Map<SlabEnding, GemmKernels> kernels = new HashMap<>();
    for (Range some : split(pixels, run, Range.ceilDiv(pixels.size(), MIN_BLOCK_ROWS))) {
      panels
          .panels()
          .forEach(
              panel -> add(task, from, to, run, new PixelBlock(some, panel, 1), panel, kernels));
    }
  }

  /**
   * Tells whether each thread has so many pixels that it hides the wait for all weights. It then
   * keeps its pixels from layer to layer, which saves moving them between the cores' caches.
   */
  public static boolean sharesByPixels(long pixels, int threads) {
    return pixels >= (long) STREAMING_ROWS * threads;
  }

  /** With few pixels, threads divide whichever is larger, the source or the weights. */
  private List<PixelBlock> blocks(long run) {
    int threads = processor().threads();
    long cache = processor().cacheBytes();
    long rowBytes = Math.min(panels.slab(), channels()) * Float.BYTES;
    long rows =
        weightBytes() <= cache / 2
            ? MIN_BLOCK_ROWS
            : Math.max(MIN_BLOCK_ROWS, Math.min(MAX_BLOCK_ROWS, cache / 3 / rowBytes));
    long parts = Range.ceilDiv(pixels(), rows);
    long mostParts = Math.max(parts, pixels() / MIN_SHARED_ROWS);
    List<Range> columns = panels.panels();
    List<Range> groups = List.of(Range.upTo(columns.size()));
    if (columns.size() >= threads
        && !sharesByPixels(pixels(), threads)
        && weightBytes() > source().count() * source().type().bytes()) {
      groups = groups.get(0).split(threads);
      boolean balanced = columns.size() % threads == 0 || columns.size() >= 8 * threads;
      parts = Math.max(parts, balanced ? 1 : Math.min(2, mostParts));
    } else {
      parts =
          Math.min(
              mostParts,
              Range.roundUp(Math.max(parts, Range.ceilDiv(2L * threads, columns.size())), threads));
    }
    List<Range> pieces = split(Range.upTo(pixels()), run, parts);
    List<PixelBlock> blocks = new ArrayList<>();
    for (Range group : groups) {
      // A task prefetches the next panel, so those of a series are each followed by a full one.
      int start = (int) group.start();
      int end = (int) group.end();
      int unlike = columns.get(end - 1).size() < panels.pitch() ? 2 : 1;
      int alike = panels.areEvenlySpaced() ? Math.max(0, end - start - unlike) : 0;
      for (Range piece : pieces) {
        if (alike > 0) {
          blocks.add(new PixelBlock(piece, columns.get(start), alike));
        }
        for (int panel = start + alike; panel < end; panel++) {
          blocks.add(new PixelBlock(piece, columns.get(panel), 1));
        }
      }
    }
    return blocks;
  }

  /**
   * Cuts pixels into about so many parts: of whole runs if those are short, else of whole tiles.
   */
  private List<Range> split(Range pixels, long run, long parts) {
    long most = Range.ceilDiv(pixels.size(), parts);
    long unit = run <= most ? run : GemmKernel.maxRows(processor().isa(), panels.width());
    long units = Range.ceilDiv(pixels.size(), unit);
    long atLeast = Range.ceilDiv(units, Math.max(1, MAX_BLOCK_ROWS / unit));
    return pixels.splitInUnits(unit, Math.max(parts, atLeast));
  }

  /** Returns how many pixels in a row are evenly spaced in the source and in all of the output. */
  private long runLength(ImageLines from, ImageLines to) {
    if (!down().equals(WindowAxis.POINT) || !across.equals(WindowAxis.POINT)) {
      return width();
    }
    List<StepOperand> views = new ArrayList<>(output().operands());
    views.add(from.view());
    views.add(to.view());
    long run = width();
    int pixels = result().rank() - 2;
    int outermost = deep.equals(WindowAxis.POINT) ? 0 : pixels - 1;
    for (int axis = pixels - 1; axis >= outermost && width() > 1; axis--) {
      for (StepOperand view : views) {
        Dims strides = view.layout().strides();
        if (result().size(axis) > 1 && strides.get(axis) != run * strides.get(pixels)) {
          return run;
        }
      }
      run *= result().size(axis);
    }
    return run;
  }

  private void add(
      Task task,
      ImageLines from,
      ImageLines to,
      long run,
      PixelBlock block,
      Range nextPanel,
      Map<SlabEnding, GemmKernels> kernels) {
    List<Range> runs = block.pixels().cutAt(run);
    List<Range> slabs = panels.slabs();
    Range panel = block.panel();
    long groupBytes = panels.firstChannel(panels.pitch()) * Float.BYTES;
    for (int i = 0; i < slabs.size(); i++) {
      Range slab = slabs.get(i);
      boolean last = i == slabs.size() - 1;
      PanelGemm product = product(from.view(), panel, slab);
      Range comingPanel = last ? nextPanel : panel;
      Range comingSlab = slabs.get(last ? 0 : i + 1);
      if (!comingPanel.equals(panel) || slabs.size() > 1) {
        long tiles = 0;
        for (Range some : runs) {
          tiles += product.tiles(some.size());
        }
        product.prefetching(
            weights(comingPanel, comingSlab),
            panels.bytes(comingPanel, comingSlab),
            tiles,
            lines());
      }
      Strides waiting = new Strides(0, panels.rowBytes(panel), Float.BYTES);
      SlabEnding ending = new SlabEnding(i == 0, last, waiting);
      GemmKernels ofSlab =
          kernels.computeIfAbsent(
              ending, key -> new GemmKernels(key.epilogue(() -> output().epilogue(to.view()))));
      for (Range some : runs) {
        long pixel = some.start() % width();
        long line = some.start() / width() % height();
        long image = some.start() / width() / height();
        List<Location> lines = new ArrayList<>();
        for (long tap = 0; tap < lines(); tap++) {
          lines.add(
              from.under(
                      down(),
                      from.imageUnder(deep, to, image, tap / down().taps() % deep.taps()),
                      down().first(line) + tap % down().taps() * down().dilation(),
                      panels.firstChannel(panel.start()) + slab.start())
                  .striding(groupBytes));
        }
        Location sums = Scratch.at((some.start() - block.pixels().start()) * waiting.row());
        List<Location> addresses =
            ending.addresses(sums, () -> addresses(block, to, image, line, pixel));
        product.add(task, new Range(pixel, pixel + some.size()), lines, ofSlab, addresses);
      }
    }
  }

  /** Returns the output's addresses at one pixel of a block. */
  private List<Location> addresses(
      PixelBlock block, ImageLines to, long image, long line, long pixel) {
    long column = block.panel().start();
    List<Location> addresses =
        output().addresses(to.at(image, line, pixel, column), to.index(image, line, pixel, column));
    if (block.repeats() > 1) {
      output().spread(addresses, result().rank() - 1, panels.pitch());
    }
    return addresses;
  }

  private PanelGemm product(StepOperand source, Range panel, Range slab) {
    Strides pixels = Output.strides(source);
    PanelGemm product =
        new PanelGemm(
            processor().isa(),
            panel.size(),
            slab.size(),
            bytes == null ? pixels : new Strides(pixels.line(), pixels.row(), DotProduct.BYTES),
            across,
            weights(panel, slab),
            panels.rowBytes(panel));
    if (bytes != null) {
      product.useBytes(
          bytes,
          bytes.columnSums().at(panel.start()).striding((long) panels.width() * Integer.BYTES));
    }
    if (panels.sharesVectors()) {
      product.useLanes(processor().isa());
    }
    return product;
  }

  private int lines() {
    return (int) panels.shape().get(1);
  }

  private Location weights(Range panel, Range slab) {
    return weights.at(0).plus(panels.offset(panel, slab)).striding(panels.stride());
  }

  private long width() {
    return result().shape().fromEnd(2);
  }

  private long height() {
    return result().shape().fromEnd(3);
  }

  private long channels() {
    return source().shape().fromEnd(1);
  }

  private int taps() {
    return deep.taps() * down().taps() * across.taps();
  }

  private long pixels() {
    return output().shape().dropLast(1).product();
  }
}
