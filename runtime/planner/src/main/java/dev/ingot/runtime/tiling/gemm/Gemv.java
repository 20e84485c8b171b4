package dev.ingot.runtime.tiling.gemm;

import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.gemm.GemvKernel;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A matmul of one row by weights that come from memory. The panels are cut into a few streams, and
 * each task takes the next panel of every stream. The operands are as for a {@link
 * GemmConvolution}.
 */
public record Gemv(StepOperand source, StepOperand weights, Panels panels, Output output)
    implements EpilogueWork {
  /** Smaller weights may stay in a core's cache from call to call. */
  private static final long MIN_BYTES = 256 << 10;

  /** Tells whether this is the faster way for a {@code source} whose windows are one pixel. */
  public static boolean suits(StepOperand source, Panels panels) {
    return source.shape().dropLast(1).product() == 1
        && source.strideBytes(3) == Float.BYTES
        && panels.floats() * Float.BYTES >= MIN_BYTES;
  }

  @Override
  public Processor processor() {
    return panels.processor();
  }

  @Override
  public String algorithm() {
    return "gemv";
  }

  @Override
  public List<StepOperand> inputs() {
    return List.of(source, weights);
  }

  @Override
  public long operations() {
    return 2 * panels.shape().product();
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of(panels));
  }

  @Override
  public List<List<Task>> phases() {
    long columns = result().size(3);
    long whole = columns / panels.width();
    int streams = streams(whole, processor().threads(), GemvKernel.MAX_PANELS);
    long length = whole / streams;
    List<Task> tasks = new ArrayList<>();
    if (length > 0) {
      tasks.add(multiply(new Range(0, panels.width()), streams, length));
    }
    new Range(streams * length * panels.width(), columns)
        .cutAt(panels.width())
        .forEach(panel -> tasks.add(multiply(panel, 1, 1)));
    return List.of(tasks);
  }

  /** Returns into how many streams, up to {@code most}, panels divide evenly among the threads. */
  static int streams(long panels, int threads, int most) {
    int streams = most;
    while (streams > 2 && panels % ((long) streams * threads) != 0) {
      streams--;
    }
    return panels < 2L * threads ? 1 : streams;
  }

  /** Returns the tasks for streams of {@code length} panels, which begin with {@code first}. */
  private Task multiply(Range first, int streams, long length) {
    List<Location> addresses =
        output.addresses(result().at(0, 0, 0, first.start()), 0, 0, 0, first.start());
    output.spread(addresses, 3, first.size());
    addresses.add(source.at(0, 0, 0, 0));
    Location start = weights.at(0).plus(panels.offset(first, Range.upTo(0)));
    for (int stream = 0; stream < streams; stream++) {
      addresses.add(start.plus(stream * length * panels.stride()).striding(panels.stride()));
    }
    Epilogue epilogue = output.epilogue(result()).inLinesOf(length * first.size());
    Task task = Task.series(length);
    task.call(GemvKernel.of(streams, (int) first.size(), source.size(3), epilogue), 1, addresses);
    return task;
  }
}
