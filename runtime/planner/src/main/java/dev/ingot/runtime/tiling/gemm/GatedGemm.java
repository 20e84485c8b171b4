package dev.ingot.runtime.tiling.gemm;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.schedule.Temporary;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Two GEMMs of one kind and one shape, and so of the same tasks, with one result. Each task writes
 * its part of the gate there, and then multiplies by that part while it is still in the cache.
 */
public record GatedGemm(JitWork gate, JitWork up) implements JitWork {
  @Override
  public Processor processor() {
    return up.processor();
  }

  @Override
  public String algorithm() {
    return up.algorithm();
  }

  /** Only a GEMM's last phase touches its result. */
  @Override
  public List<List<Task>> phases() {
    List<List<Task>> first = gate.phases();
    List<List<Task>> second = up.phases();
    List<List<Task>> phases = new ArrayList<>();
    for (int phase = 0; phase < second.size(); phase++) {
      phases.add(joined(first.get(phase), second.get(phase)));
    }
    return phases;
  }

  /** A small GEMM runs as one task, and by its post-ops only one of the two may count as small. */
  private static List<Task> joined(List<Task> first, List<Task> second) {
    if (!repeats(first).equals(repeats(second))) {
      return List.of(Lists.concat(first, second).stream().reduce(new Task(), Task::then));
    }
    List<Task> tasks = new ArrayList<>();
    for (int i = 0; i < first.size(); i++) {
      tasks.add(first.get(i).alongWith(second.get(i)));
    }
    return tasks;
  }

  private static List<Long> repeats(List<Task> tasks) {
    return tasks.stream().map(Task::repeats).toList();
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return gate.tilingParameters().map(own -> List.of(gate.getClass(), own));
  }

  /** It reads the gate only where it has written it. */
  @Override
  public List<StepOperand> operands() {
    return Lists.concat(gate.operands(), Lists.dropLast(up.operands(), 1));
  }

  @Override
  public StepOperand result() {
    return up.result();
  }

  @Override
  public List<PostOp> postOps() {
    return Lists.concat(gate.postOps(), up.postOps());
  }

  @Override
  public List<String> postOpNames() {
    return Lists.concat(gate.postOpNames(), up.postOpNames());
  }

  @Override
  public List<Temporary> workspaces() {
    return Lists.concat(gate.workspaces(), up.workspaces());
  }

  @Override
  public long scratchBytes() {
    return Math.max(gate.scratchBytes(), up.scratchBytes());
  }

  @Override
  public long operations() {
    return gate.operations() + up.operations();
  }
}
