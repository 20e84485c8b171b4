package dev.ingot.runtime.lowering.emit;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.Copy;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.ConstantStore;
import dev.ingot.runtime.schedule.PackingRecipe;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Brings operands into the layouts that steps need, as a view if that is possible and else as a
 * copy. Such a copy is made once for all its readers, and before the first call if it is of a
 * constant.
 */
public final class OperandLayouts {
  private final StepEmitter emitter;
  private final ConstantStore constants;
  private final Lifetimes lifetimes;
  private final Journal journal;
  private final Map<Arrangement, StepOperand> copies = new HashMap<>();

  OperandLayouts(
      StepEmitter emitter, ConstantStore constants, Lifetimes lifetimes, Journal journal) {
    this.emitter = emitter;
    this.constants = constants;
    this.lifetimes = lifetimes;
    this.journal = journal;
  }

  /** Returns {@code operand} in {@code format}, as it is or as a copy. */
  public StepOperand arranged(StepOperand operand, MemoryFormat format) {
    return arranged(operand, format, Reason.of("`%s` reads it %s", journal.name(), format));
  }

  /** As the other method, where {@code need} says what a copy would be for. */
  public StepOperand arranged(StepOperand operand, MemoryFormat format, Reason need) {
    Layout dense = format.of(operand.type(), operand.shape());
    if (operand.isEmpty()) {
      return emitter.allocate(dense);
    }
    if (operand.layout().is(format)) {
      return operand.with(dense.at(operand.layout().symOffset()));
    }
    if (operand.isWholeConstant() && (operand.layout().isNested() || !format.isBlocked())) {
      return emitter.reorder(operand.layout(), dense).isPresent()
          ? new StepOperand(
              new Constant.Reordered(normalized(operand), Descriptor.of(dense), dense.bytes()),
              dense)
          : emitter.derive("copy", new Copy(), dense, List.of(operand));
    }
    Arrangement arrangement = new Arrangement(operand, format);
    StepOperand copy = copies.get(arrangement);
    if (copy == null) {
      copy = emitter.allocate(dense);
      emitter.copy(
          operand,
          copy,
          PlanRemark.of(
              Topic.LAYOUT,
              "%s is copied from %s to %s, as %s",
              lifetimes.nameOf(operand),
              operand.layout(),
              format,
              need));
      lifetimes.shareWithCopy(operand, copy);
      copies.put(arrangement, copy);
    } else if (journal.madeEarlier(copy)) {
      journal.remark(
          Topic.LAYOUT,
          "reads the copy of %s, %s, that an earlier node made",
          lifetimes.nameOf(operand),
          format);
    }
    return copy;
  }

  public StepOperand rowMajor(StepOperand operand) {
    return arranged(operand, MemoryFormat.rowMajor(operand.rank()));
  }

  /** Returns {@code operand} without gaps or repeats, in its own order of axes. */
  public StepOperand dense(StepOperand operand) {
    return arranged(
        operand,
        operand.layout().format(),
        Reason.of("`%s` reads it without gaps or repeats", journal.name()));
  }

  /** Returns {@code operand} in a layout that has views. */
  public StepOperand strided(StepOperand operand) {
    return operand.layout().isBlocked()
        ? arranged(
            operand,
            MemoryFormat.channelsLast(operand.rank()),
            Reason.of("`%s` needs strides, which blocked channels lack", journal.name()))
        : operand;
  }

  public StepOperand transposed(StepOperand operand, Permutation order) {
    return order.equals(Permutation.identity(order.rank()))
        ? operand
        : strided(operand).transposed(order);
  }

  public StepOperand expanded(StepOperand operand, Dims shape) {
    return shape.equals(operand.shape()) ? operand : strided(operand).expanded(shape);
  }

  public StepOperand reshaped(StepOperand operand, Dims shape) {
    StepOperand source =
        operand.layout().reshaped(shape).isPresent()
            ? operand
            : arranged(
                operand, reshapable(operand, shape), Reason.of("no strides show it as %s", shape));
    return source.with(source.layout().reshaped(shape).orElseThrow());
  }

  /**
   * Returns a format in which {@code operand} can be seen under {@code shape}. If its innermost
   * axis becomes part of an image's channels, as in a channel shuffle, those stay last.
   */
  private static MemoryFormat reshapable(StepOperand operand, Dims shape) {
    Layout layout = operand.layout();
    if (shape.rank() < 4 || layout.rank() <= shape.rank() || layout.isBlocked()) {
      return MemoryFormat.rowMajor(layout.rank());
    }
    int innermost = layout.format().innermost(layout.shape());
    return MemoryFormat.channelsLast(shape.rank())
        .of(layout.type(), shape)
        .reshaped(layout.shape())
        .filter(view -> view.strides().sym(innermost).isLessThan(shape.sym(1)))
        .map(Layout::format)
        .orElse(MemoryFormat.rowMajor(layout.rank()));
  }

  /** Lists the layouts that earlier plans have packed {@code weights} into. */
  public List<Descriptor.Packed> packings(StepOperand weights) {
    return constants.packings(normalized(weights));
  }

  /** Returns {@code weights} in a primitive's own layout, which the result shows as bytes. */
  public StepOperand packed(StepOperand weights, Descriptor.Packed packing) {
    StepOperand source = normalized(weights.layout().isNested() ? weights : rowMajor(weights));
    Layout bytes = Layout.rowMajor(ElementType.U8, Dims.of(packing.bytes()));
    if (source.isWholeConstant()) {
      return new StepOperand(new Constant.Reordered(source, packing, packing.bytes()), bytes);
    }
    StepOperand result = emitter.allocate(bytes);
    Offer reorder =
        emitter
            .ask(PrimitiveRequest.reorder(Descriptor.of(source.layout()), packing))
            .orElseThrow();
    journal.addCopy(
        emitter.primitive(reorder, Map.of(Role.SOURCE, source, Role.RESULT, result), List.of()),
        PlanRemark.of(
            Topic.LAYOUT,
            "%s is packed in each call, as it is no whole constant",
            lifetimes.nameOf(weights)),
        Reason.of("only oneDNN knows that packing"));
    return result;
  }

  /** Returns constant {@code weights} as {@code recipe} arranges them before the first call. */
  public StepOperand packed(StepOperand weights, PackingRecipe recipe) {
    return new Constant.Packed(normalized(weights), recipe).floats();
  }

  private static StepOperand normalized(StepOperand operand) {
    return operand.with(operand.layout().normalized());
  }

  private record Arrangement(StepOperand operand, MemoryFormat format) {}
}
