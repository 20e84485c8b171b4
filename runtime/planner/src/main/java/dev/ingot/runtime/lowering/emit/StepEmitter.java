package dev.ingot.runtime.lowering.emit;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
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
import dev.ingot.runtime.schedule.PackingRecipe;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Dims;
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

/**
 * Makes the steps of a schedule, and brings operands into the layouts that steps need. Such a copy
 * is made once for all its readers, and before the first call if it is of a constant.
 */
public final class StepEmitter {

  private static final Set<ElementType> REORDERED =
      EnumSet.of(ElementType.F32, ElementType.I8, ElementType.U8, ElementType.BOOL);

  private final ConstantStore constants;
  private final Lifetimes lifetimes;
  private final TargetMachine machine;
  private final Journal journal;
  private final Map<JitWork, WorkRecipe> recipes;
  private final Map<PrimitiveRequest, Optional<Offer>> offers = new HashMap<>();
  private final Map<Arrangement, StepOperand> copies = new HashMap<>();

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
        to.layout().isBlocked() && !from.layout().isNested() ? rowMajor(from) : from;
    Optional<Offer> reorder = reorder(source.layout(), to.layout());
    Step step =
        reorder.isPresent()
            ? primitive(reorder.get(), Map.of(Role.SOURCE, source, Role.RESULT, to), List.of())
            : java("copy", new Copy(), to, List.of(source));
    journal.addCopy(step, why, obstacle);
  }

  /** Returns {@code operand} in {@code format}, as it is or as a copy. */
  public StepOperand arranged(StepOperand operand, MemoryFormat format) {
    return arranged(operand, format, Reason.of("`%s` reads it %s", journal.name(), format));
  }

  /** As the other method, where {@code need} says what a copy would be for. */
  public StepOperand arranged(StepOperand operand, MemoryFormat format, Reason need) {
    Layout dense = format.of(operand.type(), operand.shape());
    if (operand.isEmpty()) {
      return allocate(dense);
    }
    if (operand.layout().is(format)) {
      return operand.with(dense.at(operand.layout().symOffset()));
    }
    if (operand.isWholeConstant() && (operand.layout().isNested() || !format.isBlocked())) {
      return reorder(operand.layout(), dense).isPresent()
          ? new StepOperand(
              new Constant.Reordered(normalized(operand), Descriptor.of(dense), dense.bytes()),
              dense)
          : derive("copy", new Copy(), dense, List.of(operand));
    }
    Arrangement arrangement = new Arrangement(operand, format);
    StepOperand copy = copies.get(arrangement);
    if (copy == null) {
      copy = allocate(dense);
      copy(
          operand,
          copy,
          PlanRemark.of(
              Topic.LAYOUT,
              "%s is copied from %s to %s, as %s",
              nameOf(operand),
              operand.layout(),
              format,
              need));
      lifetimes.shareWithCopy(operand, copy);
      copies.put(arrangement, copy);
    } else if (journal.madeEarlier(copy)) {
      journal.remark(
          Topic.LAYOUT,
          "reads the copy of %s, %s, that an earlier node made",
          nameOf(operand),
          format);
    }
    return copy;
  }

  public StepOperand rowMajor(StepOperand operand) {
    return arranged(operand, MemoryFormat.rowMajor(operand.rank()));
  }

  /** Returns {@code operand} without gaps or repeats, in its own order of axes. */
  public StepOperand dense(StepOperand operand) {
    return arranged(
        operand,
        operand.layout().format(),
        Reason.of("`%s` reads it without gaps or repeats", journal.name()));
  }

  /** Returns {@code operand} in a layout that has views. */
  public StepOperand strided(StepOperand operand) {
    return operand.layout().isBlocked()
        ? arranged(
            operand,
            MemoryFormat.channelsLast(operand.rank()),
            Reason.of("`%s` needs strides, which blocked channels lack", journal.name()))
        : operand;
  }

  public StepOperand transposed(StepOperand operand, Permutation order) {
    return order.equals(Permutation.identity(order.rank()))
        ? operand
        : strided(operand).transposed(order);
  }

  public StepOperand expanded(StepOperand operand, Dims shape) {
    return shape.equals(operand.shape()) ? operand : strided(operand).expanded(shape);
  }

  public StepOperand reshaped(StepOperand operand, Dims shape) {
    StepOperand source =
        operand.layout().reshaped(shape).isPresent()
            ? operand
            : arranged(
                operand, reshapable(operand, shape), Reason.of("no strides show it as %s", shape));
    return source.with(source.layout().reshaped(shape).orElseThrow());
  }

  /**
   * Returns a format in which {@code operand} can be seen under {@code shape}. If its innermost
   * axis becomes part of an image's channels, as in a channel shuffle, those stay last.
   */
  private static MemoryFormat reshapable(StepOperand operand, Dims shape) {
    Layout layout = operand.layout();
    if (shape.rank() < 4 || layout.rank() <= shape.rank() || layout.isBlocked()) {
      return MemoryFormat.rowMajor(layout.rank());
    }
    int innermost = layout.format().innermost(layout.shape());
    return MemoryFormat.channelsLast(shape.rank())
        .of(layout.type(), shape)
        .reshaped(layout.shape())
        .filter(view -> view.strides().sym(innermost).isLessThan(shape.sym(1)))
        .map(Layout::format)
        .orElse(MemoryFormat.rowMajor(layout.rank()));
  }

  /** Lists the layouts that earlier plans have packed {@code weights} into. */
  public List<Descriptor.Packed> packings(StepOperand weights) {
    return constants.packings(normalized(weights));
  }

  /** Returns {@code weights} in a primitive's own layout, which the result shows as bytes. */
  public StepOperand packed(StepOperand weights, Descriptor.Packed packing) {
    StepOperand source = normalized(weights.layout().isNested() ? weights : rowMajor(weights));
    Layout bytes = Layout.rowMajor(ElementType.U8, Dims.of(packing.bytes()));
    if (source.isWholeConstant()) {
      return new StepOperand(new Constant.Reordered(source, packing, packing.bytes()), bytes);
    }
    StepOperand result = allocate(bytes);
    Offer reorder =
        ask(PrimitiveRequest.reorder(Descriptor.of(source.layout()), packing)).orElseThrow();
    journal.addCopy(
        primitive(reorder, Map.of(Role.SOURCE, source, Role.RESULT, result), List.of()),
        PlanRemark.of(
            Topic.LAYOUT, "%s is packed in each call, as it is no whole constant", nameOf(weights)),
        Reason.of("only oneDNN knows that packing"));
    return result;
  }

  /** Returns constant {@code weights} as {@code recipe} arranges them before the first call. */
  public StepOperand packed(StepOperand weights, PackingRecipe recipe) {
    return new Constant.Packed(normalized(weights), recipe).floats();
  }

  /** Gathers along {@code axis} in the order of memory, so that whole runs are copied. */
  public StepOperand gathered(StepOperand x, int axis, long[] indices) {
    Permutation order = x.layout().format().order();
    StepOperand source = rowMajor(x.transposed(order));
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

  private Step primitive(
      Offer offer, Map<Role, StepOperand> arguments, List<StepOperand> postOpOperands) {
    return new Step.Native(
        journal.provenance(),
        offer,
        arguments,
        postOpOperands,
        new Temporary(offer.scratchpadBytes()));
  }

  private Step java(String kind, Loop loop, StepOperand result, List<StepOperand> operands) {
    return new Step.Java(
        journal.provenance(), kind, loop, result, operands.stream().map(this::strided).toList());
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

  private static StepOperand normalized(StepOperand operand) {
    return operand.with(operand.layout().normalized());
  }

  /** Returns oneDNN's copy between two layouts, where it is the only or the faster one. */
  private Optional<Offer> reorder(Layout from, Layout to) {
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

  private record Arrangement(StepOperand operand, MemoryFormat format) {}
}
