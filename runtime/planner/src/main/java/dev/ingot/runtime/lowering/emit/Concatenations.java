package dev.ingot.runtime.lowering.emit;

import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueSource;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StateStorage;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.runtime.tiling.Addressing;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Lets kernels write straight into their slice of a concatenation, which then copies nothing. A
 * concatenation that is a part or the start of a later one is a slice of that one in turn.
 */
public final class Concatenations {
  private final StepEmitter emitter;
  private final Lifetimes lifetimes;

  /** For each value, its place in the outermost concatenation around the first that takes it. */
  private final Map<Value, Slot> slots = new HashMap<>();

  private final Map<Value, StepOperand> wholes = new HashMap<>();

  /** The slices that hold their values. */
  private final Set<StepOperand> filled = new HashSet<>();

  /** Why values that have a slot were not written there, where their kernels could have. */
  private final Map<Value, Reason> obstacles = new HashMap<>();

  private @Nullable Value offered;

  private record Slot(Value whole, int axis, SymInt start) {
    StepOperand in(StepOperand memory, Value part) {
      return memory.sliced(axis, start, part.symSize(axis));
    }
  }

  public Concatenations(
      Program program, StepEmitter emitter, Lifetimes lifetimes, StateBuffers states) {
    this.emitter = emitter;
    this.lifetimes = lifetimes;
    Map<Value, ProgramNode> latestByFirstPart = new HashMap<>();
    Map<Value, Integer> axes = new HashMap<>();
    for (ProgramNode node : program.nodes()) {
      Operation concat = node.operation();
      if (concat.op() instanceof Assembly
          && concat.op() == Assembly.CONCAT
          && node.postOps().isEmpty()) {
        int axis = concat.get(Attributes.AXIS);
        axes.put(node.result(), axis);
        states.placeOf(node.result()).ifPresent(buffer -> wholes.put(node.result(), buffer));
        List<Value> parts = concat.operands();
        ProgramNode shorter = latestByFirstPart.put(parts.get(0), node);
        Stream<Map.Entry<Value, SymInt>> prefix =
            shorter != null && beginsWith(parts, shorter.operands())
                ? Stream.of(Map.entry(shorter.result(), SymInt.ZERO))
                : Stream.empty();
        Stream.concat(prefix, starts(parts, axis).stream())
            .filter(part -> axes.getOrDefault(part.getKey(), axis) == axis)
            .filter(part -> states.placeOf(part.getKey()).isEmpty())
            .forEach(
                part ->
                    slots.putIfAbsent(
                        part.getKey(), new Slot(node.result(), axis, part.getValue())));
      }
    }
    // A whole comes after its parts, so going backwards it is settled before them.
    for (int i = program.nodes().size() - 1; i >= 0; i--) {
      Value value = program.nodes().get(i).result();
      Slot own = slots.get(value);
      Slot outer = own == null ? null : slots.get(own.whole());
      if (own != null && outer != null) {
        slots.put(value, new Slot(outer.whole(), own.axis(), outer.start().plus(own.start())));
      }
    }
  }

  /**
   * Moves to a node, whose kernel may claim its slice unless its result is yet to be transposed.
   */
  public void enter(ProgramNode node) {
    offered =
        node.postOps().stream().anyMatch(postOp -> postOp.transposition().isPresent())
            ? null
            : node.result();
    if (offered == null && slots.containsKey(node.result())) {
      obstacles.put(node.result(), Reason.of("its kernel's result is transposed afterwards"));
    }
  }

  /** Returns the current node's slice, once, if it holds {@code wanted} adjacent along an axis. */
  public Optional<StepOperand> claim(MemoryFormat format, Layout wanted, int adjacent) {
    Value part = offered;
    Slot slot = part == null ? null : slots.get(part);
    if (part == null
        || slot == null
        || !part.type().equals(new ValueType(wanted.type(), wanted.shape()))) {
      return Optional.empty();
    }
    StepOperand whole =
        wholes.getOrDefault(
            slot.whole(), emitter.allocate(format.of(wanted.type(), slot.whole().shape())));
    if (!whole.layout().strides().has(adjacent, 1) || !Addressing.reaches(whole)) {
      obstacles.put(part, Reason.of("its kernel cannot write a slice of %s", whole.layout()));
      return Optional.empty();
    }
    emitter
        .journal()
        .remark(Topic.CONCAT, "writes straight into its slice of `%s`", slot.whole().name());
    offered = null;
    keep(slot.whole(), whole);
    lifetimes.define(part, whole);
    return Optional.of(slot.in(whole, part));
  }

  /** Returns a concatenation, after copying those of its parts that are not in their places. */
  public StepOperand lower(ProgramNode node, List<StepOperand> parts, int axis) {
    Value result = node.result();
    StepOperand memory;
    if (node.postOps().isEmpty()) {
      Slot slot = slots.getOrDefault(result, new Slot(result, axis, SymInt.ZERO));
      StepOperand whole =
          wholes.computeIfAbsent(slot.whole(), value -> allocateLike(parts, value.shape()));
      keep(slot.whole(), whole);
      memory = slot.in(whole, result);
    } else {
      memory = allocateLike(parts, node.operation().shape());
    }
    if (memory.storage() instanceof StateStorage) {
      emitter
          .journal()
          .remark(
              Topic.STATE,
              "appends in place, to the buffer that holds `%s`",
              node.operation().operand(0).name());
    }
    SymInt start = SymInt.ZERO;
    boolean copies = false;
    for (int i = 0; i < parts.size(); i++) {
      StepOperand part = parts.get(i);
      StepOperand slice = memory.sliced(axis, start, part.symSize(axis));
      if (filled.add(slice) && !part.equals(slice) && !slice.isEmpty()) {
        Value value = node.operation().operand(i);
        emitter.copy(
            part,
            slice,
            PlanRemark.of(
                Topic.CONCAT,
                "`%s` is copied into `%s`, as %s",
                value.name(),
                result.name(),
                obstacle(value, node, part, memory)));
        copies = true;
      }
      start = start.plus(part.symSize(axis));
    }
    if (!copies) {
      emitter
          .journal()
          .remark(
              Topic.CONCAT, "`%s` copies nothing, as its parts lie in their places", result.name());
    }
    return memory;
  }

  /** Allocates a concatenation in the format of its largest part. */
  private StepOperand allocateLike(List<StepOperand> parts, Dims shape) {
    StepOperand largest =
        parts.stream()
            .max(Comparator.comparing(StepOperand::symCount, SymInt::compare))
            .orElseThrow();
    MemoryFormat format =
        largest.layout().isBlocked()
            ? MemoryFormat.channelsLast(shape.rank())
            : largest.layout().format();
    return emitter.allocate(format.of(largest.type(), shape));
  }

  /**
   * Tells why {@code part}, which lies in {@code place}, was not written into {@code memory}, which
   * is the concatenation's.
   */
  private Reason obstacle(Value part, ProgramNode concat, StepOperand place, StepOperand memory) {
    if (!(part.origin() instanceof ValueSource.Computed)) {
      return Reason.of(
          part.origin() instanceof ValueSource.Viewed
              ? "it is read through a view"
              : "no kernel computes it");
    }
    if (!concat.postOps().isEmpty()) {
      return Reason.of("the concatenation has post-ops");
    }
    Slot slot = slots.get(part);
    StepOperand home = slot == null ? null : wholes.get(slot.whole());
    if (wholes.containsKey(part) || (home != null && home.storage().equals(place.storage()))) {
      return Reason.of(
          place.storage().equals(memory.storage())
              ? "it is a part more than once"
              : "it lies in another concatenation");
    }
    return obstacles.getOrDefault(part, Reason.of("its last step writes only dense results"));
  }

  private void keep(Value whole, StepOperand memory) {
    wholes.put(whole, memory);
    lifetimes.define(whole, memory);
  }

  private static boolean beginsWith(List<Value> parts, List<Value> first) {
    return first.size() < parts.size() && parts.subList(0, first.size()).equals(first);
  }

  private static List<Map.Entry<Value, SymInt>> starts(List<Value> parts, int axis) {
    List<Map.Entry<Value, SymInt>> starts = new ArrayList<>();
    SymInt start = SymInt.ZERO;
    for (Value part : parts) {
      starts.add(Map.entry(part, start));
      start = start.plus(part.symSize(axis));
    }
    return starts;
  }
}
