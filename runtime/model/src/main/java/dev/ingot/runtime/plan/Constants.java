package dev.ingot.runtime.plan;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.Copy;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.ConstantStore;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.WeightFormat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Owns the memory of constants, each made on first use. All streams share a model's instance. */
public final class Constants implements ConstantStore, AutoCloseable {
  private final Weights weights;
  private final Optional<DiskConstants> disk;
  private final WeightLoader loader;
  private final ConstantMaker maker;
  private final Map<Constant, Span> resident = new HashMap<>();

  /** Each frees the memory of some resident constants. */
  private final List<Runnable> releases = new ArrayList<>();

  private final Map<StepOperand, List<Descriptor.Packed>> packings = new HashMap<>();

  private final Map<StepOperand, Tensor> known = new LinkedHashMap<>();

  /** Reads from {@code weights}, without owning them. */
  public Constants(Weights weights) {
    this(weights, Optional.empty());
  }

  /** As the other constructor, but takes over {@code disk}, which holds some of the constants. */
  public Constants(Weights weights, Optional<DiskConstants> disk) {
    this(weights, disk, new WeightLoader(weights, 1, List.of()));
  }

  /** Loads weights on so many threads, and packs them by {@code packings} where those apply. */
  public Constants(Weights weights, int threads, List<JitWork> packings) {
    this(weights, Optional.empty(), new WeightLoader(weights, threads, packings));
  }

  private Constants(Weights weights, Optional<DiskConstants> disk, WeightLoader loader) {
    this.weights = weights;
    this.disk = disk;
    this.loader = loader;
    this.maker = new ConstantMaker(weights, resident);
  }

  @Override
  public Optional<DiskConstants> disk() {
    return disk;
  }

  @Override
  public StepOperand stored(String name, long offset, Layout layout) {
    checkInside(name, offset, layout.bytes());
    return new StepOperand(new Constant.Stored(offset, layout.bytes()), layout);
  }

  @Override
  public StepOperand excerpt(String name, long offset, Layout elements) {
    MemoryFormat format = elements.format();
    Layout inOrder = elements.transposed(format.order());
    long last = ConstantMaker.elementAt(inOrder, inOrder.count() - 1);
    checkInside(name, offset, (last + 1) * elements.type().bytes());
    return new StepOperand(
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
  public synchronized Tensor read(StepOperand constant) {
    if (constant.rank() == 0
        && constant.storage() instanceof Constant.Literal literal
        && literal.elements().rank() == 0
        && literal.elements().elementType() == constant.type()) {
      return literal.elements();
    }
    return ((Constant) constant.storage()).isShared()
        ? known.computeIfAbsent(constant, this::evaluate)
        : evaluate(constant);
  }

  /** Returns the derived constants that planners have read so far, in that order. */
  public synchronized Map<StepOperand, Tensor> surveys() {
    Map<StepOperand, Tensor> surveys = new LinkedHashMap<>(known);
    surveys.keySet().removeIf(constant -> !(constant.storage() instanceof Constant.Derived));
    return surveys;
  }

  /** Takes the elements of one of the {@link #surveys} of the same weights. */
  public synchronized void recall(StepOperand constant, Tensor elements) {
    known.put(constant, elements);
  }

  @Override
  public long weightBytes() {
    return weights.length();
  }

  private Tensor evaluate(StepOperand constant) {
    Layout dense = Layout.rowMajor(constant.type(), constant.shape());
    try (NativeMemory memory =
        maker.make(new Constant.Derived(new Copy(), dense, List.of(constant)))) {
      return new Elements(memory.span(), dense).toTensor();
    }
  }

  @Override
  public synchronized List<Descriptor.Packed> packings(StepOperand source) {
    return disk.isPresent() && disk.get().holds(source.storage())
        ? disk.get().packings(source)
        : List.copyOf(packings.getOrDefault(source, List.of()));
  }

  /** Returns an empty store over the same weights. */
  Constants sibling() {
    return new Constants(weights);
  }

  /**
   * Makes the weights of {@code steps} resident all at once, in one block that huge pages can back.
   * What this leaves out is made when it is first used.
   */
  synchronized void loadWeights(List<Step> steps) {
    if (disk.isPresent()) {
      return;
    }
    Map<Constant, Long> offsets = new LinkedHashMap<>();
    long bytes = 0;
    for (Step step : steps) {
      for (Storage storage : step.storages()) {
        if (storage instanceof Constant constant
            && WeightLoader.takes(constant)
            && !resident.containsKey(constant)
            && offsets.putIfAbsent(constant, bytes) == null) {
          bytes += NativeMemory.aligned(constant.bytes());
        }
      }
    }
    if (!offsets.isEmpty()) {
      loadInto(new PageMemory(bytes), offsets);
    }
  }

  private void loadInto(PageMemory block, Map<Constant, Long> offsets) {
    Map<Constant, Span> places = new LinkedHashMap<>();
    offsets.forEach(
        (constant, offset) -> places.put(constant, block.span().slice(offset, constant.bytes())));
    try {
      loader.load(places);
    } catch (RuntimeException | Error failure) {
      block.close();
      throw failure;
    }
    releases.add(block::close);
    resident.putAll(places);
  }

  synchronized Span resident(Constant constant) {
    Span span = resident.get(constant);
    if (span == null) {
      NativeMemory memory = maker.make(constant);
      releases.add(memory::close);
      span = memory.span();
      resident.put(constant, span);
      notePacking(constant);
    }
    return span;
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

  /** Makes a constant in {@code target}, which has its size, without keeping it. */
  synchronized void makeInto(Span target, Constant constant) {
    maker.makeInto(target, constant);
  }

  /** Frees the constants, which are made again when they are next used. */
  synchronized void clear() {
    releases.forEach(Runnable::run);
    releases.clear();
    resident.clear();
  }

  @Override
  public synchronized void close() {
    clear();
    if (disk.isPresent()) {
      disk.get().close();
    }
  }
}
