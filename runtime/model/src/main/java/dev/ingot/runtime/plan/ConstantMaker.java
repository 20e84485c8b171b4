package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.DnnlStream;
import dev.ingot.runtime.dnnl.HostLibrary;
import dev.ingot.runtime.dnnl.Invocation;
import dev.ingot.runtime.dnnl.Primitive;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Reads, derives and packs constants, one at a time. A constant that only serves to make another is
 * freed again, so a packed weight leaves no plain copy.
 */
final class ConstantMaker {
  /**
   * Smaller constants are packed by one thread. A thread pool that is woken spins on for
   * milliseconds, on the cores that the JVM's compiler needs while a first plan is made.
   */
  private static final long THREAD_POOL_BYTES = 32 << 20;

  private final Weights weights;
  private final Map<Constant, Span> resident;

  /** Reads from {@code weights}, and uses any of the {@code resident} constants as they are. */
  ConstantMaker(Weights weights, Map<Constant, Span> resident) {
    this.weights = weights;
    this.resident = resident;
  }

  /** Makes a constant that the caller owns. Derivations nest a few deep, whatever the model. */
  NativeMemory make(Constant constant) {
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
  void makeInto(Span target, Constant constant) {
    List<NativeMemory> temporaries = new ArrayList<>();
    try {
      fill(
          target,
          constant,
          operand -> {
            Span source = resident.get((Constant) operand.storage());
            if (source != null) {
              return source;
            }
            NativeMemory temporary = make((Constant) operand.storage());
            temporaries.add(temporary);
            return temporary.span();
          });
    } finally {
      temporaries.forEach(NativeMemory::close);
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
  static long elementAt(Layout layout, long index) {
    long element = layout.offset();
    long rest = index;
    for (int axis = layout.rank() - 1; axis >= 0; axis--) {
      element += rest % layout.shape().get(axis) * layout.strides().get(axis);
      rest /= layout.shape().get(axis);
    }
    return element;
  }

  private void fill(Span target, Constant constant, Function<StepOperand, Span> sources) {
    if (constant instanceof Constant.Stored stored) {
      weights.read(stored.offset(), target);
    } else if (constant instanceof Constant.Excerpt excerpt) {
      read(excerpt, target);
    } else if (constant instanceof Constant.Literal literal) {
      write(literal.elements(), target);
    } else if (constant instanceof Constant.Derived derived) {
      List<Elements> operands =
          derived.operands().stream()
              .map(operand -> new Elements(sources.apply(operand), operand.layout()))
              .toList();
      derived.loop().bind(new Elements(target, derived.layout()), operands).run();
    } else if (constant instanceof Constant.Packed packed) {
      pack(packed, target, sources);
    } else if (constant instanceof Constant.Reordered reordered) {
      reorder(reordered, target, sources.apply(reordered.source()));
    }
  }

  /** Writes the elements of a tensor in row-major order. */
  static void write(Tensor elements, Span target) {
    new Elements(target, StepOperand.literal(elements).layout()).copyFrom(elements);
  }

  private static void pack(
      Constant.Packed packed, Span target, Function<StepOperand, Span> sources) {
    try (JitCodeCache jitKernels = new JitCodeCache()) {
      JitLaunch.runOnce(
          packed.work(),
          jitKernels,
          storage ->
              storage.equals(packed)
                  ? target
                  : sources.apply(new StepOperand(storage, packed.source().layout())),
          /* alone= */ packed.bytes() < THREAD_POOL_BYTES);
    }
  }

  private static void reorder(Constant.Reordered reordered, Span target, Span plain) {
    StepOperand source = reordered.source();
    Offer offer =
        new HostLibrary()
            .offer(PrimitiveRequest.reorder(Descriptor.of(source.layout()), reordered.target()))
            .orElseThrow();
    Map<Role, Long> addresses =
        Map.of(Role.SOURCE, plain.address() + source.byteOffset(), Role.RESULT, target.address());
    try (Primitive primitive = new Primitive(offer);
        DnnlStream dnnlStream = new DnnlStream();
        NativeMemory scratchpad = new NativeMemory(offer.scratchpadBytes());
        Invocation reorder =
            new Invocation(
                primitive, dnnlStream, addresses, List.of(), scratchpad.span().address())) {
      reorder.run();
    }
  }
}
