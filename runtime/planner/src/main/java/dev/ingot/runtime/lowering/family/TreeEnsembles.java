package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.Ensemble;
import dev.ingot.ir.op.Ensemble.Aggregate;
import dev.ingot.runtime.jit.trees.TreeWalk;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.ensemble.TreeChains;
import dev.ingot.runtime.loops.ensemble.TreeLoop;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.rows.TreeScoring;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Lowers decision trees, to a JIT kernel or else to a loop in Java. */
public final class TreeEnsembles {
  private static final String KIND = "tree_ensemble";

  private final StepEmitter emitter;
  private final Optional<Processor> jit;

  public TreeEnsembles(StepEmitter emitter, Optional<Processor> jit) {
    this.emitter = emitter;
    this.jit = jit;
  }

  public StepOperand lower(Operation ensemble, List<StepOperand> given) {
    List<StepOperand> all = new ArrayList<>(given);
    all.replaceAll(emitter.layouts()::rowMajor);
    StepOperand x = all.get(0);
    StepOperand roots = all.get(1);
    StepOperand splits = all.get(2);
    StepOperand leaves = all.get(4);
    TreeChains trees =
        new TreeChains(
            (int) x.size(1),
            (int) roots.size(0),
            (int) roots.size(1),
            (int) splits.size(0),
            (int) leaves.size(0),
            (int) leaves.size(1));
    Aggregate aggregate = ensemble.get(Ensemble.AGGREGATE);
    StepOperand result = emitter.allocate(Layout.rowMajor(x.type(), ensemble.shape()));
    if (jit.isPresent() && generates(aggregate, x.type(), trees)) {
      generate(trees, x, List.of(splits, roots, all.get(3), leaves), result);
    } else {
      TreeLoop.Check check = new TreeLoop.Check(trees.features(), trees.leaves());
      Layout layout = Layout.rowMajor(ElementType.I32, splits.shape());
      all.set(2, emitter.derive("check", check, layout, List.of(splits, roots)));
      emitter.loop(KIND, new TreeLoop(aggregate), result, all);
    }
    return result;
  }

  private boolean generates(Aggregate aggregate, ElementType type, TreeChains trees) {
    Journal journal = emitter.journal();
    return journal.require(type == ElementType.F32, "there are none for doubles")
        && journal.require(aggregate == Aggregate.SUM, "they only sum leaves")
        && journal.require(
            trees.width() <= TreeWalk.maxWidth(jit.orElseThrow().isa()),
            "a leaf is wider than the registers")
        && journal.require(
            Math.max(trees.bytes(), trees.keyRowBytes()) < Addressing.MAX_BYTES,
            Addressing.OUT_OF_REACH);
  }

  private void generate(
      TreeChains trees, StepOperand x, List<StepOperand> tables, StepOperand result) {
    Processor processor = jit.orElseThrow();
    Layout words = Layout.rowMajor(ElementType.I32, Dims.of(trees.bytes() / Integer.BYTES));
    StepOperand packed = emitter.derive("pack", trees, words, tables);
    emitter
        .journal()
        .remark(Topic.ALGORITHM, "walks %s trees at a time, without branches", TreeChains.CHAINS);
    emitter.run(
        KIND,
        sizes ->
            new TreeScoring(
                processor,
                trees,
                x.resolved(sizes),
                packed.resolved(sizes),
                Output.storing(result.resolved(sizes))));
  }
}
