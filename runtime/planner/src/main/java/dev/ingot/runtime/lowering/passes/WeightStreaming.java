package dev.ingot.runtime.lowering.passes;

import dev.ingot.runtime.layout.Transfers;
import dev.ingot.runtime.loops.Copy;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.Delivery;
import dev.ingot.runtime.schedule.OffloadedWeights;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.Provenance;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Temporary;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Puts a {@link Step.Sync} before the steps that read constants on disk. All that one step reads
 * shares a buffer, so a single buffer is enough for any plan. What a buffer cannot hold passes
 * through several, and is put together beside the arena's temporaries.
 */
public final class WeightStreaming {
  private final OffloadedWeights disk;
  private final long bufferBytes;
  private final List<Step> steps = new ArrayList<>();

  /** The constants that the latest syncs have brought. */
  private final Set<Constant> atHand = new HashSet<>();

  /** The position of the latest sync, if more constants may join it. */
  private int open = -1;

  private WeightStreaming(OffloadedWeights disk) {
    this.disk = disk;
    this.bufferBytes = Transfers.wholePages(disk.bufferBytes());
  }

  public static Schedule of(Schedule schedule, OffloadedWeights disk) {
    WeightStreaming streaming = new WeightStreaming(disk);
    schedule.steps().forEach(streaming::add);
    List<StepOperand> outputs = schedule.outputs().stream().map(streaming::output).toList();
    return new Schedule(schedule.inputs(), List.copyOf(streaming.steps), outputs);
  }

  /** Results are copied out after the last buffer is given up, so none may lie in one. */
  private StepOperand output(StepOperand result) {
    if (!disk.holds(result.storage())) {
      return result;
    }
    StepOperand copy =
        new StepOperand(new Temporary(result.layout().bytes()), result.layout().at(0));
    PlanRemark why =
        PlanRemark.of(
            PlanRemark.Topic.OFFLOAD, "an output that lies on disk is copied out of its buffer");
    add(
        new Step.Java(
            Provenance.of("output", "output").with(why),
            "copy",
            new Copy(),
            copy,
            List.of(result)));
    return copy;
  }

  private void add(Step step) {
    List<Constant> needed =
        step.storages().stream()
            .filter(disk::holds)
            .map(Constant.class::cast)
            .distinct()
            .sorted(Comparator.comparingLong(Constant::bytes).reversed())
            .toList();
    List<Constant> missing = needed.stream().filter(one -> !atHand.contains(one)).toList();
    if (!missing.isEmpty() && !join(missing)) {
      atHand.clear();
      bring(step.provenance(), needed);
    }
    atHand.addAll(needed);
    steps.add(step);
  }

  private boolean join(List<Constant> constants) {
    if (open < 0) {
      return false;
    }
    Step.Sync sync = (Step.Sync) steps.get(open);
    Delivery added = new Delivery(constants.stream().map(WeightStreaming::whole).toList());
    if (!Transfers.joins(sync.delivery().pagedBytes(), added.pagedBytes(), bufferBytes)) {
      return false;
    }
    List<Delivery.Piece> parts = new ArrayList<>(sync.delivery().parts());
    parts.addAll(added.parts());
    steps.set(open, inPlace(sync.provenance(), parts));
    return true;
  }

  private void bring(Provenance reader, List<Constant> largestFirst) {
    List<Delivery.Piece> parts = new ArrayList<>();
    long room = bufferBytes;
    long assembled = 0;
    for (Constant constant : largestFirst) {
      long bytes = constant.bytes();
      if (bytes <= room) {
        parts.add(whole(constant));
        room -= bytes;
        continue;
      }
      for (long done = 0; done < bytes; done += bufferBytes) {
        Delivery.Piece part =
            new Delivery.Piece(constant, done, Math.min(bufferBytes, bytes - done));
        PlanRemark why =
            PlanRemark.of(
                PlanRemark.Topic.OFFLOAD,
                "reads part of a weight of %,d bytes, which is put together as no buffer has room for it",
                bytes);
        steps.add(
            new Step.Sync(
                reader.serving(why), new Delivery(List.of(part)), OptionalLong.of(assembled)));
      }
      assembled += Transfers.wholePages(bytes);
    }
    open = parts.isEmpty() ? -1 : steps.size();
    if (!parts.isEmpty()) {
      steps.add(
          inPlace(
              reader.serving(
                  PlanRemark.of(
                      PlanRemark.Topic.OFFLOAD,
                      "waits for weights that are read from disk ahead of it")),
              parts));
    }
  }

  private static Step inPlace(Provenance provenance, List<Delivery.Piece> parts) {
    return new Step.Sync(provenance, new Delivery(List.copyOf(parts)), OptionalLong.empty());
  }

  private static Delivery.Piece whole(Constant constant) {
    return new Delivery.Piece(constant, 0, constant.bytes());
  }
}
