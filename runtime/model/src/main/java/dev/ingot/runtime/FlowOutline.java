package dev.ingot.runtime;

import dev.ingot.runtime.flow.Flow;
import dev.ingot.runtime.flow.Segment;
import dev.ingot.runtime.program.Program;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Plans the segments of a model without running any. It walks through the generated code with zeros
 * for all values, makes one iteration of each loop, and takes 1 for each size that depends on data.
 * Each further walk takes other branches. A segment that these sizes do not suit is left out.
 */
final class FlowOutline extends Flow {
  /** Each {@code if} alternates, so this many walks reach all branches that nest up to 6 deep. */
  private static final int WALKS = 64;

  private final BiFunction<Segment, Tensor[], Program> recorder;
  private final BiFunction<Segment, Program, List<PlanStep>> planner;
  private final Map<String, Integer> visits = new HashMap<>();

  /** The steps of each segment and each node between them, in the order of the model's text. */
  private final List<List<PlanStep>> steps = new ArrayList<>();

  private final List<Object> owners = new ArrayList<>();

  /** Where the current walk is among the {@link #steps}. */
  private int position;

  private FlowOutline(
      Tensor[] inputs,
      int outputs,
      BiFunction<Segment, Tensor[], Program> recorder,
      BiFunction<Segment, Program, List<PlanStep>> planner) {
    super(inputs, new Tensor[outputs], Long.MAX_VALUE);
    this.recorder = recorder;
    this.planner = planner;
  }

  /** Returns the steps of all segments that {@code code} can reach. */
  static List<PlanStep> of(
      Consumer<Flow> code,
      Tensor[] inputs,
      int outputs,
      BiFunction<Segment, Tensor[], Program> recorder,
      BiFunction<Segment, Program, List<PlanStep>> planner) {
    FlowOutline outline = new FlowOutline(inputs, outputs, recorder, planner);
    RuntimeException refusal;
    int walks = 0;
    do {
      refusal = outline.walk(code);
    } while (++walks < WALKS && outline.hasUnevenBranch());
    if (refusal != null && outline.steps.isEmpty()) {
      throw refusal;
    }
    return outline.steps.stream().flatMap(List::stream).toList();
  }

  /** Describes a node that runs between plans. */
  static PlanStep step(String node, String kind) {
    return new PlanStep(node, kind, "java", List.of(), "on the heap", 0, 0)
        .explained(List.of(node), List.of("flow: it runs in the generated class, between plans"));
  }

  @Override
  public Tensor[] run(Segment segment, Tensor... operands) {
    Program program = recorder.apply(segment, operands);
    if (isNew(segment.index())) {
      steps.set(position - 1, planner.apply(segment, program));
    }
    return program.outputs().stream()
        .map(value -> Tensor.zeros(value.elementType(), value.shape().toArray()))
        .toArray(Tensor[]::new);
  }

  @Override
  protected void passed(String node, String kind) {
    if (isNew(node)) {
      steps.set(position - 1, List.of(step(node, kind)));
    }
  }

  @Override
  public boolean branch(String node, Tensor condition) {
    passed(node, "if");
    return visits.merge(node, 1, Integer::sum) % 2 == 1;
  }

  @Override
  public boolean repeats(String node, long iterations, boolean condition) {
    if (iterations == 0) {
      passed(node, "loop");
    }
    return iterations == 0;
  }

  @Override
  public long defineSize(String node, Tensor count) {
    passed(node, "define_size");
    return 1;
  }

  /** Returns why the walk ended early, if it did. */
  private @Nullable RuntimeException walk(Consumer<Flow> code) {
    position = 0;
    try {
      code.accept(this);
      return null;
    } catch (IngotException unsuited) {
      return unsuited;
    }
  }

  private boolean hasUnevenBranch() {
    return visits.values().stream().anyMatch(count -> count % 2 == 1);
  }

  /** Moves past the steps of a segment or a node, and makes room for them if it has none yet. */
  private boolean isNew(Object owner) {
    int known = owners.indexOf(owner);
    if (known >= 0) {
      position = known + 1;
      return false;
    }
    owners.add(position, owner);
    steps.add(position++, List.of());
    return true;
  }
}
