package dev.ingot.runtime.tiling.recurrent;

import dev.ingot.ir.op.Recurrence;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.recurrent.GateFormula;
import dev.ingot.runtime.jit.recurrent.GateFormula.PassKind;
import dev.ingot.runtime.jit.recurrent.RecurrentSteps;
import dev.ingot.runtime.jit.rows.PointwiseKernel;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The steps of a {@link Recurrence}. Directions and rows of the batch are independent, so a task
 * takes some of them through all steps, and threads never wait for each other. Only where that
 * leaves threads idle do they share the units of each step, which is then a phase.
 */
public final class RecurrentLayer implements JitWork {
  /** About what a phase costs each thread, with the state's way between the cores. */
  private static final long PHASE_CYCLES = 1_500;

  /** A plan has a table for each phase, so longer sequences are not shared by step. */
  private static final long MAX_PHASES = 4_096;

  /** The cycles for a vector of weights that has to come from beyond the second-level cache. */
  private static final double MISS_CYCLES = 3;

  /** The cycles for the activation of a vector. */
  private static final long GATE_CYCLES = 16;

  /** One pass of each step, with its packed weights. */
  public record GatePass(GateFormula formula, GatePanels panels, StepOperand weights) {}

  /**
   * The operands but for the weights. The gates and {@code shared} are row-major.
   *
   * @param states the initial ones, whose units are adjacent or all one float
   * @param shared a GRU's bias or an LSTM's peepholes
   * @param mask in floats, as {@code [steps, batch]}
   */
  public record Inputs(
      StepOperand gates,
      List<StepOperand> states,
      Optional<StepOperand> shared,
      Optional<StepOperand> mask) {}

  /** A part of the layer that depends on no other. */
  private record Strand(int direction, Range rows) {}

  private final Processor processor;
  private final Recurrence.Direction direction;
  private final List<GatePass> passes;
  private final Inputs inputs;
  private final StepOperand result;
  private final long steps;
  private final long batch;
  private final long hidden;

  /** Between a GRU's two passes: the update gate, and the state after its reset. */
  private final Optional<Temporary> between;

  /** Takes a row-major result. */
  public RecurrentLayer(
      Processor processor,
      Recurrence.Direction direction,
      List<GatePass> passes,
      Inputs inputs,
      StepOperand result) {
    this.processor = processor;
    this.direction = direction;
    this.passes = passes;
    this.inputs = inputs;
    this.result = result;
    steps = inputs.gates.size(0);
    batch = result.size(1);
    hidden = result.size(3);
    between =
        passes.size() > 1
            ? Optional.of(new Temporary(2 * result.strideBytes(0)))
            : Optional.empty();
  }

  @Override
  public Processor processor() {
    return processor;
  }

  @Override
  public String algorithm() {
    return "steps";
  }

  @Override
  public List<StepOperand> operands() {
    List<StepOperand> all = new ArrayList<>(List.of(inputs.gates));
    passes.forEach(pass -> all.add(pass.weights));
    all.addAll(inputs.states);
    inputs.shared.ifPresent(all::add);
    inputs.mask.ifPresent(all::add);
    return all;
  }

  @Override
  public StepOperand result() {
    return result;
  }

  @Override
  public List<Temporary> workspaces() {
    return between.stream().toList();
  }

  @Override
  public long operations() {
    return 2 * inputs.gates.count() * hidden;
  }

  /** Returns among how many threads the units of each step are shared. */
  public long sharers() {
    long parts = Math.min(processor.threads() / direction.count(), panels());
    long rows = Range.ceilDiv(batch, rowGroups());
    return parts > 1
            && steps * passes.size() <= MAX_PHASES
            && stepCycles(batch, parts) + passes.size() * PHASE_CYCLES < stepCycles(rows, 1)
        ? parts
        : 1;
  }

  @Override
  public List<List<Task>> phases() {
    return sharers() > 1 ? byStep() : List.of(byStrand());
  }

  private List<Task> byStrand() {
    boolean small = steps * direction.count() * stepCycles(batch, 1) < EpilogueWork.PARALLEL_CYCLES;
    Range all = Range.upTo(panels());
    List<Task> tasks = new ArrayList<>();
    for (Strand strand : strands(small ? 1 : rowGroups())) {
      Task task = begin(strand);
      long together = passes.size() == 1 ? steps : 1;
      for (long step = 0; step < steps; step += together) {
        for (GatePass pass : passes) {
          addSteps(task, pass, strand, all, step, together);
        }
      }
      tasks.add(task.then(end(strand)));
    }
    return small ? List.of(tasks.stream().reduce(new Task(), Task::then)) : tasks;
  }

  private List<List<Task>> byStep() {
    List<Strand> strands = strands(1);
    List<Range> parts = Range.upTo(panels()).split(sharers());
    List<List<Task>> phases = new ArrayList<>();
    phases.add(strands.stream().map(this::begin).toList());
    for (long step = 0; step < steps; step++) {
      for (GatePass pass : passes) {
        List<Task> tasks = new ArrayList<>();
        for (Strand strand : strands) {
          for (Range part : parts) {
            Task task = new Task();
            addSteps(task, pass, strand, part, step, 1);
            tasks.add(task);
          }
        }
        phases.add(tasks);
      }
    }
    phases.add(strands.stream().map(this::end).toList());
    return phases;
  }

  private List<Strand> strands(long rowGroups) {
    List<Strand> strands = new ArrayList<>();
    for (int index = 0; index < direction.count(); index++) {
      for (Range rows : Range.upTo(batch).split(rowGroups)) {
        strands.add(new Strand(index, rows));
      }
    }
    return strands;
  }

  private long rowGroups() {
    return Range.ceilDiv(processor.threads(), direction.count());
  }

  private long panels() {
    return processor.isa().vectors(hidden);
  }

  /** Estimates one step of one direction, for some rows and one of {@code parts} of the units. */
  private double stepCycles(long rows, long parts) {
    long sums = Range.ceilDiv(panels(), parts) * inputs.gates.size(3) / hidden;
    long vectors = sums * hidden;
    boolean cached = vectors * processor.isa().vectorBytes() <= processor.cacheBytes();
    return vectors * Math.max(rows / 2.0, cached ? 1 : MISS_CYCLES) + sums * rows * GATE_CYCLES;
  }

  /** Copies the initial states to the places of the final ones, where the steps find them. */
  private Task begin(Strand strand) {
    Task task = new Task();
    for (int state = 0; state < inputs.states.size(); state++) {
      StepOperand initial = inputs.states.get(state);
      long unitBytes = initial.strideBytes(2) == 0 ? 0 : Float.BYTES;
      copy(
          task,
          strand,
          initial.at(strand.direction, strand.rows.start(), 0),
          new Strides(0, initial.strideBytes(1), unitBytes),
          state(strand, steps + state));
    }
    return task;
  }

  private Task end(Strand strand) {
    Task task = new Task();
    copy(
        task, strand, state(strand, time(strand, steps - 1)), stateStrides(), state(strand, steps));
    return task;
  }

  private void copy(Task task, Strand strand, Location from, Strides strides, Location to) {
    task.call(
        PointwiseKernel.of(
            processor.isa(),
            strand.rows.size(),
            hidden,
            ElementType.F32,
            strides,
            Epilogue.storing(stateStrides())),
        1,
        List.of(to, from));
  }

  /** Adds a call for {@code count} steps, of which {@code taken} come before. */
  private void addSteps(
      Task task, GatePass pass, Strand strand, Range part, long taken, long count) {
    StepOperand gates = inputs.gates;
    long sign = direction.reverses(strand.direction) ? -1 : 1;
    RecurrentSteps.Geometry geometry =
        new RecurrentSteps.Geometry(
            hidden,
            gates.strideBytes(1),
            result.strideBytes(1),
            inputs.mask.map(mask -> mask.strideBytes(1)));
    RecurrentSteps.StepBytes stepBytes =
        new RecurrentSteps.StepBytes(
            sign * gates.strideBytes(0),
            sign * result.strideBytes(0),
            sign * inputs.mask.map(mask -> mask.strideBytes(0)).orElse(0L));
    task.call(
        RecurrentSteps.of(
            processor.isa(),
            pass.formula,
            geometry,
            strand.rows.size(),
            part.start(),
            part.size(),
            stepBytes),
        count,
        addresses(pass, strand, taken));
  }

  /** Lists the {@link RecurrentSteps.RecurrentAddress}. */
  private List<Location> addresses(GatePass pass, Strand strand, long taken) {
    PassKind kind = pass.formula.kind();
    long time = time(strand, taken);
    long row = strand.rows.start();
    Location previous = state(strand, taken == 0 ? steps : time(strand, taken - 1));
    Location carried =
        between
            .map(memory -> new Location(memory, state(strand, 0).offset()))
            .orElseGet(() -> kind == PassKind.LSTM ? state(strand, steps + 1) : Location.NOWHERE);
    Location afterReset = carried.plus(result.strideBytes(0));
    return List.of(
        inputs.gates.at(time, row, strand.direction, kind.firstGate() * hidden),
        kind == PassKind.GRU_UPDATE ? afterReset : previous,
        previous,
        kind == PassKind.GRU_RESET ? afterReset : state(strand, time),
        carried,
        inputs.shared.map(shared -> shared.at(strand.direction, 0)).orElse(Location.NOWHERE),
        inputs.mask.map(mask -> mask.at(time, row)).orElse(Location.NOWHERE),
        pass.weights.at(0).plus(strand.direction * pass.panels.directionBytes()));
  }

  /** Returns the position in the sequence of the step that has {@code taken} before it. */
  private long time(Strand strand, long taken) {
    return direction.reverses(strand.direction) ? steps - 1 - taken : taken;
  }

  private Location state(Strand strand, long position) {
    return result.at(position, strand.rows.start(), strand.direction, 0);
  }

  private Strides stateStrides() {
    return new Strides(0, result.strideBytes(1), Float.BYTES);
  }
}
