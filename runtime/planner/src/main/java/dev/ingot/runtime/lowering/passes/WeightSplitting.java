package dev.ingot.runtime.lowering.passes;

import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.lowering.emit.RewriteLog;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Excerpts;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.OffloadedWeights;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Replaces each matmul or convolution whose weights on disk exceed a buffer by several that fit.
 * The parts keep the node's name and its post-ops. They are cut along batch axes, groups or output
 * channels. If 16 channels are still too many, an f32 sum is cut too, which rounds differently.
 */
public final class WeightSplitting {
  /** Keeps a plan's size within reason if the buffers are tiny. Larger parts are put together. */
  private static final long MAX_PARTS = 4096;

  /** Parts that are large enough come in so many units, which fill the registers of a matmul. */
  private static final long UNITS_PER_PANEL = 4;

  private final OffloadedWeights disk;
  private final long capacity;
  private final List<ProgramNode> nodes = new ArrayList<>();

  private WeightSplitting(OffloadedWeights disk) {
    this.disk = disk;
    this.capacity = disk.bufferBytes() / Float.BYTES;
  }

  public static Program of(Program program, OffloadedWeights disk, RewriteLog log) {
    WeightSplitting splitting = new WeightSplitting(disk);
    for (ProgramNode node : program.nodes()) {
      int before = splitting.nodes.size();
      splitting.add(node, MAX_PARTS);
      if (splitting.nodes.size() > before + 1) {
        log.remark(
            node,
            PlanRemark.of(
                Topic.OFFLOAD,
                "`%s` runs in parts, as its weights exceed a buffer of %,d bytes",
                node.name(),
                disk.bufferBytes()));
      }
    }
    return program.withNodes(splitting.nodes);
  }

  /** Recurs to a depth of a few, as each part fits or has a single unit along its cut. */
  private void add(ProgramNode node, long mostParts) {
    Optional<Value> weight =
        node.operation().operands().stream()
            .filter(disk::holds)
            .max(Comparator.comparingLong(WeightSplitting::count))
            .filter(
                largest -> !node.result().shape().hasZero() && Excerpts.of(largest).isPresent());
    List<WeightCut> cuts =
        weight.map(largest -> WeightCut.through(largest, node.operation())).orElse(List.of());
    double load = weight.map(largest -> load(node, largest, cuts)).orElse(0.0);
    Optional<WeightCut> cut = cuts.stream().filter(way -> way.size() > way.unit()).findFirst();
    if (load <= (double) capacity || mostParts < 2 || cut.isEmpty()) {
      nodes.add(node);
      return;
    }
    List<WeightPart> parts = parts(cut.get(), (double) capacity / load, mostParts);
    if (cut.get().axis() == WeightCut.SUMMED) {
      sum(node, cut.get(), parts);
    } else {
      join(node, cut.get(), parts, mostParts / parts.size());
    }
  }

  /** Estimates how many elements the node needs in its buffer, once they are packed. */
  private double load(ProgramNode node, Value weight, List<WeightCut> cuts) {
    double packed = (double) count(weight);
    for (WeightCut cut : cuts) {
      if (cut.axis() != WeightCut.SUMMED && cut.size() > 0) {
        packed *= (double) Range.roundUp(cut.size(), cut.unit()) / (double) cut.size();
      }
    }
    // A large operand of a post-op may not shrink with the parts, so it is no reason for more.
    long companions =
        node.operands().stream()
            .filter(operand -> !operand.equals(weight) && disk.holds(operand))
            .mapToLong(WeightSplitting::count)
            .filter(count -> count <= count(weight) / 8)
            .sum();
    return packed + (double) companions;
  }

  /** Returns at least two parts of nearly equal size, each at most {@code share} of the whole. */
  private List<WeightPart> parts(WeightCut cut, double share, long mostParts) {
    long units = Range.ceilDiv(cut.size(), cut.unit());
    long most = Math.max((long) ((double) units * share), Range.ceilDiv(units, mostParts));
    long step = cut.unit() > 1 && most >= 2 * UNITS_PER_PANEL ? UNITS_PER_PANEL : 1;
    long length =
        Range.roundUp(Range.ceilDiv(units, Range.ceilDiv(units, most / step * step)), step)
            * cut.unit();
    List<WeightPart> parts = new ArrayList<>();
    for (long start = 0; start < cut.size(); start += length) {
      parts.add(new WeightPart(disk, start, Math.min(length, cut.size() - start)));
    }
    return parts;
  }

  private void sum(ProgramNode node, WeightCut cut, List<WeightPart> parts) {
    List<BoundPostOp<Value>> postOps = new ArrayList<>();
    for (WeightPart part : parts.subList(0, parts.size() - 1)) {
      Operation operation = cut.part(node.operation(), part);
      Value partial =
          Value.computed(node.name(), new ValueType(ElementType.F32, operation.shape()));
      nodes.add(node.with(operation, postOps, partial));
      postOps = new ArrayList<>(List.of(BoundPostOp.binary(Binary.ADD, partial)));
    }
    postOps.addAll(node.postOps());
    nodes.add(
        node.with(cut.part(node.operation(), parts.get(parts.size() - 1)), postOps, node.result()));
  }

  private void join(ProgramNode node, WeightCut cut, List<WeightPart> parts, long mostPartsEach) {
    Dims shape = node.result().shape();
    int joined = cut.axis();
    List<Value> results = new ArrayList<>();
    long start = 0;
    for (WeightPart part : parts) {
      Operation operation = cut.part(node.operation(), part);
      WeightPart ofResult = new WeightPart(disk, start, operation.shape().get(cut.axis()));
      List<BoundPostOp<Value>> postOps = new ArrayList<>();
      joined = cut.axis();
      for (BoundPostOp<Value> postOp : node.postOps()) {
        int fromEnd = shape.rank() - joined;
        postOps.add(postOp.map(operand -> ofResult.ofBroadcast(operand, fromEnd)));
        if (postOp.transposition().isPresent()) {
          joined = postOp.transposition().get().inverse().get(joined);
        }
      }
      ValueType type =
          new ValueType(node.result().elementType(), shape.with(joined, ofResult.count()));
      Value result = Value.computed(node.name(), type);
      add(node.with(operation, postOps, result), mostPartsEach);
      results.add(result);
      start += ofResult.count();
    }
    nodes.add(
        node.with(
            new Operation(OpCall.of(Assembly.CONCAT).with(Attributes.AXIS, joined), results, shape),
            List.of(),
            node.result()));
  }

  private static long count(Value value) {
    return value.shape().product();
  }

  /** A part of a weight on disk is a weight of its own, and a part of anything else is a view. */
  private record WeightPart(OffloadedWeights disk, long start, long count)
      implements WeightCut.Portion {
    @Override
    public Value of(Value value, int axis, long width) {
      Value view = value.sliced(axis, start * width, count * width, 1);
      return disk.holds(value) ? Excerpts.of(view).orElse(view) : view;
    }
  }
}
