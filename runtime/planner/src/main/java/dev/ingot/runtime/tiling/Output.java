package dev.ingot.runtime.tiling;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.shape.SymInt;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * Where a kernel's values go, and the post-ops that they pass on the way. All views have one shape.
 * Along its last axis the result is adjacent, and each operand is adjacent or repeats.
 *
 * @param operands those of the post-ops, in order
 */
public record Output(StepOperand result, List<PostOp> postOps, List<StepOperand> operands) {
  /** Leaves a JIT kernel enough arguments for its own addresses. */
  public static final int MAX_OPERANDS = 30;

  private static final long MANY_LINES = 1 << 15;
  private static final long SHORT_LINE = 64;

  public static Output storing(StepOperand result) {
    return new Output(result, List.of(), List.of());
  }

  /** Tells whether a call for each line of images would take more memory than they do. */
  public static boolean hasManyShortLines(long elements, long elementsInLine) {
    return hasManyShortLines(SymInt.of(elements), SymInt.of(elementsInLine));
  }

  public static boolean hasManyShortLines(SymInt elements, SymInt elementsInLine) {
    // The rarer condition goes first, so that the other seldom becomes a guard.
    return elementsInLine.times(MANY_LINES).isLessThan(elements)
        && elementsInLine.isLessThan(SHORT_LINE);
  }

  /** Returns the output of one call. */
  public Output resolved(SizeValues sizes) {
    return new Output(result.resolved(sizes), postOps, StepOperand.resolved(operands, sizes));
  }

  /** Applies one change to all its views. */
  public Output viewed(UnaryOperator<StepOperand> view) {
    return new Output(view.apply(result), postOps, operands.stream().map(view).toList());
  }

  /** Lists the result and the operands. */
  public List<StepOperand> views() {
    List<StepOperand> views = new ArrayList<>(List.of(result));
    views.addAll(operands);
    return views;
  }

  /** Returns the strides of the last three axes, of which those of size 1 count as zero. */
  public static Strides strides(StepOperand view) {
    return new Strides(stride(view, 3), stride(view, 2), stride(view, 1));
  }

  public Dims shape() {
    return result.shape();
  }

  /**
   * Names the post-ops as oneDNN does. An addition is a {@code sum} if the result replaces its
   * operand.
   */
  List<String> names() {
    List<String> names = new ArrayList<>();
    int operand = 0;
    for (PostOp postOp : postOps) {
      if (postOp.op() == Binary.ADD && isUnderResult(operands.get(operand))) {
        names.add("sum");
      } else if (postOp.op() == Lowered.AFFINE) {
        names.add("linear");
      } else {
        names.add((postOp.op() == Lowered.POWER ? Binary.POW : postOp.op()).mnemonic());
      }
      operand += postOp.arity() - 1;
    }
    return names;
  }

  /** Tells whether the result lies in the memory of {@code operand}. */
  boolean isUnderResult(StepOperand operand) {
    return operand.storage() instanceof Temporary read
        && result.storage() instanceof Temporary written
        && !read.equals(written)
        && read.owner().equals(written.owner());
  }

  /** Returns the epilogue for a result that lies as {@code target} does. */
  public Epilogue epilogue(StepOperand target) {
    List<Epilogue.Input> inputs = new ArrayList<>();
    operands.forEach(operand -> inputs.add(new Epilogue.Input(operand.type(), strides(operand))));
    return new Epilogue(result.type(), strides(target), postOps, inputs);
  }

  /** Returns the epilogue's addresses at a position, in a list that can take more. */
  public List<Location> addresses(Location target, long... index) {
    List<Location> addresses = new ArrayList<>();
    addresses.add(target);
    operands.forEach(operand -> addresses.add(operand.at(index)));
    return addresses;
  }

  /**
   * Makes the epilogue's {@code addresses} those of a series of tasks, which are {@code distance}
   * apart along {@code axis}.
   */
  public void spread(List<Location> addresses, int axis, long distance) {
    for (int i = 0; i <= operands.size(); i++) {
      StepOperand view = i == 0 ? result : operands.get(i - 1);
      addresses.set(i, addresses.get(i).striding(distance * view.strideBytes(axis)));
    }
  }

  private static long stride(StepOperand view, int fromEnd) {
    return view.rank() < fromEnd || view.shape().fromEnd(fromEnd) == 1
        ? 0
        : view.layout().strides().fromEnd(fromEnd) * view.type().bytes();
  }
}
