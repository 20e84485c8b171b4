package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.Descriptor;
import dev.ingot.runtime.dnnl.Invocation;
import dev.ingot.runtime.dnnl.NativeMemory;
import dev.ingot.runtime.dnnl.Offer;
import dev.ingot.runtime.dnnl.Primitive;
import dev.ingot.runtime.dnnl.Queue;
import dev.ingot.runtime.dnnl.Request;
import dev.ingot.runtime.dnnl.Role;
import dev.ingot.runtime.dnnl.Span;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Copy;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.WeightFormat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Owns the memory of constants, each made on first use. A constant that only serves to make another
 * is freed again, so a packed weight leaves no plain copy. All streams share a model's instance.
 */
public final class Constants implements AutoCloseable {
  private final Weights weights;
  private final Map<Constant, NativeMemory> resident = new HashMap<>();
  private final Map<Operand, List<Descriptor.Packed>> packings = new HashMap<>();

  private final Map<Operand, Tensor> known = new HashMap<>();

  /** Reads from {@code weights}, without owning them. */
  public Constants(Weights weights) {
    this.weights = weights;
  }

  /**
   * Returns a weight.
   *
   * @throws IngotException if the weights end before it does
   */
  public Operand stored(String name, long offset, Layout layout) {
    if (offset < WeightFormat.HEADER_BYTES || offset > weights.length() - layout.bytes()) {
      throw new IngotException(
          "weight %s: its %d bytes at offset %d lie outside the %d bytes of the weights"
              .formatted(name, layout.bytes(), offset, weights.length()));
    }
    return new Operand(new Constant.Stored(offset, layout.bytes()), layout);
  }

  /**
   * Returns the elements of a small constant, for a decision that depends on them. What comes from
   * the weights is worked out once for all plans, so callers must not change it.
   */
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

  /** Lists the layouts in which earlier plans have had {@code source} packed. */
  public synchronized List<Descriptor.Packed> packings(Operand source) {
    return List.copyOf(packings.getOrDefault(source, List.of()));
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
      if (constant instanceof Constant.Reordered reordered
          && reordered.target() instanceof Descriptor.Packed packing) {
        packings.computeIfAbsent(reordered.source(), source -> new ArrayList<>()).add(packing);
      }
    }
    return memory.span();
  }

  @Override
  public synchronized void close() {
    resident.values().forEach(NativeMemory::close);
    resident.clear();
  }

  /** Makes a constant that the caller owns. Derivations nest a few deep, whatever the model. */
  private NativeMemory make(Constant constant) {
    NativeMemory memory = new NativeMemory(constant.bytes());
    List<NativeMemory> ingredients = new ArrayList<>();
    try {
      fill(
          memory.span(),
          constant,
          operand -> {
            NativeMemory source = resident.get((Constant) operand.storage());
            if (source == null) {
              source = make((Constant) operand.storage());
              ingredients.add(source);
            }
            return source.span();
          });
      return memory;
    } catch (RuntimeException failure) {
      memory.close();
      throw failure;
    } finally {
      ingredients.forEach(NativeMemory::close);
    }
  }

  private void fill(Span target, Constant constant, Function<Operand, Span> sources) {
    if (constant instanceof Constant.Stored stored) {
      weights.read(stored.offset(), target);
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
      Work work = packed.recipe().work(packed.source(), packed.floats());
      Function<Storage, Span> spans =
          storage ->
              storage.equals(packed)
                  ? target
                  : sources.apply(new Operand(storage, packed.source().layout()));
      try (Routines routines = new Routines();
          NativeMemory scratch = new NativeMemory(Launch.scratchBytes(work));
          Launch launch = new Launch(work, routines, scratch.span(), spans)) {
        launch.run();
      }
    } else if (constant instanceof Constant.Reordered reordered) {
      Operand source = reordered.source();
      Offer offer =
          Request.reorder(Descriptor.of(source.layout()), reordered.target()).offer().orElseThrow();
      Map<Role, Long> addresses =
          Map.of(
              Role.SOURCE, source.addressIn(sources.apply(source)), Role.RESULT, target.address());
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
