package dev.ingot.runtime.lowering.passes;

import dev.ingot.ir.op.Convolution;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides whether a plan keeps its channels in blocks, rather than last. As measured, blocks win a
 * tenth on networks of depthwise and pointwise convolutions. They lose where dense kernels do the
 * work, and wherever they cost copies, since a blocked tensor has no views.
 */
public final class BlockedLayout {
  /** The most of all products that convolutions with a dense spatial kernel may have. */
  private static final double MAX_DENSE_SHARE = 0.25;

  /** The least of all that convolutions write which must come from depthwise ones. */
  private static final double MIN_DEPTHWISE_SHARE = 0.2;

  /** The most that copies and padding may add to the bytes that convolutions write. */
  private static final double MAX_WASTE = 0.05;

  /** Says why {@link #suits} is false. */
  public static final Reason UNSUITED =
      Reason.of(
          "blocks of channels are not tried, as they win only where depthwise and pointwise convolutions do the work");

  private BlockedLayout() {}

  /** Whether a schedule keeps its blocks, and why. */
  public record LayoutVerdict(boolean paysOff, Reason reason) {}

  /** Tells whether blocks are worth a try. */
  public static boolean suits(Program program) {
    double products = 0;
    double denseProducts = 0;
    double elements = 0;
    double depthwiseElements = 0;
    for (ProgramNode node : program.nodes()) {
      Operation conv = node.operation();
      if (conv.op() == Convolution.CONV) {
        Dims weights = conv.operand(1).shape();
        double written = (double) node.result().shape().product();
        double own = written * (double) weights.from(1).product();
        boolean depthwise = conv.groups() > 1 && weights.get(1) == 1;
        products += own;
        denseProducts += !depthwise && weights.from(2).product() > 1 ? own : 0;
        elements += written;
        depthwiseElements += depthwise ? written : 0;
      }
    }
    return denseProducts < MAX_DENSE_SHARE * products
        && depthwiseElements > MIN_DEPTHWISE_SHARE * elements;
  }

  /** Tells whether a schedule that was lowered with blocks is lean enough to keep. */
  public static LayoutVerdict judge(Schedule schedule) {
    boolean blocked = false;
    double useful = 0;
    double wasted = 0;
    for (Step step : schedule.steps()) {
      Layout result = step.result().layout();
      double bytes = (double) result.count() * result.type().bytes();
      PrimitiveOp computation =
          step instanceof Step.Native call ? call.offer().request().computation() : null;
      if (computation instanceof PrimitiveOp.Convolve) {
        blocked |= result.isBlocked();
        useful += bytes;
        wasted += (double) result.bytes() - bytes;
      } else if (computation instanceof PrimitiveOp.Reorder) {
        wasted += bytes;
      }
    }
    boolean paysOff = wasted < MAX_WASTE * useful;
    if (!blocked) {
      return new LayoutVerdict(
          paysOff,
          Reason.of("channels are not in blocks, as oneDNN has no faster code for that here"));
    }
    return new LayoutVerdict(
        paysOff,
        Reason.of(
            "channels are %s, as copies and padding for blocks add %.1f%% to what the convolutions write, and the limit is %.0f%%",
            paysOff ? "in blocks" : "last", 100 * wasted / useful, 100 * MAX_WASTE));
  }

  /** Gives the first convolution of a schedule the reason for the layout of them all. */
  public static Schedule explained(Schedule schedule, Reason reason) {
    List<Step> steps = new ArrayList<>(schedule.steps());
    for (int i = 0; i < steps.size(); i++) {
      if (steps.get(i) instanceof Step.Native call
          && call.offer().request().computation() instanceof PrimitiveOp.Convolve
          && call.touched().get(0).type() == ElementType.F32) {
        steps.set(i, call.with(new PlanRemark(PlanRemark.Topic.LAYOUT, reason)));
        break;
      }
    }
    return schedule.withSteps(steps);
  }
}
