package dev.ingot.runtime;

import dev.ingot.runtime.flow.DeviceValue;
import dev.ingot.runtime.flow.Flow;
import dev.ingot.runtime.flow.Segment;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.state.HeapState;
import dev.ingot.tensor.OpaqueTensors;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The plans of one stream of a model that has several segments. Which of them run, and for which
 * sizes, depends on the data. So each question about a call is answered by making that call.
 */
final class FlowPlans implements Plans {
  private final Consumer<Flow> code;
  private final Backend backend;

  private final ModelSignature signature;
  private final long memoryLimit;

  /** By the index of their segment. Those of a branch that was never taken are not opened. */
  private final List<@Nullable Plans> bySegment = new ArrayList<>();

  private @Nullable BiFunction<Map<String, Tensor>, Consumer<Recorder>, Program> recorder;

  /** The operands of the segment that is running. */
  private Tensor @Nullable [] operands;

  /** Takes the generated method that runs the segments. */
  FlowPlans(Consumer<Flow> code, Backend backend, ModelSignature signature, long memoryLimit) {
    this.code = code;
    this.backend = backend;

    this.signature = signature;
    this.memoryLimit = memoryLimit;
  }

  /** Returns plans for the same code, which share none with these. */
  FlowPlans sibling() {
    return new FlowPlans(code, backend, signature, memoryLimit);
  }

  /** Sets what records a segment's kernels for its named operands, and returns these plans. */
  Plans open(BiFunction<Map<String, Tensor>, Consumer<Recorder>, Program> recording) {
    recorder = recording;
    return this;
  }

  /** Returns the steps of all segments, without running any. */
  List<PlanStep> outline(Tensor[] inputs, BiFunction<Segment, Program, List<PlanStep>> planner) {
    return FlowOutline.of(code, inputs, signature.outputs().size(), this::record, planner);
  }

  @Override
  public void run(Tensor[] inputs, Tensor[] outputs, long @Nullable [] nanos) {
    Tensor[] results = new Tensor[outputs.length];
    if (nanos == null) {
      execute(new Untraced(inputs, results));
    } else {
      Traced traced = new Traced(inputs, results);
      execute(traced);
      System.arraycopy(traced.nanos(), 0, nanos, 0, nanos.length);
    }
    if (outputs[0] != null) {
      signature.checkOutputs(outputs, typesOf(results));
    }
    for (int i = 0; i < outputs.length; i++) {
      if (outputs[i] != null) {
        results[i].copyTo(outputs[i]);
      } else {
        outputs[i] = unshared(results[i], inputs, outputs);
      }
    }
  }

  @Override
  public List<PlanStep> steps(Tensor[] inputs) {
    Traced traced = new Traced(inputs, new Tensor[signature.outputs().size()]);
    execute(traced);
    return traced.steps();
  }

  @Override
  public List<ValueType> outputTypes(Tensor[] inputs) {
    Tensor[] results = new Tensor[signature.outputs().size()];
    execute(new Untraced(inputs, results));
    return typesOf(results);
  }

  @Override
  public long releaseIdleMemory() {
    long soonest = Long.MAX_VALUE;
    for (int i = 0; i < bySegment.size(); i++) {
      Plans plans = bySegment.get(i);
      soonest = plans == null ? soonest : Math.min(soonest, plans.releaseIdleMemory());
    }
    return soonest;
  }

  @Override
  public void close() {
    bySegment.stream().filter(Objects::nonNull).forEach(Plans::close);
  }

  private Program record(Segment segment, Tensor[] given) {
    Map<String, Tensor> named = new LinkedHashMap<>();
    segment.inputs().forEach(name -> named.put(name, given[named.size()]));
    return Objects.requireNonNull(recorder).apply(named, segment.kernels());
  }

  private void execute(Flow flow) {
    try {
      code.accept(flow);
    } finally {
      operands = null;
      flow.releaseSince(0);
    }
  }

  private Plans plansFor(Segment segment, Tensor[] given) {
    operands = given;
    while (bySegment.size() <= segment.index()) {
      bySegment.add(null);
    }
    Plans plans = bySegment.get(segment.index());
    if (plans == null) {
      plans = backend.open(segment, () -> record(segment, Objects.requireNonNull(operands)));
      bySegment.set(segment.index(), plans);
    }
    return plans;
  }

  /** A segment without GPU code cannot read what another has left there. */
  private static Tensor[] readableBy(Segment segment, Tensor[] given) {
    for (int i = 0; i < given.length && segment.onGpu() == null; i++) {
      given[i] = DeviceValue.onHost(given[i]);
    }
    return given;
  }

  /** A branch may hand on an input, or one value twice, but a caller's results are its own. */
  private static Tensor unshared(Tensor result, Tensor[] inputs, Tensor[] outputs) {
    if (OpaqueTensors.isOpaque(result)
        || (!sharesMemory(result, inputs) && !sharesMemory(result, outputs))) {
      return result;
    }
    return HeapState.copyOf(result);
  }

  private static boolean sharesMemory(Tensor tensor, Tensor[] others) {
    for (Tensor other : others) {
      if (other != null && other.memory() == tensor.memory()) {
        return true;
      }
    }
    return false;
  }

  private static List<ValueType> typesOf(Tensor[] tensors) {
    return Arrays.stream(tensors)
        .map(tensor -> new ValueType(tensor.elementType(), Dims.of(tensor.shape())))
        .toList();
  }

  /** An ordinary call. */
  private final class Untraced extends Flow {
    Untraced(Tensor[] inputs, Tensor[] outputs) {
      super(inputs, outputs, memoryLimit);
    }

    @Override
    public Tensor[] run(Segment segment, Tensor... given) {
      Tensor[] results = new Tensor[segment.outputs()];
      plansFor(segment, readableBy(segment, given)).run(given, results, null);
      return adopt(results);
    }

    @Override
    public Tensor invariant(Tensor value) {
      return adopt(new Tensor[] {backend.invariant(value)})[0];
    }

    @Override
    protected void passed(String node, String kind) {}
  }

  /** The steps of one plan, or of one node outside plans, and their times over all iterations. */
  @SuppressWarnings("ArrayRecordComponent") // None is compared.
  private record Timed(List<PlanStep> steps, long[] nanos) {
    Timed(List<PlanStep> steps) {
      this(steps, new long[steps.size()]);
    }
  }

  /** A call that lists the steps of each plan once, in the order in which the plans first run. */
  private final class Traced extends Flow {
    private final Map<Object, Timed> met = new LinkedHashMap<>();

    Traced(Tensor[] inputs, Tensor[] outputs) {
      super(inputs, outputs, memoryLimit);
    }

    @Override
    public Tensor[] run(Segment segment, Tensor... given) {
      Plans plans = plansFor(segment, readableBy(segment, given));
      Timed timed =
          met.computeIfAbsent(
              List.of(segment.index(), typesOf(given)), any -> new Timed(plans.steps(given)));
      Tensor[] results = new Tensor[segment.outputs()];
      long[] nanos = new long[timed.steps().size()];
      plans.run(given, results, nanos);
      Arrays.setAll(timed.nanos(), i -> timed.nanos()[i] + nanos[i]);
      return adopt(results);
    }

    @Override
    public Tensor invariant(Tensor value) {
      return adopt(new Tensor[] {backend.invariant(value)})[0];
    }

    @Override
    protected void passed(String node, String kind) {
      met.computeIfAbsent(node, any -> new Timed(List.of(FlowOutline.step(node, kind))));
    }

    List<PlanStep> steps() {
      return met.values().stream().flatMap(timed -> timed.steps().stream()).toList();
    }

    long[] nanos() {
      return met.values().stream().flatMapToLong(timed -> Arrays.stream(timed.nanos())).toArray();
    }
  }
}
