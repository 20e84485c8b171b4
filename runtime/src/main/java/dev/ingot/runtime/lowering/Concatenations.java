package dev.ingot.runtime.lowering;

import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.plan.Operand;
import dev.ingot.runtime.program.Assembly;
import dev.ingot.runtime.program.Node;
import dev.ingot.runtime.program.PostOp;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lets kernels write straight into their slice of a concatenation, which then copies nothing. */
final class Concatenations {
  private final Emitter emitter;
  private final Lifetimes lifetimes;

  /** For each value, its place in the first concatenation that takes it. */
  private final Map<Value, Slot> slots = new HashMap<>();

  private final Map<Value, Operand> wholes = new HashMap<>();
  private @Nullable Slot offered;

  private record Slot(Value whole, int axis, long start, Value part) {}

  Concatenations(Program program, Emitter emitter, Lifetimes lifetimes) {
    this.emitter = emitter;
    this.lifetimes = lifetimes;
    for (Node node : program.nodes()) {
      if (node.operation() instanceof Assembly.Concat concat && node.postOps().isEmpty()) {
        long start = 0;
        for (Value part : concat.operands()) {
          slots.putIfAbsent(part, new Slot(node.result(), concat.axis(), start, part));
          start += part.size(concat.axis());
        }
      }
    }
  }

  /**
   * Moves to a node, whose kernel may claim its slice unless its result is yet to be transposed.
   */
  void enter(Node node) {
    offered =
        node.postOps().stream().anyMatch(PostOp.Transpose.class::isInstance)
            ? null
            : slots.get(node.result());
  }

  /** Returns the current node's slice, once, if it holds {@code wanted} adjacent along an axis. */
  Optional<Operand> claim(Format format, Layout wanted, int adjacent) {
    Slot slot = offered;
    if (slot == null
        || !slot.part().shape().equals(wanted.shape())
        || slot.part().elementType() != wanted.type()) {
      return Optional.empty();
    }
    Operand whole =
        wholes.getOrDefault(
            slot.whole(), emitter.allocate(format.of(wanted.type(), slot.whole().shape())));
    if (whole.layout().strides().get(adjacent) != 1 || !Generator.reaches(whole)) {
      return Optional.empty();
    }
    offered = null;
    wholes.put(slot.whole(), whole);
    lifetimes.define(slot.whole(), whole);
    lifetimes.define(slot.part(), whole);
    return Optional.of(whole.sliced(slot.axis(), slot.start(), wanted.shape().get(slot.axis())));
  }

  /** Returns {@code result}, after copying those of its parts that are not in their places. */
  Operand lower(Value result, List<Operand> parts, int axis, Dims shape) {
    Operand largest = parts.stream().max(Comparator.comparingLong(Operand::count)).orElseThrow();
    Format format =
        largest.layout().isBlocked()
            ? Format.channelsLast(shape.rank())
            : largest.layout().format();
    Operand whole = wholes.getOrDefault(result, emitter.allocate(format.of(largest.type(), shape)));
    long start = 0;
    for (Operand part : parts) {
      Operand slice = whole.sliced(axis, start, part.size(axis));
      if (!part.equals(slice)) {
        emitter.copy(part, slice);
      }
      start += part.size(axis);
    }
    return whole;
  }
}
