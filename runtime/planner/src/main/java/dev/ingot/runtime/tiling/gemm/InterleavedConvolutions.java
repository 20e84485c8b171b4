package dev.ingot.runtime.tiling.gemm;

import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Kernels of one phase that read one source and write parts of {@code result}, task by task.
 *
 * @param operations those of the plain algorithm, which has none for the padding that the parts see
 */
public record InterleavedConvolutions(
    List<GemmConvolution> parts, StepOperand result, long operations) implements JitWork {
  @Override
  public Processor processor() {
    return parts.get(0).processor();
  }

  @Override
  public String algorithm() {
    return parts.stream()
        .max(Comparator.comparingLong(JitWork::operations))
        .orElseThrow()
        .algorithm();
  }

  @Override
  public List<List<Task>> phases() {
    List<Task> merged = new ArrayList<>();
    for (GemmConvolution part : parts) {
      List<Task> tasks = new ArrayList<>();
      for (Task series : part.phases().get(0)) {
        tasks.addAll(series.unrolled());
      }
      for (int i = 0; i < tasks.size(); i++) {
        if (i == merged.size()) {
          merged.add(new Task());
        }
        merged.get(i).then(tasks.get(i));
      }
    }
    return List.of(merged);
  }

  @Override
  public List<StepOperand> operands() {
    return parts.stream().flatMap(part -> part.operands().stream()).distinct().toList();
  }

  @Override
  public List<PostOp> postOps() {
    return parts.get(0).postOps();
  }

  @Override
  public List<String> postOpNames() {
    return parts.get(0).postOpNames();
  }

  @Override
  public long scratchBytes() {
    return parts.stream().mapToLong(JitWork::scratchBytes).max().orElseThrow();
  }
}
