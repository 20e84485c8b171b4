package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Categorical;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Lowered;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.index.IndexLoops;
import dev.ingot.runtime.loops.index.KeyIndex;
import dev.ingot.runtime.loops.index.PickClass;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.OffloadedWeights;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Optional;

/** Lowers gathers and scatters, which are all loops in Java. */
public final class Indexings {
  private final StepEmitter emitter;
  private final Optional<? extends OffloadedWeights> disk;
  private final TiedEmbeddings tied;

  public Indexings(
      StepEmitter emitter, Optional<? extends OffloadedWeights> disk, TiedEmbeddings tied) {
    this.emitter = emitter;
    this.disk = disk;
    this.tied = tied;
  }

  public StepOperand lower(Operation operation, List<StepOperand> all, Dims shape) {
    Layout layout = Layout.rowMajor(all.get(0).type(), shape);
    if (operation.op() == Indexing.GATHER_ELEMENTS) {
      return emitter.compute(
          "gather_elements",
          IndexLoops.gatherElements(operation.get(Attributes.AXIS)),
          layout,
          all);
    }
    if (operation.op() == Indexing.SCATTER_ND) {
      StepOperand result = emitter.allocate(layout);
      emitter.copy(
          all.get(0),
          result,
          PlanRemark.of(
              PlanRemark.Topic.LAYOUT,
              "%s is copied, as a scatter does not update in place",
              emitter.nameOf(all.get(0))));
      emitter.loop(
          "scatter_nd",
          IndexLoops.scatterSlices(operation.get(Indexing.UPDATE)),
          result,
          List.of(emitter.layouts().rowMajor(all.get(1)), emitter.layouts().rowMajor(all.get(2))));
      return result;
    }
    Optional<StepOperand> fromPanels =
        operation.op() == Indexing.GATHER
            ? tied.gather(operation, all.get(0), all.get(1))
            : Optional.empty();
    if (fromPanels.isPresent()) {
      return fromPanels.get();
    }
    List<StepOperand> dense = all.stream().map(emitter.layouts()::rowMajor).toList();
    if (operation.op() == Categorical.INDEX_OF) {
      return indexOf(operation, dense.get(0), dense.get(1));
    }
    if (operation.op() == Lowered.PICK_CLASS) {
      return emitter.compute("pick_class", new PickClass(), layout, dense);
    }
    if (operation.op() == Indexing.GATHER && emitter.isOnDisk(dense.get(0))) {
      Loop lookup = disk.orElseThrow().gather(dense.get(0), operation.get(Attributes.AXIS));
      return emitter.compute("lookup", lookup, layout, List.of(dense.get(1)));
    }
    return operation.op() == Indexing.GATHER
        ? emitter.compute(
            "gather", IndexLoops.gather(operation.get(Attributes.AXIS)), layout, dense)
        : emitter.compute(
            "gather_nd",
            IndexLoops.gatherSlices(operation.get(Indexing.BATCH_AXES)),
            layout,
            dense);
  }

  private StepOperand indexOf(Operation operation, StepOperand x, StepOperand keys) {
    Layout slots = Layout.rowMajor(ElementType.I32, Dims.of(KeyIndex.slots(keys.size(0))));
    return emitter.compute(
        "index_of",
        new KeyIndex(operation.get(Categorical.STRICT)),
        Layout.rowMajor(ElementType.I64, operation.shape()),
        List.of(x, keys, emitter.derive("hash", new KeyIndex.HashTable(), slots, List.of(keys))));
  }
}
