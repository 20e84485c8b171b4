package dev.ingot.runtime.lowering;

import dev.ingot.runtime.lowering.passes.Blocking;
import dev.ingot.runtime.lowering.passes.ByteResiduals;
import dev.ingot.runtime.lowering.passes.Narrowing;
import dev.ingot.runtime.lowering.passes.Splitting;
import dev.ingot.runtime.lowering.passes.Streaming;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.plan.DiskConstants;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.tiling.Banding;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The way from a recorded program to a schedule: passes, then each kernel, then passes. */
public final class Lowering {
  private Lowering() {}

  /** Lowers for the calling thread's OpenMP team, which must be the one that runs the steps. */
  public static Schedule lower(Program recorded, Constants constants, Chooser chooser) {
    return lower(recorded, constants, Processor.current(), chooser);
  }

  /**
   * Lowers with routines for {@code processor}, or with none. Its threads are the calling thread's
   * team, and this machine has its instructions.
   */
  public static Schedule lower(
      Program recorded, Constants constants, Optional<Processor> processor, Chooser chooser) {
    Program program = ByteResiduals.inlined(recorded);
    if (constants.disk().isEmpty()) {
      return fastest(program, constants, processor, chooser);
    }
    DiskConstants disk = constants.disk().get();
    disk.place(program);
    return Streaming.of(fastest(Splitting.of(program, disk), constants, processor, chooser), disk);
  }

  private static Schedule fastest(
      Program program, Constants constants, Optional<Processor> processor, Chooser chooser) {
    boolean narrows = Narrowing.appliesTo(program);
    if (processor.isEmpty() && !narrows && Blocking.suits(program)) {
      Schedule blocked =
          new KernelLowering(program, constants, processor, chooser, true).schedule();
      if (Blocking.paysOff(blocked)) {
        return blocked;
      }
    }
    Schedule layers = new KernelLowering(program, constants, processor, chooser, false).schedule();
    if (narrows) {
      return Narrowing.of(layers);
    }
    Schedule bands = Banding.of(layers);
    boolean differ = bands.steps().size() < layers.steps().size();
    String signature =
        "plan "
            + program.inputs().stream()
                .map(input -> input.shape().toString())
                .collect(Collectors.joining(" "));
    return differ
            && chooser.choose(
                    new Chooser.Question("", signature, List.of(Method.BANDS, Method.LAYERS)))
                == Method.BANDS
        ? bands
        : layers;
  }
}
