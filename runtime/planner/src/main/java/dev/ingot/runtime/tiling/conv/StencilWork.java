package dev.ingot.runtime.tiling.conv;

import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.conv.Stencil;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.tiling.ImageLines;
import dev.ingot.runtime.tiling.Layer;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;
import dev.ingot.runtime.tiling.gemm.GemmConvolution;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A depthwise convolution or a pooling. The channels of its source are adjacent. */
public final class StencilWork extends Layer {
  /** The fewest pixels in a line of a tile at which two lines at once still pay. */
  private static final int MIN_PAIRED_ROWS = 7;

  /** An image of fewer pixels is shared by channels, as the product before it will have been. */
  private static final int SMALL_IMAGE = 256;

  private final Stencil.Kind kind;
  private final WindowAxis across;
  private final @Nullable StepOperand weights;

  /** Takes any {@code weights} as {@code Panels.depthwise} packs them. */
  public StencilWork(
      Processor processor,
      Stencil.Kind kind,
      StepOperand source,
      WindowAxis down,
      WindowAxis across,
      @Nullable StepOperand weights,
      Output output) {
    super(processor, source, down, output);
    this.kind = kind;
    this.across = across;
    this.weights = weights;
  }

  /** Tells whether the registers hold the weights of one line of the window. */
  public static boolean fits(Processor processor, Stencil.Kind kind, WindowAxis across) {
    return Stencil.maxRows(processor.isa(), kind, 1, across.taps()) >= 4;
  }

  @Override
  public String algorithm() {
    return "stencil";
  }

  @Override
  public List<StepOperand> inputs() {
    return weights == null ? List.of(source()) : List.of(source(), weights);
  }

  @Override
  public long operations() {
    return weights == null ? 0 : 2 * result().count() * down().taps() * across.taps();
  }

  @Override
  public long cycles() {
    return processor().isa().vectors(result().count())
        * (3L + output().postOps().size() + (long) down().taps() * across.taps());
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of(kind, down(), across, weights == null));
  }

  @Override
  public List<List<Task>> phases() {
    int lanes = processor().isa().lanes();
    int threads = processor().threads();
    long images = result().size(0);
    long height = result().size(1);
    long channels = result().size(3);
    long pixels = height * result().size(2);
    boolean small = pixels <= SMALL_IMAGE && !GemmConvolution.sharesByPixels(pixels, threads);
    boolean byChannels = images < threads && (small || height < 2L * threads);
    long parts = Range.ceilDiv(4L * threads, images);
    long unit = pairsLines() ? 2 : 1;
    List<Task> tasks = new ArrayList<>();
    for (long image = 0; image < images; image++) {
      for (Range vectors :
          Range.upTo(Range.ceilDiv(channels, lanes)).split(byChannels ? threads : 1)) {
        Range columns =
            new Range(vectors.start() * lanes, Math.min(channels, vectors.end() * lanes));
        for (Range units : Range.upTo(Range.ceilDiv(height, unit)).split(byChannels ? 2 : parts)) {
          Task task = new Task();
          Range lines = new Range(unit * units.start(), Math.min(height, unit * units.end()));
          compute(task, ImageLines.of(source()), ImageLines.of(result()), image, lines, columns);
          tasks.add(task);
        }
      }
    }
    return List.of(shared(tasks));
  }

  @Override
  public long weightBytes() {
    return weights == null ? 0 : weights.layout().bytes();
  }

  @Override
  public void compute(Task task, ImageLines from, ImageLines to, long image, Range lines) {
    compute(task, from, to, image, lines, Range.upTo(result().size(3)));
  }

  private void compute(
      Task task, ImageLines from, ImageLines to, long image, Range lines, Range columns) {
    WindowAxis down = down();
    boolean pairs = pairsLines();
    long pixelBytes = Output.strides(from.view()).row();
    Epilogue epilogue = output().epilogue(to.view());
    long channel = columns.start();
    Location packed =
        weights == null ? Location.NOWHERE : weights.at(channel * down.taps() * across.taps());
    for (long line = lines.start(); line < lines.end(); line += pairs ? 2 : 1) {
      int height = pairs && line + 1 < lines.end() ? 2 : 1;
      for (WindowAxis.Tiles tiles : across.tiles(Range.upTo(result().size(2)), maxRows(height))) {
        List<Location> addresses =
            output()
                .addresses(
                    to.at(image, line, tiles.start(), channel),
                    image,
                    line,
                    tiles.start(),
                    channel);
        addresses.add(packed);
        for (long i = 0; i < (height - 1L) * down.stride() + down.taps(); i++) {
          Location start = from.under(down, image, down.first(line) + i * down.dilation(), channel);
          addresses.add(start.plus(across.first(tiles.start()) * pixelBytes));
        }
        task.call(
            Stencil.of(
                kind,
                height,
                tiles.rows(),
                columns.size(),
                down.taps(),
                down.stride(),
                tiles.taps(),
                pixelBytes,
                epilogue),
            tiles.count(),
            addresses);
      }
    }
  }

  /** Tells whether a tile has two lines, whose windows then share their loads. */
  private boolean pairsLines() {
    WindowAxis down = down();
    return down.dilation() == 1 && down.stride() < down.taps() && maxRows(2) >= MIN_PAIRED_ROWS;
  }

  private int maxRows(int lines) {
    return Stencil.maxRows(processor().isa(), kind, lines, across.taps());
  }
}
