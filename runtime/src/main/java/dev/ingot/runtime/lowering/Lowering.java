package dev.ingot.runtime.lowering;

import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.IndexLoops;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.PickClass;
import dev.ingot.runtime.loops.Select;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.plan.DiskConstants;
import dev.ingot.runtime.plan.Operand;
import dev.ingot.runtime.plan.Processor;
import dev.ingot.runtime.plan.Schedule;
import dev.ingot.runtime.plan.Streaming;
import dev.ingot.runtime.plan.Temporary;
import dev.ingot.runtime.program.AlongAxes;
import dev.ingot.runtime.program.Assembly;
import dev.ingot.runtime.program.Backward;
import dev.ingot.runtime.program.Convolution;
import dev.ingot.runtime.program.Indexing;
import dev.ingot.runtime.program.Node;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Origin;
import dev.ingot.runtime.program.Pointwise;
import dev.ingot.runtime.program.Pooling;
import dev.ingot.runtime.program.Product;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Banding;
import dev.ingot.tensor.IngotException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Lowers a program node by node, in time that is linear in their number. */
public final class Lowering {
  private final Constants constants;
  private final Lifetimes lifetimes;
  private final Emitter emitter;
  private final Chains chains;
  private final Concatenations concatenations;
  private final Optional<OwnKernels> ownKernels;
  private final Convolutions convolutions;
  private final Products products;
  private final IntegerProducts integerProducts;
  private final Poolings poolings;
  private final Backwards backwards;
  private final Reductions reductions;
  private final Assemblies assemblies;
  private final Resizes resizes;
  private final Map<Value, Operand> operands = new HashMap<>();

  /** The results that cannot hold minus infinity, as they end in a function like relu. */
  private final Set<Value> boundedBelow = new HashSet<>();

  private Lowering(
      Program program,
      Constants constants,
      Optional<Processor> processor,
      Chooser chooser,
      boolean blocked) {
    this.constants = constants;
    lifetimes = new Lifetimes(program);
    emitter = new Emitter(constants, lifetimes, processor);
    concatenations = new Concatenations(program, emitter, lifetimes);
    Optional<Generator> generator =
        processor.map(found -> new Generator(found, emitter, lifetimes, concatenations));
    chains = new Chains(emitter, lifetimes, new Fusion(emitter, lifetimes), generator);
    ownKernels =
        generator.map(
            found ->
                new OwnKernels(found, emitter, chains, chooser, !Narrowing.appliesTo(program)));
    products = new Products(emitter, chains);
    assemblies = new Assemblies(emitter, chains);
    resizes = new Resizes(emitter, chains, processor);
    convolutions = new Convolutions(emitter, chains, products, assemblies, blocked);
    integerProducts = new IntegerProducts(emitter, chains, products, convolutions);
    poolings = new Poolings(emitter, chains);
    backwards = new Backwards(emitter, convolutions);
    reductions = new Reductions(emitter, chains);
  }

  /** Lowers for the calling thread's OpenMP team, which must be the one that runs the steps. */
  public static Schedule lower(Program recorded, Constants constants, Chooser chooser) {
    return lower(recorded, constants, Processor.current(), chooser);
  }

  /**
   * Lowers with routines for {@code processor}, or with none. Its threads are the calling thread's
   * team, and this machine has its instructions.
   */
  public static Schedule lower(
      Program recorded, Constants constants, Optional<Processor> processor, Chooser chooser) {
    Program program = ByteResiduals.inlined(recorded);
    if (constants.disk().isEmpty()) {
      return fastest(program, constants, processor, chooser);
    }
    DiskConstants disk = constants.disk().get();
    disk.place(program);
    return Streaming.of(fastest(Splitting.of(program, disk), constants, processor, chooser), disk);
  }

  private static Schedule fastest(
      Program program, Constants constants, Optional<Processor> processor, Chooser chooser) {
    boolean narrows = Narrowing.appliesTo(program);
    if (processor.isEmpty() && !narrows && Blocking.suits(program)) {
      Schedule blocked =
          new Lowering(program, constants, processor, chooser, true).schedule(program);
      if (Blocking.paysOff(blocked)) {
        return blocked;
      }
    }
    Schedule layers = new Lowering(program, constants, processor, chooser, false).schedule(program);
    if (narrows) {
      return Narrowing.of(layers);
    }
    Schedule bands = Banding.of(layers);
    boolean differ = bands.steps().size() < layers.steps().size();
    String signature =
        "plan "
            + program.inputs().stream()
                .map(input -> input.shape().toString())
                .collect(Collectors.joining(" "));
    return differ
            && chooser.choose(
                    new Chooser.Question("", signature, List.of(Method.BANDS, Method.LAYERS)))
                == Method.BANDS
        ? bands
        : layers;
  }

  private Schedule schedule(Program program) {
    List<Operand> inputs = program.inputs().stream().map(this::input).toList();
    for (Node node : program.nodes()) {
      emitter.workFor(node.name());
      lifetimes.enter(node.operands().stream().map(this::operand).toList());
      concatenations.enter(node);
      Operand result = lower(node);
      lifetimes.define(node.result(), result);
      operands.put(node.result(), result);
    }
    List<Operand> outputs = new ArrayList<>();
    for (Value output : program.outputs()) {
      emitter.workFor(output.name());
      outputs.add(emitter.rowMajor(operand(output)));
    }
    return new Schedule(inputs, emitter.steps(), outputs);
  }

  private Operand input(Value value) {
    Operand input = emitter.allocate(Layout.rowMajor(value.elementType(), value.shape()));
    lifetimes.pin(input);
    operands.put(value, input);
    return input;
  }

  private Operand lower(Node node) {
    Value result = node.result();
    if (result.shape().product() == 0) {
      return emitter.allocate(Layout.rowMajor(result.elementType(), result.shape()));
    }
    Operation operation = node.operation();
    boolean sums = operation instanceof Convolution || operation instanceof Product;
    Chain chain = new Chain(emitter, chains, result.rank(), sums);
    Optional<Operand> start =
        operation instanceof Pointwise pointwise
            ? Optional.of(start(pointwise, chain))
            : Optional.empty();
    node.postOps().forEach(postOp -> chain.add(postOp, this::operand));
    List<Link> links = chain.links();
    if (isBoundedBelow(operation, links)) {
      boundedBelow.add(result);
    }
    Operand computed =
        start.isPresent()
            ? chains.apply(start.get(), links)
            : ownKernels
                .flatMap(own -> own.lower(node, this::operand, chain))
                .orElseGet(() -> compute(node, chain));
    return emitter.transposed(computed, chain.order());
  }

  /** Returns the value that a pointwise kernel starts from, and begins its chain. */
  private Operand start(Pointwise operation, Chain chain) {
    Dims shape = operation.resultType().shape();
    if (operation instanceof Pointwise.Combine combine) {
      Operand a = operand(combine.a());
      Operand b = operand(combine.b());
      boolean reversed = meritAsStart(b, shape) > meritAsStart(a, shape);
      chain.combine(combine.function(), reversed ? a : b, reversed);
      return emitter.expanded(reversed ? b : a, shape);
    }
    if (operation instanceof Pointwise.Dequantize dequantize) {
      chain.dequantize(operand(dequantize.scale()), operand(dequantize.zeroPoint()));
      return emitter.expanded(operand(dequantize.x()), shape);
    }
    List<Operand> all = operation.operands().stream().map(this::operand).toList();
    if (operation instanceof Pointwise.Where) {
      Format format =
          Format.ordered(
              emitter.expanded(emitter.strided(all.get(1)), shape).layout().format().order());
      return ownKernels
          .flatMap(own -> own.select(format, shape, all))
          .orElseGet(
              () ->
                  emitter.compute("where", new Select(), format.of(all.get(1).type(), shape), all));
    }
    return all.get(0);
  }

  /** The running value sets the result's layout, so a large computed operand is the best start. */
  private int meritAsStart(Operand operand, Dims shape) {
    return (operand.layout().compacted().count() == shape.product() ? 4 : 0)
        + (operand.storage() instanceof Temporary ? 2 : 0)
        + (lifetimes.mayOverwrite(operand) ? 1 : 0);
  }

  private Operand compute(Node node, Chain chain) {
    Operation operation = node.operation();
    List<Link> links = chain.links();
    Dims shape = operation.resultType().shape();
    List<Operand> all = operation.operands().stream().map(this::operand).toList();
    if (operation instanceof Convolution.Quantized conv) {
      Convolutions.Source x =
          convolutions.source(all.get(0), all.get(2), conv.window(), conv.w().shape().from(2));
      return integerProducts.convolve(
          x.data(), all.get(1), all.get(2), all.get(3), x.window(), conv.groups(), links);
    }
    if (operation instanceof Product.Quantized) {
      return integerProducts.multiply(all.get(0), all.get(1), all.get(2), all.get(3), links);
    }
    if (operation instanceof Convolution convolution) {
      return convolutions.lower(convolution, this::operand, chain);
    }
    if (operation instanceof Product product) {
      return products.lower(product, this::operand, chain, reductions);
    }
    if (operation instanceof Pooling pooling) {
      return poolings.lower(
          pooling, all.get(0), shape, boundedBelow.contains(pooling.x().root()), links);
    }
    if (operation instanceof Backward backward) {
      return chains.apply(backwards.lower(backward, all.get(0), all.get(1)), links);
    }
    if (operation instanceof AlongAxes alongAxes) {
      return reductions.lower(alongAxes, this::operand, links);
    }
    if (operation instanceof Assembly.Concat concat) {
      return chains.apply(concatenations.lower(node, all, concat.axis()), links);
    }
    if (operation instanceof Assembly.Resize resize) {
      return resizes.lower(all.get(0), resize.resampling(), shape, links);
    }
    if (operation instanceof Assembly assembly) {
      return assemblies.lower(assembly, all, shape, links);
    }
    return chains.apply(index((Indexing) operation, all, shape), links);
  }

  private Operand index(Indexing operation, List<Operand> all, Dims shape) {
    Layout layout = Layout.rowMajor(all.get(0).type(), shape);
    if (operation instanceof Indexing.GatherElements gather) {
      return emitter.compute(
          "gather_elements", IndexLoops.gatherElements(gather.axis()), layout, all);
    }
    if (operation instanceof Indexing.ScatterNd scatter) {
      Operand result = emitter.allocate(layout);
      emitter.copy(all.get(0), result);
      emitter.loop(
          "scatter_nd",
          IndexLoops.scatterSlices(scatter.combine()),
          result,
          List.of(emitter.rowMajor(all.get(1)), emitter.rowMajor(all.get(2))));
      return result;
    }
    List<Operand> dense = all.stream().map(emitter::rowMajor).toList();
    if (operation instanceof Indexing.Pick) {
      return emitter.compute("pick_class", new PickClass(), layout, dense);
    }
    if (operation instanceof Indexing.Gather gather && emitter.isOnDisk(dense.get(0))) {
      Loop lookup = constants.disk().orElseThrow().gather(dense.get(0), gather.axis());
      return emitter.compute("lookup", lookup, layout, List.of(dense.get(1)));
    }
    return operation instanceof Indexing.Gather gather
        ? emitter.compute("gather", IndexLoops.gather(gather.axis()), layout, dense)
        : emitter.compute(
            "gather_nd",
            IndexLoops.gatherSlices(((Indexing.GatherNd) operation).batchDims()),
            layout,
            dense);
  }

  private boolean isBoundedBelow(Operation operation, List<Link> links) {
    if (links.isEmpty()) {
      return operation instanceof Pooling.Max pool
          && boundedBelow.contains(pool.x().root())
          && Poolings.alwaysCoversData(pool);
    }
    return links.get(links.size() - 1) instanceof Link.Apply last && last.isBoundedBelow();
  }

  /** Returns where a value lies, applying the views that lead to it from the innermost out. */
  private Operand operand(Value value) {
    Deque<Value> views = new ArrayDeque<>();
    Value base = value;
    while (!operands.containsKey(base) && base.origin() instanceof Origin.View view) {
      views.push(base);
      base = view.base();
    }
    Operand operand = operands.computeIfAbsent(base, this::constant);
    for (Value view : views) {
      operand = view(operand, view);
      operands.put(view, operand);
    }
    return operand;
  }

  private Operand constant(Value value) {
    if (value.origin() instanceof Origin.Weight weight) {
      return constants.stored(
          value.name(), weight.offset(), Layout.rowMajor(value.elementType(), value.shape()));
    }
    if (value.origin() instanceof Origin.Excerpt excerpt) {
      return constants.excerpt(value.name(), excerpt.offset(), excerpt.elements());
    }
    if (value.origin() instanceof Origin.Literal literal) {
      return Operand.literal(literal.elements());
    }
    throw new IngotException(value + " belongs to another recording");
  }

  private Operand view(Operand base, Value view) {
    if (view.origin() instanceof Origin.Transposed transposed) {
      return emitter.transposed(base, transposed.order());
    }
    if (view.origin() instanceof Origin.Sliced slice) {
      Operand strided = emitter.strided(base);
      return strided.with(
          strided
              .layout()
              .sliced(slice.axis(), slice.start(), view.size(slice.axis()), slice.step()));
    }
    return view.origin() instanceof Origin.Expanded
        ? emitter.expanded(base, view.shape())
        : emitter.reshaped(base, view.shape());
  }
}
