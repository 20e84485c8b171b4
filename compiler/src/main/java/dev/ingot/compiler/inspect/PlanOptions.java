package dev.ingot.compiler.inspect;

import dev.ingot.compiler.plan.PlannedStage;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.runtime.Cpu;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * The machine and the sizes that the planned stage is made for.
 *
 * <pre>{@code
 * inspection.plan(PlanOptions.defaults().withCpu(Cpu.AVX512).withThreads(4).withDim("n", 8));
 * }</pre>
 */
public final class PlanOptions {
  private final Optional<Cpu> cpu;
  private final Optional<Integer> threads;
  private final Map<String, Long> dims;
  private final Map<String, Tensor> inputs;

  private PlanOptions(
      Optional<Cpu> cpu,
      Optional<Integer> threads,
      Map<String, Long> dims,
      Map<String, Tensor> inputs) {
    this.cpu = cpu;
    this.threads = threads;
    this.dims = Map.copyOf(dims);
    this.inputs = Map.copyOf(inputs);
  }

  /** Returns the options for this machine with all its cores, and the sizes of random inputs. */
  public static PlanOptions defaults() {
    return new PlanOptions(Optional.empty(), Optional.empty(), Map.of(), Map.of());
  }

  /** Plans for a fixed processor, by default with one thread: the same plan on every machine. */
  public PlanOptions withCpu(Cpu fixed) {
    return new PlanOptions(Optional.of(fixed), threads, dims, inputs);
  }

  /** Sets the number of threads that work on one call. */
  public PlanOptions withThreads(int count) {
    int checked = LoadOptions.defaults().withThreads(count).threads();
    return new PlanOptions(cpu, Optional.of(checked), dims, inputs);
  }

  /** Sizes a symbol for the plan. The compiled model keeps the symbol. */
  public PlanOptions withDim(String symbol, long size) {
    Map<String, Long> all = new HashMap<>(dims);
    all.put(symbol, size);
    return new PlanOptions(cpu, threads, all, inputs);
  }

  /** Plans for inputs of the shapes of these, of which any may be left out. */
  public PlanOptions withInputs(Map<String, Tensor> samples) {
    return new PlanOptions(cpu, threads, dims, samples);
  }

  /** Returns the processor of {@link #withCpu}, if there is one. */
  public Optional<Cpu> cpu() {
    return cpu;
  }

  /** Returns the threads for each call: those that were set, or else the default. */
  public int threads() {
    return threads.orElse(cpu.isPresent() ? 1 : LoadOptions.defaults().threads());
  }

  PlannedStage plan(Graph placed, Function<LoadOptions, Model> loader) {
    Map<String, Tensor> all =
        SampleInputs.complete(placed, inputs, new Bindings(dims, Map.of(), Map.of()));
    return PlannedStage.plan(placed, loader, all, cpu, threads());
  }
}
