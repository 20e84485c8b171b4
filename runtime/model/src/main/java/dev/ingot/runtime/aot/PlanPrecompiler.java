package dev.ingot.runtime.aot;

import dev.ingot.ir.op.Compression;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.log.Log;
import dev.ingot.runtime.lowering.Planner;
import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveLibrary;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.tiling.gemm.PairedGemm;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Makes the stored plans of a program, for as many of the likeliest machines as a budget holds. */
public final class PlanPrecompiler {
  /** The machines, the likeliest first. Small ones gain most, as planning there delays the JIT. */
  private static final List<Processor> MACHINES =
      Stream.of(2, 4, 8, 1)
          .flatMap(
              threads ->
                  Stream.of(
                      new Processor(Isa.AVX512, threads, 1024 << 10, true), // Zen 4 and 5
                      new Processor(Isa.AVX512, threads, 1024 << 10), // Cascade Lake
                      new Processor(Isa.AVX2, threads, 512 << 10, true), // Zen 3
                      new Processor(Isa.AVX2, threads, 512 << 10), // Zen 2
                      new Processor(Isa.AVX512, threads, 2048 << 10), // Sapphire Rapids and later
                      new Processor(Isa.AVX512, threads, 1280 << 10), // Ice Lake
                      new Processor(
                          Isa.NEON, threads, 1024 << 10))) // Graviton 2 and 3, Altra, Macs
          .toList();

  /** A call that does or moves more than this takes so long that planning does not show. */
  private static final double MAX_OPERATIONS = 2e11;

  private static final double MAX_TRAFFIC_BYTES = 4e9;

  private final Program program;
  private final Constants constants;
  private final Map<Isa, Map<JitKernel, MachineCode>> assembled = new EnumMap<>(Isa.class);

  public PlanPrecompiler(Program program, Constants constants) {
    this.program = program;
    this.constants = constants;
  }

  /**
   * Returns resources of {@code model} by their names, with at most {@code budget} bytes in all.
   */
  public SortedMap<String, byte[]> resources(Class<?> model, long budget) {
    SortedMap<String, byte[]> resources = new TreeMap<>();
    long left = budget;
    boolean pairs = schedule(MACHINES.get(0)).filter(PlanPrecompiler::hasPairs).isPresent();
    for (Processor machine : MACHINES) {
      // Without pairs, the next plan serves this machine too.
      if (machine.hasSpareAdders() && !pairs) {
        continue;
      }
      Optional<String> name = StoredPlan.resourceName(model, machine);
      Optional<byte[]> plan = name.isPresent() ? plan(machine) : Optional.empty();
      if (plan.isEmpty() || plan.get().length > left) {
        break;
      }
      resources.put(name.get(), plan.get());
      left -= plan.get().length;
    }
    return resources;
  }

  /** Returns the resource with the surveys that planning needs, if it has at most so many bytes. */
  public Map<String, byte[]> surveys(Class<?> model, long budget) {
    // Even a plan that cannot be stored leaves its surveys with the constants.
    schedule(MACHINES.get(0));
    List<StoredSurveys.Survey> surveys = new ArrayList<>();
    constants
        .surveys()
        .forEach((constant, elements) -> surveys.add(new StoredSurveys.Survey(constant, elements)));
    Optional<String> name = StoredSurveys.resourceName(model);
    try {
      byte[] bytes = ValueWriter.toBytes(new StoredSurveys(surveys));
      return name.isEmpty() || surveys.isEmpty() || bytes.length > budget
          ? Map.of()
          : Map.of(name.get(), bytes);
    } catch (UnstorablePlanException unstorable) {
      return Map.of();
    }
  }

  /** Returns the bytes of the plan for {@code machine}, if it can be stored and is worth it. */
  Optional<byte[]> plan(Processor machine) {
    try {
      return schedule(machine)
          .map(
              schedule ->
                  StoredPlan.of(machine, schedule, kernel -> assemble(kernel, machine.isa()))
                      .toBytes());
    } catch (UnstorablePlanException unstorable) {
      return none(unstorable);
    }
  }

  private Optional<Schedule> schedule(Processor machine) {
    if (program.nodes().stream()
        .map(ProgramNode::operation)
        .anyMatch(PlanPrecompiler::needsDotProduct)) {
      return Optional.empty();
    }
    TargetMachine target = new TargetMachine(Optional.of(machine), new UnknownLibrary());
    try {
      Schedule schedule = Planner.plan(program, constants, target, Chooser.BY_ESTIMATE);
      if (schedule.steps().stream().mapToDouble(Step::operations).sum() > MAX_OPERATIONS
          || schedule.steps().stream().mapToDouble(Step::bytes).sum() > MAX_TRAFFIC_BYTES) {
        return Optional.empty();
      }
      return Optional.of(schedule);
    } catch (UnstorablePlanException unstorable) {
      return none(unstorable);
    }
  }

  private static <T> Optional<T> none(UnstorablePlanException unstorable) {
    Log.get().log(System.Logger.Level.DEBUG, "no plan is stored", unstorable);
    return Optional.empty();
  }

  private static boolean hasPairs(Schedule schedule) {
    return schedule.steps().stream()
        .anyMatch(
            step ->
                step instanceof Step.Jit generated
                    && generated.work().algorithm().equals(PairedGemm.ALGORITHM));
  }

  /** Machines that share a plan's name may differ in how they multiply bytes. */
  private static boolean needsDotProduct(Operation operation) {
    return operation.call().attributes().containsKey(Compression.ROUND.name());
  }

  private MachineCode assemble(JitKernel kernel, Isa isa) {
    return assembled
        .computeIfAbsent(isa, first -> new HashMap<>())
        .computeIfAbsent(kernel, first -> new MachineCode(kernel.assemble(isa)));
  }

  /** What oneDNN offers is known only where it runs, so a plan that asks cannot be stored. */
  private static final class UnknownLibrary implements PrimitiveLibrary {
    @Override
    public Optional<Offer> implement(PrimitiveRequest request) {
      throw unknown();
    }

    @Override
    public boolean hasVnni() {
      throw unknown();
    }

    @Override
    public boolean hasAvx512() {
      throw unknown();
    }

    @Override
    public Bf16 bf16() {
      throw unknown();
    }

    private static UnstorablePlanException unknown() {
      return new UnstorablePlanException("the plan depends on oneDNN");
    }
  }
}
