package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.Primitive;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A schedule for a range of sizes, with all that its {@link Binding}s share: primitives, machine
 * code, constants, and the steps that no size affects.
 */
final class Plan implements AutoCloseable {
  private static final long PRIMITIVE_BYTES = 64 << 10;
  private static final long JIT_KERNEL_BYTES = 6 << 10;

  private final SymbolicSchedule schedule;
  private final InvariantSteps invariants;
  private final Constants shared;
  private final Constants own;
  private final Map<Offer, Primitive> primitives = new HashMap<>();
  private final JitCodeCache jitKernels = new JitCodeCache();

  /** Constants are deep records, which would be slow to hash again for each binding. */
  private final IdentityHashMap<Constant, Span> resident = new IdentityHashMap<>();

  private boolean hasWeights;

  Plan(SymbolicSchedule schedule, Constants shared) {
    this.schedule = schedule;
    this.invariants = new InvariantSteps(schedule);
    this.shared = shared;
    this.own = shared.sibling();
  }

  SymbolicSchedule schedule() {
    return schedule;
  }

  InvariantSteps invariants() {
    return invariants;
  }

  JitCodeCache jitKernels() {
    return jitKernels;
  }

  Primitive primitive(Offer offer) {
    return primitives.computeIfAbsent(offer, Primitive::new);
  }

  /** Returns the size of the constants that its next run has to make. */
  long missingConstantBytes() {
    if (hasWeights) {
      return 0;
    }
    Set<Constant> missing = new HashSet<>();
    long bytes = 0;
    for (Step step : steps()) {
      for (Storage storage : step.storages()) {
        if (storage instanceof Constant constant
            && home(constant).lacks(constant)
            && missing.add(constant)) {
          bytes += constant.bytes();
        }
      }
    }
    return bytes;
  }

  /** Reads and packs all its weights together, which is quicker than one by one. */
  void loadWeights() {
    if (!hasWeights) {
      shared.loadWeights(steps());
      hasWeights = true;
    }
  }

  /** Returns where a constant lies, making it on first use. */
  Span resident(Constant constant) {
    Span span = resident.get(constant);
    if (span == null) {
      span = home(constant).resident(constant);
      resident.put(constant, span);
    }
    return span;
  }

  /** Estimates the native memory of its code. */
  long codeBytes() {
    return primitives.size() * PRIMITIVE_BYTES + jitKernels.count() * JIT_KERNEL_BYTES;
  }

  /** Frees what the next run can make again, after its bindings have. It keeps its code. */
  void release() {
    invariants.unbind();
    resident.clear();
    own.clear();
    hasWeights = false;
  }

  @Override
  public void close() {
    invariants.unbind();
    primitives.values().forEach(Primitive::close);
    jitKernels.close();
    own.close();
  }

  private List<Step> steps() {
    return schedule.recorded().steps();
  }

  private Constants home(Constant constant) {
    return constant.isShared() ? shared : own;
  }
}
