package dev.ingot.runtime.lowering.emit;

import dev.ingot.runtime.dnnl.Descriptor;
import dev.ingot.runtime.dnnl.Offer;
import dev.ingot.runtime.dnnl.Request;
import dev.ingot.runtime.dnnl.Role;
import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Copy;
import dev.ingot.runtime.loops.IndexLoops;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Recipe;
import dev.ingot.runtime.schedule.RoutineWork;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.Permutation;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Elementwise;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Collects the steps of a schedule, and brings operands into the layouts that steps need. Such a
 * copy is made once for all its readers, and before the first call if it is of a constant.
 */
public final class Emitter {
  /** Below this many elements a copy in Java costs less than generating code for it. */
  private static final int SMALL_COPY = 256;

  private static final Set<ElementType> REORDERED =
      EnumSet.of(ElementType.F32, ElementType.I8, ElementType.U8, ElementType.BOOL);

  private final Constants constants;
  private final Lifetimes lifetimes;
  private final Optional<Processor> processor;
  private final List<Step> steps = new ArrayList<>();
  private final Map<Request, Optional<Offer>> offers = new HashMap<>();
  private final Map<Arrangement, Operand> copies = new HashMap<>();
  private String node = "";

  public Emitter(Constants constants, Lifetimes lifetimes, Optional<Processor> processor) {
    this.processor = processor;
    this.constants = constants;
    this.lifetimes = lifetimes;
  }

  /** Names the node that the following steps belong to. */
  public void workFor(String nodeName) {
    node = nodeName;
  }

  public List<Step> steps() {
    return List.copyOf(steps);
  }

  public Operand allocate(Layout layout) {
    return new Operand(new Temporary(layout.bytes()), layout);
  }

  public Optional<Offer> ask(Request request) {
    return offers.computeIfAbsent(request, Request::offer);
  }

  public IngotException unsupported(Request request) {
    return new IngotException("node " + node + ": oneDNN cannot compute " + request);
  }

  public void call(Offer offer, Map<Role, Operand> arguments, List<Operand> postOpOperands) {
    steps.add(
        new Step.Native(
            node, offer, arguments, postOpOperands, new Temporary(offer.scratchpadBytes())));
  }

  public void run(String kind, RoutineWork work) {
    steps.add(new Step.Generated(node, kind, work));
  }

  /** Runs {@code loop} into {@code result}, which is not blocked. */
  public void loop(String kind, Loop loop, Operand result, List<Operand> operands) {
    if (result.count() > 0) {
      steps.add(
          new Step.Java(node, kind, loop, result, operands.stream().map(this::strided).toList()));
    }
  }

  /** Runs {@code loop} into new memory. */
  public Operand compute(String kind, Loop loop, Layout layout, List<Operand> operands) {
    Operand result = allocate(layout);
    loop(kind, loop, result, operands);
    return result;
  }

  /** As {@link #compute}, but only once if the operands are constants. The loop is a record. */
  public Operand derive(String kind, Loop loop, Layout layout, List<Operand> operands) {
    if (operands.get(0).isWholeConstant()
        && operands.stream().allMatch(operand -> operand.storage() instanceof Constant)) {
      return new Operand(new Constant.Derived(loop, layout, operands), layout);
    }
    return compute(kind, loop, layout, operands);
  }

  /** Returns the elements of a small operand, if they are known before the call. */
  public Optional<Tensor> known(Operand operand) {
    return operand.storage() instanceof Constant
        ? Optional.of(constants.read(operand))
        : Optional.empty();
  }

  /** Tells whether {@code operand} is a constant that each call reads from disk. */
  public boolean isOnDisk(Operand operand) {
    return constants.disk().isPresent() && constants.disk().get().holds(operand.storage());
  }

  /** Returns the one element of a constant that has no other. */
  public Optional<Float> scalar(Operand operand) {
    return operand.count() == 1
        ? known(operand).map(tensor -> (float) tensor.getDouble(0))
        : Optional.empty();
  }

  /** Copies between two operands of one type and shape. */
  public void copy(Operand from, Operand to) {
    if (to.count() == 0 || copiesByRoutine(from, to)) {
      return;
    }
    Operand source = to.layout().isBlocked() && !from.layout().isNested() ? rowMajor(from) : from;
    Optional<Offer> reorder = reorder(source.layout(), to.layout());
    if (reorder.isPresent()) {
      call(reorder.get(), Map.of(Role.SOURCE, source, Role.RESULT, to), List.of());
    } else {
      loop("copy", new Copy(), to, List.of(source));
    }
  }

  /** Returns {@code operand} in {@code format}, as it is or as a copy. */
  public Operand arranged(Operand operand, Format format) {
    Layout dense = format.of(operand.type(), operand.shape());
    if (operand.count() == 0) {
      return allocate(dense);
    }
    if (operand.layout().is(format)) {
      return operand.with(dense.at(operand.layout().offset()));
    }
    if (operand.isWholeConstant() && (operand.layout().isNested() || !format.isBlocked())) {
      return reorder(operand.layout(), dense).isPresent()
          ? new Operand(
              new Constant.Reordered(normalized(operand), Descriptor.of(dense), dense.bytes()),
              dense)
          : derive("copy", new Copy(), dense, List.of(operand));
    }
    Arrangement arrangement = new Arrangement(operand, format);
    Operand copy = copies.get(arrangement);
    if (copy == null) {
      copy = allocate(dense);
      copy(operand, copy);
      lifetimes.shareWithCopy(operand, copy);
      copies.put(arrangement, copy);
    }
    return copy;
  }

  public Operand rowMajor(Operand operand) {
    return arranged(operand, Format.rowMajor(operand.rank()));
  }

  /** Returns {@code operand} without gaps or repeats, in its own order of axes. */
  public Operand dense(Operand operand) {
    return arranged(operand, operand.layout().format());
  }

  /** Returns {@code operand} in a layout that has views. */
  public Operand strided(Operand operand) {
    return operand.layout().isBlocked()
        ? arranged(operand, Format.channelsLast(operand.rank()))
        : operand;
  }

  public Operand transposed(Operand operand, Permutation order) {
    return order.equals(Permutation.identity(order.rank()))
        ? operand
        : strided(operand).transposed(order);
  }

  public Operand expanded(Operand operand, Dims shape) {
    return shape.equals(operand.shape()) ? operand : strided(operand).expanded(shape);
  }

  public Operand reshaped(Operand operand, Dims shape) {
    Operand source =
        operand.layout().reshaped(shape).isPresent()
            ? operand
            : arranged(operand, reshapable(operand, shape));
    return source.with(source.layout().reshaped(shape).orElseThrow());
  }

  /**
   * Returns a format in which {@code operand} can be seen under {@code shape}. If its innermost
   * axis becomes part of an image's channels, as in a channel shuffle, those stay last.
   */
  private static Format reshapable(Operand operand, Dims shape) {
    Layout layout = operand.layout();
    if (shape.rank() < 4 || layout.rank() <= shape.rank() || layout.isBlocked()) {
      return Format.rowMajor(layout.rank());
    }
    int innermost = layout.format().innermost(layout.shape());
    return Format.channelsLast(shape.rank())
        .of(layout.type(), shape)
        .reshaped(layout.shape())
        .filter(view -> view.strides().get(innermost) < shape.get(1))
        .map(Layout::format)
        .orElse(Format.rowMajor(layout.rank()));
  }

  /** Lists the layouts that earlier plans have packed {@code weights} into. */
  public List<Descriptor.Packed> packings(Operand weights) {
    return constants.packings(normalized(weights));
  }

  /** Returns {@code weights} in a primitive's own layout, which the result shows as bytes. */
  public Operand packed(Operand weights, Descriptor.Packed packing) {
    Operand source = normalized(weights.layout().isNested() ? weights : rowMajor(weights));
    Layout bytes = Layout.rowMajor(ElementType.U8, Dims.of(packing.bytes()));
    if (source.isWholeConstant()) {
      return new Operand(new Constant.Reordered(source, packing, packing.bytes()), bytes);
    }
    Operand result = allocate(bytes);
    Offer reorder = ask(Request.reorder(Descriptor.of(source.layout()), packing)).orElseThrow();
    call(reorder, Map.of(Role.SOURCE, source, Role.RESULT, result), List.of());
    return result;
  }

  /** Returns constant {@code weights} as {@code recipe} arranges them before the first call. */
  public Operand packed(Operand weights, Recipe recipe) {
    return new Constant.Packed(normalized(weights), recipe).floats();
  }

  /** Gathers along {@code axis} in the order of memory, so that whole runs are copied. */
  public Operand gathered(Operand x, int axis, long[] indices) {
    Permutation order = x.layout().format().order();
    Operand source = rowMajor(x.transposed(order));
    int position = order.inverse().get(axis);
    Layout layout = Layout.rowMajor(x.type(), source.shape().with(position, indices.length));
    List<Operand> operands = List.of(source, Operand.literal(Tensor.of(indices, indices.length)));
    return compute("gather", IndexLoops.gather(position), layout, operands)
        .transposed(order.inverse());
  }

  /** Sets all of {@code target} to the one element of {@code element}. */
  public void fill(Operand element, Operand target) {
    copy(element.expanded(target.shape()), target);
  }

  /** Emits a copy of whole vectors, if the two have a run of floats in common. */
  private boolean copiesByRoutine(Operand from, Operand to) {
    if (processor.isEmpty()
        || to.type() != ElementType.F32
        || to.rank() == 0
        || !Addressing.reaches(from, to)) {
      return false;
    }
    Format format = to.layout().format();
    int axis = format.innermost(to.shape());
    if (to.layout().strides().get(axis) != 1 || !Addressing.runsAlong(from, axis)) {
      return false;
    }
    run(
        "copy",
        new Elementwise(
            processor.get(),
            from.transposed(format.order()),
            Output.storing(to.transposed(format.order()))));
    return true;
  }

  private static Operand normalized(Operand operand) {
    return operand.with(operand.layout().normalized());
  }

  /** Returns oneDNN's copy between two layouts, where it is the only or the faster one. */
  private Optional<Offer> reorder(Layout from, Layout to) {
    boolean blocked = from.isBlocked() || to.isBlocked();
    if (!blocked
        && (to.count() < SMALL_COPY
            || !REORDERED.contains(to.type())
            || !from.isNested()
            || !to.isNested())) {
      return Optional.empty();
    }
    return ask(Request.reorder(Descriptor.of(from.normalized()), Descriptor.of(to.normalized())))
        .filter(offer -> blocked || offer.isSpecialised());
  }

  private record Arrangement(Operand operand, Format format) {}
}
