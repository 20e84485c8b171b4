package dev.ingot.runtime;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.runtime.cpu.HostCpu;
import dev.ingot.runtime.dnnl.HostLibrary;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.lowering.Planner;
import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.plan.GuardedArena;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.thread.ThreadPool;
import dev.ingot.runtime.thread.Worker;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.Tensor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A processor to generate JIT kernels for, which need not be like this one. With a small cache,
 * small tensors take the paths of large ones.
 *
 * @param favourite the method that is taken wherever it is offered
 */
record Machine(Processor processor, Method favourite, Optional<DotProduct> dotProduct) {
  Machine(Processor processor, Method favourite) {
    this(processor, favourite, Optional.empty());
  }

  /** Returns this machine with each way to multiply bytes that runs here. */
  Stream<Machine> withEachDotProduct() {
    return HostCpu.dotProduct(processor.isa()).stream()
        .flatMap(
            best -> best == DotProduct.VNNI ? Stream.of(best, DotProduct.PAIRS) : Stream.of(best))
        .map(instruction -> new Machine(processor, favourite, Optional.of(instruction)));
  }

  /** Returns a machine for each instruction set that runs here. Without any, it skips the test. */
  static List<Machine> each(int threads, long cacheBytes, Method favourite) {
    Optional<Isa> best = HostCpu.isa();
    assumeTrue(best.isPresent(), "no JIT kernels are generated for this system");
    return Stream.of(Isa.values())
        .filter(best.get()::includes)
        .map(isa -> new Machine(new Processor(isa, threads, cacheBytes), favourite))
        .toList();
  }

  static List<Machine> each() {
    return each(2, 1 << 20, Method.GENERATED);
  }

  static Program record(List<Tensor> inputs, Consumer<ProgramBuilder> body) {
    Map<String, ValueType> types = new LinkedHashMap<>();
    for (Tensor input : inputs) {
      types.put("x" + types.size(), new ValueType(input.elementType(), Dims.of(input.shape())));
    }
    return ProgramBuilder.record(types, body);
  }

  /** Returns the one output of a body that has no weights. */
  Tensor run(Function<ProgramBuilder, Value> body, Tensor... inputs) {
    Program program = record(List.of(inputs), k -> k.output(body.apply(k)));
    return run(program, List.of(inputs), ModelLoader.weights(List.of())).result();
  }

  Run run(Program program, List<Tensor> inputs, byte[] weights) {
    return lower(
        program,
        weights,
        (schedule, constants) ->
            new Run(
                program,
                GuardedArena.run(schedule, constants, inputs),
                CpuBackend.describe(schedule.steps())));
  }

  /**
   * Lowers {@code program}, and lets {@code user} have it on a thread with the right thread pool.
   */
  <T> T lower(Program program, byte[] weights, BiFunction<Schedule, Constants, T> user) {
    Chooser chooser = Chooser.favouring(favourite);
    AtomicReference<T> answer = new AtomicReference<>();
    try (Weights opened = new ModelLoader(null, weights).openWeights();
        Constants constants = new Constants(opened);
        Worker worker = new Worker("machine")) {
      worker.run(
          () -> {
            ThreadPool.start(processor.threads());
            Schedule schedule =
                Planner.plan(
                    program,
                    constants,
                    new TargetMachine(Optional.of(processor), new HostLibrary(), dotProduct),
                    chooser);
            answer.set(user.apply(schedule, constants));
          });
    }
    return answer.get();
  }
}
