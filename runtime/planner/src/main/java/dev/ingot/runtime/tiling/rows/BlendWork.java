package dev.ingot.runtime.tiling.rows;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.rows.Blend;
import dev.ingot.runtime.loops.image.Tap;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;

/** Resamples the middle axis of {@code [outer, positions, columns]}, whose columns are adjacent. */
public final class BlendWork implements EpilogueWork {
  /** The most taps of one position. */
  private static final int MAX_TAPS = 32;

  /** The elements of the result that one task covers at all positions, if a row has no more. */
  private static final long BLOCK_ELEMENTS = 1 << 16;

  /** The fewest elements that a block is cut to at one position, which is a call. */
  private static final long MIN_CALL_ELEMENTS = 64;

  private final Processor processor;
  private final StepOperand source;
  private final List<List<Tap>> taps;
  private final StepOperand weights;
  private final Output output;

  /** Takes a source and taps that it {@link #suits}. */
  public BlendWork(
      Processor processor, StepOperand source, List<List<Tap>> taps, StepOperand result) {
    this.processor = processor;
    this.source = source;
    this.taps = taps;
    this.output = Output.storing(result);
    int most = taps.stream().mapToInt(List::size).max().orElseThrow();
    float[] table = new float[taps.size() * most];
    for (int position = 0; position < taps.size(); position++) {
      for (int i = 0; i < taps.get(position).size(); i++) {
        table[position * most + i] = taps.get(position).get(i).weight();
      }
    }
    weights = StepOperand.literal(Tensor.of(table, taps.size(), most));
  }

  /** Tells whether this is the way to resample a source of {@code shape}. */
  public static boolean suits(Dims shape, List<List<Tap>> taps) {
    long atOnePosition = shape.get(0) * shape.get(2);
    return shape.get(2) > 1
        && !Output.hasManyShortLines(atOnePosition * taps.size(), atOnePosition)
        && taps.stream().allMatch(own -> !own.isEmpty() && own.size() <= MAX_TAPS);
  }

  @Override
  public Processor processor() {
    return processor;
  }

  @Override
  public Output output() {
    return output;
  }

  @Override
  public String algorithm() {
    return "blend";
  }

  @Override
  public List<StepOperand> inputs() {
    return List.of(source, weights);
  }

  @Override
  public List<List<Task>> phases() {
    Permutation byPosition = Permutation.of(1, 0, 2);
    long rowBytes = Output.strides(source.transposed(byPosition)).row();
    Epilogue epilogue =
        Epilogue.storing(Output.strides(result().transposed(byPosition)).withinLine());
    long mostBlocks = source.size(0) * source.size(2) / MIN_CALL_ELEMENTS;
    List<Range> blocks =
        Range.upTo(source.size(0))
            .split(Math.min(mostBlocks, Range.ceilDiv(result().count(), BLOCK_ELEMENTS)));
    List<Task> tasks = new ArrayList<>();
    for (Range rows : blocks) {
      for (Range positions :
          Range.upTo(taps.size()).split(Range.ceilDiv(4L * processor.threads(), blocks.size()))) {
        Task task = new Task();
        for (long position = positions.start(); position < positions.end(); position++) {
          List<Tap> own = taps.get((int) position);
          List<Location> addresses =
              new ArrayList<>(
                  List.of(result().at(rows.start(), position, 0), weights.at(position, 0)));
          own.forEach(tap -> addresses.add(source.at(rows.start(), tap.index(), 0)));
          task.call(
              Blend.of(processor.isa(), own.size(), source.size(2), rowBytes, epilogue),
              rows.size(),
              addresses);
        }
        tasks.add(task);
      }
    }
    return List.of(shared(tasks));
  }
}
