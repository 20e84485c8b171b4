package dev.ingot.runtime.lowering;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.IndexLoops;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.PickClass;
import dev.ingot.runtime.lowering.emit.Emitter;
import dev.ingot.runtime.program.Indexing;
import dev.ingot.runtime.schedule.OffloadedWeights;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.schedule.Remark;
import dev.ingot.runtime.shape.Dims;
import java.util.List;
import java.util.Optional;

/** Lowers gathers and scatters, which are all loops in Java. */
final class Indexings {
  private final Emitter emitter;
  private final Optional<? extends OffloadedWeights> disk;

  Indexings(Emitter emitter, Optional<? extends OffloadedWeights> disk) {
    this.emitter = emitter;
    this.disk = disk;
  }

  Operand lower(Indexing operation, List<Operand> all, Dims shape) {
    Layout layout = Layout.rowMajor(all.get(0).type(), shape);
    if (operation instanceof Indexing.GatherElements gather) {
      return emitter.compute(
          "gather_elements", IndexLoops.gatherElements(gather.axis()), layout, all);
    }
    if (operation instanceof Indexing.ScatterNd scatter) {
      Operand result = emitter.allocate(layout);
      emitter.copy(
          all.get(0),
          result,
          Remark.of(
              Remark.Topic.LAYOUT,
              "%s is copied, as a scatter does not update in place",
              emitter.nameOf(all.get(0))));
      emitter.loop(
          "scatter_nd",
          IndexLoops.scatterSlices(scatter.combine()),
          result,
          List.of(emitter.rowMajor(all.get(1)), emitter.rowMajor(all.get(2))));
      return result;
    }
    List<Operand> dense = all.stream().map(emitter::rowMajor).toList();
    if (operation instanceof Indexing.Pick) {
      return emitter.compute("pick_class", new PickClass(), layout, dense);
    }
    if (operation instanceof Indexing.Gather gather && emitter.isOnDisk(dense.get(0))) {
      Loop lookup = disk.orElseThrow().gather(dense.get(0), gather.axis());
      return emitter.compute("lookup", lookup, layout, List.of(dense.get(1)));
    }
    return operation instanceof Indexing.Gather gather
        ? emitter.compute("gather", IndexLoops.gather(gather.axis()), layout, dense)
        : emitter.compute(
            "gather_nd",
            IndexLoops.gatherSlices(((Indexing.GatherNd) operation).batchDims()),
            layout,
            dense);
  }
}
