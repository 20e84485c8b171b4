package dev.ingot.runtime.tiling;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Cuts views of one shape into boxes of three axes, which are each a call of a JIT kernel. */
public final class Boxes {
  /** The most elements of a task, so that threads can even out their shares. */
  private static final long MAX_ELEMENTS = 1 << 15;

  private static final long MIN_ELEMENTS = 1 << 11;

  /** A call for fewer elements than this costs more to bind and to make than they do. */
  private static final long SMALL_BOX = 256;

  /** Vectors stay aligned where a row is cut at multiples of this. */
  private static final int COLUMN_UNIT = 64;

  /** Makes the JIT kernel for boxes of a size, whose count is the lines of a box. */
  public interface Shaper {
    SizedJitKernel jitKernel(long rows, long columns, Strides source, Epilogue epilogue);
  }

  private Boxes() {}

  /**
   * Returns tasks that cover {@code source}.
   *
   * @param wholeRows whether a call must get whole rows, whose length the output need not have
   */
  public static List<Task> cover(
      Processor processor, StepOperand source, Output output, boolean wholeRows, Shaper shaper) {
    List<StepOperand> views = new ArrayList<>(output.views());
    views.add(source);
    boolean[] joins = joins(source.shape(), views, wholeRows);
    Permutation order = walkingOrder(merged(source, joins).shape());
    StepOperand from = merged(source, joins).transposed(order);
    Output to = output.viewed(view -> merged(view, joins).transposed(order));
    Dims shape = from.shape();
    int last = shape.rank() - 1;
    long limit =
        Math.max(
            MIN_ELEMENTS,
            Math.min(MAX_ELEMENTS, Range.ceilDiv(shape.product(), 2L * processor.threads())));
    // Axes before this one are walked, this one is cut, and those after it stay whole.
    int cut = last - 2;
    while (cut < (wholeRows ? last - 1 : last) && shape.from(cut + 1).product() > limit) {
      cut++;
    }
    long inner = shape.from(cut + 1).product();
    long parts = Range.ceilDiv(shape.get(cut) * inner, limit);
    long step = Range.roundUp(Range.ceilDiv(shape.get(cut), parts), cut == last ? COLUMN_UNIT : 1);
    Epilogue epilogue = to.epilogue(to.result());
    List<Task> tasks = new ArrayList<>();
    long filled = limit;
    for (long outer = 0; outer < shape.range(0, cut).product(); outer++) {
      long[] index = Arrays.copyOf(position(shape.range(0, cut), outer), shape.rank());
      for (Range piece : Range.upTo(shape.get(cut)).cutAt(step)) {
        index[cut] = piece.start();
        Dims box = Dims.of(piece.size()).append(shape.from(cut + 1)).raisedTo(3);
        if (filled + box.product() > limit) {
          tasks.add(new Task());
          filled = 0;
        }
        filled += box.product();
        List<Location> addresses = to.addresses(to.result().at(index), index);
        addresses.add(from.at(index));
        tasks
            .get(tasks.size() - 1)
            .call(
                shaper.jitKernel(box.get(1), box.get(2), Output.strides(from), epilogue),
                box.get(0),
                addresses);
      }
    }
    return tasks;
  }

  /** Returns the index of element number {@code count} of a shape, in row-major order. */
  public static long[] position(Dims shape, long count) {
    long[] index = new long[shape.rank()];
    long rest = count;
    for (int axis = shape.rank() - 1; axis >= 0; axis--) {
      index[axis] = rest % shape.get(axis);
      rest /= shape.get(axis);
    }
    return index;
  }

  /** Where the three innermost axes make tiny boxes, the longest others take the place of two. */
  private static Permutation walkingOrder(Dims shape) {
    int last = shape.rank() - 1;
    if (last < 3 || shape.from(last - 2).product() >= SMALL_BOX) {
      return Permutation.identity(shape.rank());
    }
    IntStream outer =
        IntStream.range(0, last)
            .boxed()
            .sorted(Comparator.comparingLong(shape::get))
            .mapToInt(axis -> axis);
    return Permutation.of(IntStream.concat(outer, IntStream.of(last)).toArray());
  }

  /** Tells for each axis whether all views let it join the one inside it. */
  private static boolean[] joins(Dims shape, List<StepOperand> views, boolean wholeRows) {
    boolean[] joins = new boolean[shape.rank()];
    int inner = -1;
    long run = 1;
    for (int axis = shape.rank() - (wholeRows ? 2 : 1); axis >= 0; axis--) {
      boolean even = true;
      for (int i = 0; i < views.size() && inner >= 0 && shape.get(axis) > 1; i++) {
        Dims strides = views.get(i).layout().strides();
        even &= strides.get(axis) == strides.get(inner) * run;
      }
      joins[axis] = even && axis < shape.rank() - (wholeRows ? 2 : 1);
      if (shape.get(axis) > 1 && (inner < 0 || !even)) {
        inner = axis;
        run = 1;
      }
      run *= shape.get(axis);
    }
    return joins;
  }

  private static StepOperand merged(StepOperand view, boolean[] joins) {
    Dims shape = Dims.of();
    long size = 1;
    for (int axis = 0; axis < joins.length; axis++) {
      size *= view.size(axis);
      if (!joins[axis]) {
        shape = shape.append(size);
        size = 1;
      }
    }
    return view.with(
        view.layout().reshaped(shape.raisedTo(Math.max(3, shape.rank()))).orElseThrow());
  }
}
