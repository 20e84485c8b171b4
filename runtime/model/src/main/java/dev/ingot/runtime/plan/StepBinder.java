package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.DnnlStream;
import dev.ingot.runtime.dnnl.Invocation;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Gives steps their addresses, and owns the native memory that this takes. */
final class StepBinder implements AutoCloseable {
  private final Plan plan;
  private final DnnlStream dnnlStream;
  private final Span scratch;
  private final Function<Storage, Span> spans;
  private final List<Invocation> invocations = new ArrayList<>();
  private final List<JitLaunch> launches = new ArrayList<>();
  private final TableMemory tables = new TableMemory();

  StepBinder(Plan plan, DnnlStream dnnlStream, Span scratch, Function<Storage, Span> spans) {
    this.plan = plan;
    this.dnnlStream = dnnlStream;
    this.scratch = scratch;
    this.spans = spans;
  }

  /** Binds any step but a sync or a repeat. */
  Action bind(Step step, TilingCache tilings) {
    return new Action(step.node(), body(step, tilings));
  }

  /** Binds a step whose original has been bound with the same {@code tilings}. */
  Action repeat(Step.Repeat step, TilingCache tilings) {
    return new Action(step.node(), launch(tilings.tile(step)));
  }

  Elements elements(StepOperand operand) {
    return new Elements(spans.apply(operand.storage()), operand.layout());
  }

  List<Elements> elements(List<StepOperand> operands) {
    List<Elements> all = new ArrayList<>(operands.size());
    for (StepOperand operand : operands) {
      all.add(elements(operand));
    }
    return all;
  }

  long tableBytes() {
    return tables.bytes();
  }

  /** See {@link JitLaunch#resizeScratch}. */
  void resizeScratch(long bytes) {
    for (JitLaunch launch : launches) {
      launch.resizeScratch(bytes);
    }
  }

  @Override
  public void close() {
    invocations.forEach(Invocation::close);
    tables.close();
  }

  private Runnable body(Step step, TilingCache tilings) {
    if (step instanceof Step.Java java) {
      return java.loop().bind(elements(java.result()), elements(java.operands()));
    }
    if (step instanceof Step.Jit generated) {
      return launch(tilings.tile(generated));
    }
    return step instanceof Step.Nothing ? () -> {} : invocation((Step.Native) step);
  }

  private JitLaunch launch(TilingCache.TiledTasks tiling) {
    JitLaunch launch = new JitLaunch(tiling, scratch, spans, tables);
    launches.add(launch);
    return launch;
  }

  private Invocation invocation(Step.Native call) {
    Map<Role, Long> arguments = new HashMap<>();
    call.arguments().forEach((role, operand) -> arguments.put(role, address(operand)));
    Invocation invocation =
        new Invocation(
            plan.primitive(call.offer()),
            dnnlStream,
            arguments,
            call.postOpOperands().stream().map(this::address).toList(),
            spans.apply(call.scratchpad()).address());
    invocations.add(invocation);
    return invocation;
  }

  private long address(StepOperand operand) {
    return spans.apply(operand.storage()).address() + operand.byteOffset();
  }
}
