package dev.ingot.runtime.tiling;

import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import java.util.ArrayList;
import java.util.List;

/**
 * Several layers over a few lines at a time. What passes between them lives in rings that stay in a
 * core's cache. Each task takes a strip of an image, and computes the lines at its edges itself.
 */
final class DepthFirstGroup implements JitWork {
  /** The pixels of the last layer that a turn should have, so that its tiles are full. */
  private static final int TURN_PIXELS = 56;

  private final List<Layer> layers;

  /** The lines of the last layer in each turn. */
  private final long turn;

  /** A ring for the result of each layer but the last. */
  private final List<StepOperand> rings = new ArrayList<>();

  private final long scratchBytes;

  /** Takes layers of which each reads all of the one before, and nothing else does. */
  DepthFirstGroup(List<Layer> layers) {
    this.layers = List.copyOf(layers);
    turn =
        Math.min(
            last().result().size(1),
            Range.roundUp(Range.ceilDiv(TURN_PIXELS, last().result().size(2)), 2));
    long lines = turn;
    long bytes = 0;
    for (int i = layers.size() - 2; i >= 0; i--) {
      StepOperand whole = layers.get(i).result();
      lines = Math.min(whole.size(1), layers.get(i + 1).down().extent(lines));
      long pixel = Range.roundUp(whole.size(3), processor().isa().lanes());
      Dims strides = Dims.of(0, whole.size(2) * pixel, pixel, 1);
      int width = whole.type().bytes();
      rings.add(
          0,
          new StepOperand(
              Scratch.OF_THREAD,
              new Layout(whole.type(), whole.shape().with(1, lines), strides, bytes / width, 1)));
      bytes += Range.roundUp(lines * strides.get(1) * width, processor().isa().vectorBytes());
    }
    scratchBytes = bytes;
  }

  @Override
  public Processor processor() {
    return last().processor();
  }

  @Override
  public String algorithm() {
    return "depth_first";
  }

  @Override
  public List<StepOperand> operands() {
    List<StepOperand> all = new ArrayList<>(List.of(layers.get(0).source()));
    layers.forEach(layer -> all.addAll(layer.operands().subList(1, layer.operands().size())));
    return all;
  }

  @Override
  public StepOperand result() {
    return last().result();
  }

  @Override
  public List<PostOp> postOps() {
    return layers.stream().flatMap(layer -> layer.postOps().stream()).toList();
  }

  @Override
  public List<String> postOpNames() {
    return layers.stream().flatMap(layer -> layer.postOpNames().stream()).toList();
  }

  @Override
  public long scratchBytes() {
    return scratchBytes;
  }

  @Override
  public long operations() {
    return layers.stream().mapToLong(JitWork::operations).sum();
  }

  @Override
  public List<List<Task>> phases() {
    List<Task> tasks = new ArrayList<>();
    for (long image = 0; image < result().size(0); image++) {
      for (Range strip : strips()) {
        tasks.add(task(image, strip));
      }
    }
    return List.of(tasks);
  }

  /** Returns what each turn goes through: the rings and all weights. */
  long workingBytes() {
    return scratchBytes + layers.stream().mapToLong(Layer::weightBytes).sum();
  }

  /** Estimates the cycles of all cores together, with what is computed twice and any idling. */
  double cycles() {
    double longest = 0;
    List<Range> strips = strips();
    for (Range strip : strips) {
      Range[] needed = needed(strip);
      double cycles = 0;
      for (int i = 0; i < layers.size(); i++) {
        cycles +=
            (double) layers.get(i).cycles()
                * (double) needed[i].size()
                / (double) layers.get(i).output().shape().range(0, 2).product();
      }
      longest = Math.max(longest, cycles);
    }
    return longest
        * (double) Range.roundUp(result().size(0) * strips.size(), processor().threads());
  }

  /** Tall images get more strips than threads, which lets a fast thread relieve a slow one. */
  private List<Range> strips() {
    long height = result().size(1);
    long perThread = Math.max(1, Math.min(4, height / 32 / processor().threads()));
    return Range.upTo(height)
        .split(Range.ceilDiv(perThread * processor().threads(), result().size(0)));
  }

  /** Returns the lines of each layer that {@code lines} of the last depend on. */
  private Range[] needed(Range lines) {
    Range[] needed = new Range[layers.size()];
    needed[layers.size() - 1] = lines;
    for (int i = layers.size() - 1; i > 0; i--) {
      needed[i - 1] = needed[i].size() == 0 ? needed[i] : layers.get(i).down().read(needed[i]);
    }
    return needed;
  }

  private Task task(long image, Range strip) {
    Task task = new Task();
    long[] done = new long[layers.size()];
    ImageLines[] results = new ImageLines[layers.size()];
    results[rings.size()] = ImageLines.of(result());
    for (long start = strip.start(); start < strip.end(); start += turn) {
      Range[] needed = needed(new Range(start, Math.min(strip.end(), start + turn)));
      for (int i = 0; i < layers.size(); i++) {
        if (i < rings.size() && (results[i] == null || needed[i].start() >= done[i])) {
          // Nothing in the ring is read again, so it begins anew and need not wrap.
          results[i] = new ImageLines(rings.get(i), needed[i].start(), rings.get(i).size(1));
        }
        ImageLines from = i == 0 ? ImageLines.of(layers.get(0).source()) : results[i - 1];
        compute(
            task,
            layers.get(i),
            from,
            results[i],
            image,
            new Range(Math.max(done[i], needed[i].start()), needed[i].end()));
        done[i] = Math.max(done[i], needed[i].end());
      }
    }
    return task;
  }

  private static void compute(
      Task task, Layer layer, ImageLines from, ImageLines to, long image, Range lines) {
    long line = lines.start();
    while (line < lines.end()) {
      long count = Math.min(lines.end() - line, to.unbrokenFrom(line));
      if (layer.down().equals(WindowAxis.POINT)) {
        count = Math.min(count, from.unbrokenFrom(line));
      }
      layer.compute(task, from, to, image, new Range(line, line + count));
      line += count;
    }
  }

  private Layer last() {
    return layers.get(layers.size() - 1);
  }
}
