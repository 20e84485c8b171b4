package dev.ingot.runtime.lowering.emit;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Copy;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.index.IndexLoops;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveLibrary;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.ConstantStore;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.rows.PointwiseWork;
import dev.ingot.runtime.tiling.rows.TransposingCopy;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes the steps of a schedule: calls of JIT kernels, oneDNN primitives and Java loops. */
public final class StepEmitter {

  private static final Set<ElementType> REORDERED =
      EnumSet.of(ElementType.F32, ElementType.I8, ElementType.U8, ElementType.BOOL);

  private final ConstantStore constants;
  private final Lifetimes lifetimes;
  private final TargetMachine machine;
  private final Journal journal;
  private final OperandLayouts layouts;
  private final Map<JitWork, WorkRecipe> recipes;
  private final Map<PrimitiveRequest, Optional<Offer>> offers = new HashMap<>();

  /** Notes in {@code recipes} how the work of each step is made for other sizes. */
  public StepEmitter(
      ConstantStore constants,
      Lifetimes lifetimes,
      TargetMachine machine,
      Journal journal,
      Map<JitWork, WorkRecipe> recipes) {
    this.recipes = recipes;
    this.machine = machine;
    this.journal = journal;
    this.constants = constants;
    this.lifetimes = lifetimes;
    this.layouts = new OperandLayouts(this, constants, lifetimes, journal);
  }

  public OperandLayouts layouts() {
    return layouts;
  }

  public Journal journal() {
    return journal;
  }

  public PrimitiveLibrary oneDnn() {
    return machine.oneDnn();
  }

  /** See {@link TargetMachine#dotProduct}. */
  public Optional<DotProduct> dotProduct() {
    return machine.dotProduct();
  }

  /** Returns what remarks call {@code operand}. */
  public Reason nameOf(StepOperand operand) {
    return lifetimes.nameOf(operand);
  }

  public StepOperand allocate(Layout layout) {
    return new StepOperand(new Temporary(layout.symBytes()), layout);
  }

  public Optional<Offer> ask(PrimitiveRequest request) {
    Optional<Offer> offer = offers.computeIfAbsent(request, machine.oneDnn()::offer);
    if (offer.isEmpty()) {
      oneDnn().absence().ifPresent(journal::missOneDnn);
    }
    return offer;
  }

  public RuntimeException unsupported(PrimitiveRequest request) {
    if (oneDnn().absence().isPresent()) {
      return new MissingPrimitiveException();
    }
    return new IngotException("node " + journal.label() + ": oneDNN cannot compute " + request);
  }

  public void call(
      Offer offer, Map<Role, StepOperand> arguments, List<StepOperand> postOpOperands) {
    journal.add(primitive(offer, arguments, postOpOperands));
  }

  /** Runs JIT kernels, in a step that serves any sizes. */
  public void run(String kind, WorkRecipe recipe) {
    run(kind, made(recipe));
  }

  /** Runs JIT kernels, in a step that pins the sizes of its operands. */
  public void run(String kind, JitWork work) {
    journal.add(new Step.Jit(journal.provenance(), kind, work));
  }

  /** Runs {@code loop} into {@code result}, which is not blocked. */
  public void loop(String kind, Loop loop, StepOperand result, List<StepOperand> operands) {
    if (!result.isEmpty()) {
      journal.add(java(kind, loop, result, operands));
    }
  }

  /** Runs {@code loop} into new memory. */
  public StepOperand compute(String kind, Loop loop, Layout layout, List<StepOperand> operands) {
    StepOperand result = allocate(layout);
    loop(kind, loop, result, operands);
    return result;
  }

  /** As {@link #compute}, but only once if the operands are constants. The loop is a record. */
  public StepOperand derive(String kind, Loop loop, Layout layout, List<StepOperand> operands) {
    if (operands.get(0).isWholeConstant()
        && operands.stream().allMatch(operand -> operand.storage() instanceof Constant)) {
      return new StepOperand(new Constant.Derived(loop, layout, operands), layout);
    }
    return compute(kind, loop, layout, operands);
  }

  /** Returns the elements of a small operand, if they are known before the call. */
  public Optional<Tensor> known(StepOperand operand) {
    return operand.storage() instanceof Constant
        ? Optional.of(constants.read(operand.pinned().withoutPrimitives()))
        : Optional.empty();
  }

  /** See {@link ConstantStore#weightBytes}. */
  public long weightBytes() {
    return constants.weightBytes();
  }

  /** Tells whether {@code operand} is a constant that each call reads from disk. */
  public boolean isOnDisk(StepOperand operand) {
    return constants.disk().isPresent() && constants.disk().get().holds(operand.storage());
  }

  /** Returns the one element of a constant that has no other. */
  public Optional<Float> scalar(StepOperand operand) {
    return operand.symCount().is(1)
        ? known(operand).map(tensor -> (float) tensor.getDouble(0))
        : Optional.empty();
  }

  /** Copies between two operands of one type and shape, for the reason {@code why}. */
  public void copy(StepOperand from, StepOperand to, PlanRemark why) {
    if (to.isEmpty()) {
      return;
    }
    Reason obstacle = machine.jit().isPresent() ? obstacleToJitCopy(from, to) : null;
    if (machine.jit().isPresent() && obstacle == null) {
      Permutation order = to.layout().format().order();
      Processor processor = machine.jit().get();
      StepOperand source = from.transposed(order);
      StepOperand target = to.transposed(order);
      boolean byVectors = shareRuns(from, to);
      JitWork work =
          made(
              sizes -> {
                Output output = Output.storing(target.resolved(sizes));
                return byVectors
                    ? new PointwiseWork(processor, source.resolved(sizes), output)
                    : new TransposingCopy(processor, source.resolved(sizes), output);
              });
      journal.addCopy(
          new Step.Jit(journal.provenance().writing(to.layout()), "copy", work), why, null);
      return;
    }
    StepOperand source =
        to.layout().isBlocked() && !from.layout().isNested() ? layouts.rowMajor(from) : from;
    Optional<Offer> reorder = reorder(source.layout(), to.layout());
    Step step =
        reorder.isPresent()
            ? primitive(reorder.get(), Map.of(Role.SOURCE, source, Role.RESULT, to), List.of())
            : java("copy", new Copy(), to, List.of(source));
    journal.addCopy(step, why, obstacle);
  }

  /** Gathers along {@code axis} in the order of memory, so that whole runs are copied. */
  public StepOperand gathered(StepOperand x, int axis, long[] indices) {
    Permutation order = x.layout().format().order();
    StepOperand source = layouts.rowMajor(x.transposed(order));
    int position = order.inverse().get(axis);
    Layout layout = Layout.rowMajor(x.type(), source.shape().with(position, indices.length));
    List<StepOperand> operands =
        List.of(source, StepOperand.literal(Tensor.of(indices, indices.length)));
    if (machine.jit().isPresent()) {
      journal.decline(Reason.of("there is none for a gather"));
    }
    return compute("gather", IndexLoops.gather(position), layout, operands)
        .transposed(order.inverse());
  }

  /** Sets all of {@code target} to the one element of {@code element}. */
  public void fill(StepOperand element, StepOperand target) {
    copy(
        element.expanded(target.shape()),
        target,
        PlanRemark.of(Topic.ALGORITHM, "fills %s with one value", target.shape()));
  }

  private JitWork made(WorkRecipe recipe) {
    JitWork work = recipe.make(SizeValues.RECORDED);
    recipes.put(work, recipe);
    return work;
  }

  Step primitive(Offer offer, Map<Role, StepOperand> arguments, List<StepOperand> postOpOperands) {
    return new Step.Native(
        journal.provenance(),
        offer,
        arguments,
        postOpOperands,
        new Temporary(offer.scratchpadBytes()));
  }

  private Step java(String kind, Loop loop, StepOperand result, List<StepOperand> operands) {
    return new Step.Java(
        journal.provenance(), kind, loop, result, operands.stream().map(layouts::strided).toList());
  }

  private static @Nullable Reason obstacleToJitCopy(StepOperand from, StepOperand to) {
    if (to.type() != ElementType.F32 || to.rank() == 0) {
      return Reason.of("there is none to copy %s%s", to.type(), to.shape());
    }
    if (!Addressing.reaches(from, to)) {
      return Reason.of(Addressing.OUT_OF_REACH);
    }
    return shareRuns(from, to) || !Copy.isSmall(to.layout())
        ? null
        : Reason.of("the copy is small, and changes the innermost axis");
  }

  /** Tells whether both have runs of floats along the same axis, to be copied as whole vectors. */
  private static boolean shareRuns(StepOperand from, StepOperand to) {
    int axis = to.layout().format().innermost(to.shape());
    return to.layout().strides().has(axis, 1) && Addressing.runsAlong(from, axis);
  }

  /** Returns oneDNN's copy between two layouts, where it is the only or the faster one. */
  Optional<Offer> reorder(Layout from, Layout to) {
    boolean blocked = from.isBlocked() || to.isBlocked();
    if (!blocked
        && (Copy.isSmall(to)
            || !REORDERED.contains(to.type())
            || !from.isNested()
            || !to.isNested())) {
      return Optional.empty();
    }
    return ask(PrimitiveRequest.reorder(
            Descriptor.of(from.normalized()), Descriptor.of(to.normalized())))
        .filter(offer -> blocked || offer.isSpecialised());
  }
}
