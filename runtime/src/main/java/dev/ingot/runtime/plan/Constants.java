package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.HostLibrary;
import dev.ingot.runtime.dnnl.Invocation;
import dev.ingot.runtime.dnnl.NativeMemory;
import dev.ingot.runtime.dnnl.Primitive;
import dev.ingot.runtime.dnnl.Queue;
import dev.ingot.runtime.dnnl.Span;
import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Copy;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.Request;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.ConstantStore;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.schedule.RoutineWork;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.WeightFormat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Owns the memory of constants, each made on first use. A constant that only serves to make another
 * is freed again, so a packed weight leaves no plain copy. All streams share a model's instance.
 */
public final class Constants implements ConstantStore, AutoCloseable {
  /**
   * Smaller constants are packed by one thread. A team that is woken spins on for milliseconds, on
   * the cores that the JVM's compiler needs while a first plan is made.
   */
  private static final long TEAM_BYTES = 32 << 20;

  private final Weights weights;
  private final Optional<DiskConstants> disk;
  private final Map<Constant, NativeMemory> resident = new HashMap<>();
  private final Map<Operand, List<Descriptor.Packed>> packings = new HashMap<>();

  private final Map<Operand, Tensor> known = new HashMap<>();

  /** Reads from {@code weights}, without owning them. */
  public Constants(Weights weights) {
    this(weights, Optional.empty());
  }

  /** As the other constructor, but takes over {@code disk}, which holds some of the constants. */
  public Constants(Weights weights, Optional<DiskConstants> disk) {
    this.weights = weights;
    this.disk = disk;
  }

  @Override
  public Optional<DiskConstants> disk() {
    return disk;
  }

  @Override
  public Operand stored(String name, long offset, Layout layout) {
    checkInside(name, offset, layout.bytes());
    return new Operand(new Constant.Stored(offset, layout.bytes()), layout);
  }

  @Override
  public Operand excerpt(String name, long offset, Layout elements) {
    Format format = elements.format();
    Layout inOrder = elements.transposed(format.order());
    checkInside(
        name, offset, (elementAt(inOrder, inOrder.count() - 1) + 1) * elements.type().bytes());
    return new Operand(
        new Constant.Excerpt(offset, inOrder), format.of(elements.type(), elements.shape()));
  }

  private void checkInside(String name, long offset, long bytes) {
    if (offset < WeightFormat.HEADER_BYTES || offset > weights.length() - bytes) {
      throw new IngotException(
          "weight %s: its %d bytes at offset %d lie outside the %d bytes of the weights"
              .formatted(name, bytes, offset, weights.length()));
    }
  }

  @Override
  public synchronized Tensor read(Operand constant) {
    return ((Constant) constant.storage()).isShared()
        ? known.computeIfAbsent(constant, this::evaluate)
        : evaluate(constant);
  }

  private Tensor evaluate(Operand constant) {
    Layout dense = Layout.rowMajor(constant.type(), constant.shape());
    try (NativeMemory memory = make(new Constant.Derived(new Copy(), dense, List.of(constant)))) {
      return new Elements(memory.span(), dense).toTensor();
    }
  }

  @Override
  public synchronized List<Descriptor.Packed> packings(Operand source) {
    return disk.isPresent() && disk.get().holds(source.storage())
        ? disk.get().packings(source)
        : List.copyOf(packings.getOrDefault(source, List.of()));
  }

  /** Returns an empty store over the same weights. */
  Constants sibling() {
    return new Constants(weights);
  }

  synchronized Span resident(Constant constant) {
    NativeMemory memory = resident.get(constant);
    if (memory == null) {
      memory = make(constant);
      resident.put(constant, memory);
      notePacking(constant);
    }
    return memory.span();
  }

  /** Offers the layout of a constant that is kept to later plans, if oneDNN has chosen it. */
  synchronized void notePacking(Constant constant) {
    if (constant instanceof Constant.Reordered reordered
        && reordered.target() instanceof Descriptor.Packed packing) {
      packings.computeIfAbsent(reordered.source(), source -> new ArrayList<>()).add(packing);
    }
  }

  /** Tells whether using {@code constant} would take memory that it does not have yet. */
  synchronized boolean lacks(Constant constant) {
    return !resident.containsKey(constant) && !(disk.isPresent() && disk.get().holds(constant));
  }

  /** Frees the constants, which are made again when they are next used. */
  synchronized void clear() {
    resident.values().forEach(NativeMemory::close);
    resident.clear();
  }

  @Override
  public synchronized void close() {
    clear();
    if (disk.isPresent()) {
      disk.get().close();
    }
  }

  /** Makes a constant that the caller owns. Derivations nest a few deep, whatever the model. */
  private NativeMemory make(Constant constant) {
    NativeMemory memory = new NativeMemory(constant.bytes());
    try {
      makeInto(memory.span(), constant);
      return memory;
    } catch (RuntimeException failure) {
      memory.close();
      throw failure;
    }
  }

  /** Makes a constant in {@code target}, which has its size. */
  synchronized void makeInto(Span target, Constant constant) {
    List<NativeMemory> ingredients = new ArrayList<>();
    try {
      fill(
          target,
          constant,
          operand -> {
            NativeMemory source = resident.get((Constant) operand.storage());
            if (source == null) {
              source = make((Constant) operand.storage());
              ingredients.add(source);
            }
            return source.span();
          });
    } finally {
      ingredients.forEach(NativeMemory::close);
    }
  }

  /** Reads each run of neighbouring elements with one request. */
  private void read(Constant.Excerpt excerpt, Span target) {
    Layout elements = excerpt.elements();
    long run = 1;
    for (int axis = elements.rank() - 1; axis >= 0; axis--) {
      if (elements.shape().get(axis) > 1 && elements.strides().get(axis) != run) {
        break;
      }
      run *= elements.shape().get(axis);
    }
    int width = elements.type().bytes();
    for (long done = 0; done < elements.count(); done += run) {
      weights.read(
          excerpt.offset() + elementAt(elements, done) * width,
          target.slice(done * width, run * width));
    }
  }

  /** Returns where the element lies that has so many before it in row-major order. */
  private static long elementAt(Layout layout, long index) {
    long element = layout.offset();
    long rest = index;
    for (int axis = layout.rank() - 1; axis >= 0; axis--) {
      element += rest % layout.shape().get(axis) * layout.strides().get(axis);
      rest /= layout.shape().get(axis);
    }
    return element;
  }

  private void fill(Span target, Constant constant, Function<Operand, Span> sources) {
    if (constant instanceof Constant.Stored stored) {
      weights.read(stored.offset(), target);
    } else if (constant instanceof Constant.Excerpt excerpt) {
      read(excerpt, target);
    } else if (constant instanceof Constant.Literal literal) {
      new Elements(target, Operand.literal(literal.elements()).layout())
          .copyFrom(literal.elements());
    } else if (constant instanceof Constant.Derived derived) {
      List<Elements> operands =
          derived.operands().stream()
              .map(operand -> new Elements(sources.apply(operand), operand.layout()))
              .toList();
      derived.loop().bind(new Elements(target, derived.layout()), operands).run();
    } else if (constant instanceof Constant.Packed packed) {
      RoutineWork work = packed.recipe().work(packed.source(), packed.floats());
      Function<Storage, Span> spans =
          storage ->
              storage.equals(packed)
                  ? target
                  : sources.apply(new Operand(storage, packed.source().layout()));
      try (Routines routines = new Routines();
          NativeMemory scratch = new NativeMemory(Launch.scratchBytes(work));
          Launch launch = new Launch(work, routines, scratch.span(), spans)) {
        if (packed.bytes() < TEAM_BYTES) {
          launch.runAlone();
        } else {
          launch.run();
        }
      }
    } else if (constant instanceof Constant.Reordered reordered) {
      Operand source = reordered.source();
      Offer offer =
          new HostLibrary()
              .offer(Request.reorder(Descriptor.of(source.layout()), reordered.target()))
              .orElseThrow();
      Map<Role, Long> addresses =
          Map.of(
              Role.SOURCE,
              sources.apply(source).address() + source.byteOffset(),
              Role.RESULT,
              target.address());
      try (Primitive primitive = new Primitive(offer);
          Queue queue = new Queue();
          NativeMemory scratchpad = new NativeMemory(offer.scratchpadBytes());
          Invocation reorder =
              new Invocation(primitive, queue, addresses, List.of(), scratchpad.span().address())) {
        reorder.run();
      }
    }
  }
}
