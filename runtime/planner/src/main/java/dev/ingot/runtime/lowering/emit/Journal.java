package dev.ingot.runtime.lowering.emit;

import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Provenance;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Collects the steps of a schedule, and gives each its {@link Provenance}: the nodes that it
 * covers, and the remarks that were made on the way to it. It sees to it that every node has a
 * step.
 */
public final class Journal {
  private final List<Step> steps = new ArrayList<>();

  /** The position of the step that last wrote each piece of memory. */
  private final Map<Storage, Integer> writers = new HashMap<>();

  /** Nodes without a step of their own, which the next step covers, and why they have none. */
  private final List<String> carriedNodes = new ArrayList<>();

  private final List<PlanRemark> carriedRemarks = new ArrayList<>();

  /** The remarks for the next step that is no copy. */
  private final List<PlanRemark> pending = new ArrayList<>();

  /** The label of each node that has begun. */
  private final Map<String, String> labels = new HashMap<>();

  private final RewriteLog rewrites;
  private final boolean hasJit;
  private String name = "";
  private String label = "";
  private int firstStep;

  /** Why no JIT kernel takes the current node's operation. */
  private @Nullable Reason kernelObstacle;

  /** Why no JIT kernel takes the next step, which is not the operation itself. */
  private @Nullable Reason stepObstacle;

  /** Why oneDNN cannot be loaded, if the current node would have used it. */
  private @Nullable String oneDnnAbsence;

  public Journal(boolean hasJit, RewriteLog rewrites) {
    this.rewrites = rewrites;
    this.hasJit = hasJit;
  }

  /** Starts the steps of a node. */
  public void begin(String nodeName, String nodeLabel) {
    // The parts of a node that has been split begin under one name.
    if (labels.put(nodeName, nodeLabel) == null) {
      carriedNodes.addAll(rewrites.absorbedBy(nodeName));
      pending.addAll(rewrites.remarksOn(nodeName));
    }
    beginOutput(nodeName);
  }

  /** Starts the steps that deliver an output, which lies in the value {@code root}. */
  public void beginOutput(String root) {
    name = root;
    label = labels.getOrDefault(root, root);
    firstStep = steps.size();
    kernelObstacle = null;
    oneDnnAbsence = null;
    stepObstacle = null;
  }

  /** Ends the current node. If it needed no step, the one that wrote {@code result} covers it. */
  public void end(StepOperand result) {
    if (steps.size() > firstStep) {
      amend(steps.size() - 1, List.of(), pending);
      showAs(result);
    } else {
      if (pending.isEmpty()) {
        remark(Topic.VIEW, "`%s` has nothing to compute", name);
      }
      Integer writer = writers.get(result.storage());
      if (writer != null) {
        amend(writer, List.of(name), pending);
      } else {
        carriedNodes.add(name);
        carriedRemarks.addAll(pending);
      }
    }
    pending.clear();
  }

  /**
   * Has the last step show {@code value} as its result, if it is a JIT kernel that wrote just that.
   * Such a kernel sees the value with its axes merged or reordered.
   */
  public void showAs(StepOperand value) {
    int last = steps.size() - 1;
    if (last >= firstStep
        && steps.get(last) instanceof Step.Jit step
        && step.result().storage().equals(value.storage())
        && step.result().symCount().recorded() == value.symCount().recorded()) {
      steps.set(last, step.with(step.provenance().writing(value.layout())));
    }
  }

  /** Has the next step cover a node that has none of its own. */
  public void cover(String node, PlanRemark why) {
    carriedNodes.add(node);
    carriedRemarks.add(why);
  }

  /** Notes a decision about the next step that is no copy. */
  public void remark(Topic topic, String template, Object... arguments) {
    remark(PlanRemark.of(topic, template, arguments));
  }

  public void remark(PlanRemark remark) {
    pending.add(remark);
  }

  /**
   * Checks a condition for a JIT kernel of the current node, and returns whether it holds.
   *
   * @param obstacle says what is the matter if it does not
   */
  public boolean require(boolean holds, String obstacle, Object... arguments) {
    if (!holds) {
      kernelObstacle = Reason.of(obstacle, arguments);
    }
    return holds;
  }

  /** Says why the next step, which follows or serves the node's operation, is no JIT kernel. */
  public void decline(Reason obstacle) {
    stepObstacle = obstacle;
  }

  /** Notes that the current node would use oneDNN, and why that cannot be loaded. */
  public void missOneDnn(String absence) {
    oneDnnAbsence = absence;
  }

  /**
   * Notes that a post-op begins a step on {@code running}, and says why if the step that wrote that
   * has not.
   */
  public void continuePostOps(StepOperand running, String postOp) {
    int writer = writers.getOrDefault(running.storage(), -1);
    if (writer < firstStep) {
      return;
    }
    for (PlanRemark remark : steps.get(writer).provenance().remarks()) {
      if (remark.topic() == Topic.POST_OPS) {
        return;
      }
    }
    remark(
        Topic.POST_OPS,
        "%s is a step of its own, as the %s before it takes no post-ops",
        postOp,
        steps.get(writer).kind());
  }

  /** Returns all steps, after the last has taken the nodes that are left. */
  public List<Step> finish(List<StepOperand> outputs) {
    if (steps.isEmpty() && !carriedNodes.isEmpty() && !outputs.isEmpty()) {
      steps.add(new Step.Nothing(provenance(), outputs.get(0)));
    }
    if (!steps.isEmpty()) {
      amend(steps.size() - 1, carriedNodes, carriedRemarks);
    }
    return List.copyOf(steps);
  }

  String name() {
    return name;
  }

  String label() {
    return label;
  }

  /** Tells whether a step of an earlier node wrote {@code operand}. */
  boolean madeEarlier(StepOperand operand) {
    return writers.getOrDefault(operand.storage(), firstStep) < firstStep;
  }

  /** Returns the provenance of a step that is about to be added, before any remarks. */
  Provenance provenance() {
    return Provenance.of(name, label);
  }

  /** Adds a step that computes. */
  void add(Step step) {
    append(step, pending, stepObstacle != null ? stepObstacle : kernelObstacle);
    pending.clear();
    stepObstacle = null;
  }

  /** Adds a copy, which leaves the pending remarks to the step that it serves. */
  void addCopy(Step step, PlanRemark why, @Nullable Reason obstacle) {
    append(step, List.of(why), obstacle);
  }

  private void append(Step step, List<PlanRemark> own, @Nullable Reason obstacle) {
    // An output may be a view of an input or a weight, which are not computed.
    if (labels.containsKey(name)) {
      carriedNodes.add(name);
    }
    carriedRemarks.addAll(own);
    if (!(step instanceof Step.Jit)) {
      carriedRemarks.add(withoutJit(step, obstacle));
    }
    if (oneDnnAbsence != null && step.isSlowFallback()) {
      carriedRemarks.add(
          PlanRemark.of(
              Topic.FALLBACK,
              "slower than with oneDNN, which cannot be loaded: %s",
              oneDnnAbsence));
    }
    writers.put(step.result().storage(), steps.size());
    steps.add(step.with(step.provenance().with(carriedNodes, carriedRemarks)));
    carriedNodes.clear();
    carriedRemarks.clear();
  }

  /** Explains a step that is no JIT kernel. */
  private PlanRemark withoutJit(Step step, @Nullable Reason obstacle) {
    if (step instanceof Step.Java loop && !step.isSlowFallback()) {
      return PlanRemark.of(
          Topic.ALGORITHM,
          "a loop in Java, as %s",
          loop.isSmallCopy()
              ? "the copy is too small to generate code for"
              : "it only moves runs of elements");
    }
    Reason why = obstacle;
    if (why == null) {
      why =
          hasJit
              ? Reason.of("there is none for %s of %s", step.kind(), step.result().type())
              : Reason.of("there are none for this machine");
    }
    if (!step.isSlowFallback()) {
      return PlanRemark.of(Topic.ALGORITHM, "oneDNN; no JIT kernel, as %s", why);
    }
    return PlanRemark.of(
        Topic.FALLBACK,
        "%s; no JIT kernel, as %s",
        step instanceof Step.Java ? "a scalar loop in Java" : "oneDNN's reference code",
        why);
  }

  private void amend(int position, List<String> nodes, List<PlanRemark> remarks) {
    if (!nodes.isEmpty() || !remarks.isEmpty()) {
      Step step = steps.get(position);
      steps.set(position, step.with(step.provenance().with(nodes, remarks)));
    }
  }
}
