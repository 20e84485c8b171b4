package dev.ingot.runtime.schedule;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Copy;
import dev.ingot.runtime.loops.Evaluated;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A part of a plan: a primitive of oneDNN, work for JIT kernels, a loop in Java, or a wait for the
 * disk.
 */
public sealed interface Step {
  Provenance provenance();

  /** Returns the same step with another provenance. */
  Step with(Provenance other);

  default Step with(PlanRemark remark) {
    return with(provenance().with(remark));
  }

  /** Returns the label of the kernel that the step works for. */
  default String node() {
    return provenance().label();
  }

  /** Tells whether it computes one element at a time, for want of a kernel. */
  default boolean isSlowFallback() {
    return false;
  }

  String kind();

  String implementation();

  default List<String> postOps() {
    return List.of();
  }

  StepOperand result();

  /** Returns the layout of the result as a plan shows it. */
  default Layout shownResult() {
    return Objects.requireNonNullElse(provenance().written(), result().layout());
  }

  /** Lists what the step reads and writes, the result included. */
  List<StepOperand> touched();

  /** Returns twice the number of products, if the step is a convolution or a matmul. */
  default long operations() {
    return 0;
  }

  /** Returns the size of the distinct elements that the step reads and writes. */
  default long bytes() {
    return touched().stream()
        .mapToLong(operand -> operand.layout().compacted().count() * operand.type().bytes())
        .sum();
  }

  /** Lists all the memory that the step touches. */
  List<Storage> storages();

  /**
   * A oneDNN primitive.
   *
   * @param postOpOperands one for each post-op that has an operand
   */
  record Native(
      Provenance provenance,
      Offer offer,
      Map<Role, StepOperand> arguments,
      List<StepOperand> postOpOperands,
      Temporary scratchpad)
      implements Step {
    @Override
    public Step with(Provenance other) {
      return new Native(other, offer, arguments, postOpOperands, scratchpad);
    }

    @Override
    public boolean isSlowFallback() {
      return offer.grade() == Offer.Grade.REFERENCE;
    }

    @Override
    public String kind() {
      return offer.request().computation().kind();
    }

    @Override
    public String implementation() {
      return offer.implementation();
    }

    @Override
    public List<String> postOps() {
      boolean narrows = offer.request().arguments().get(Role.RESULT) instanceof Descriptor.Bf16;
      return Stream.concat(
              offer.request().postOps().stream().map(Object::toString),
              narrows ? Stream.of("to_bf16") : Stream.empty())
          .toList();
    }

    @Override
    public StepOperand result() {
      return Objects.requireNonNull(arguments.get(Role.RESULT));
    }

    @Override
    public List<StepOperand> touched() {
      return Stream.concat(new TreeMap<>(arguments).values().stream(), postOpOperands.stream())
          .toList();
    }

    @Override
    public long operations() {
      PrimitiveOp computation = offer.request().computation();
      StepOperand source = arguments.get(Role.SOURCE);
      if (computation instanceof PrimitiveOp.Gemm && source != null) {
        return 2 * result().count() * source.shape().fromEnd(1);
      }
      StepOperand gradient = arguments.get(Role.GRADIENT);
      if (computation instanceof PrimitiveOp.WeightsGradient && gradient != null) {
        return 2 * (gradient.count() / gradient.size(1)) * offer.packing().orElseThrow().count();
      }
      if (computation instanceof PrimitiveOp.Convolve convolve && source != null) {
        // Each weight is used once for each pixel of the side that the window does not slide over.
        StepOperand pixels = convolve.transposed() ? source : result();
        return 2 * (pixels.count() / pixels.size(1)) * offer.weightCount();
      }
      return 0;
    }

    @Override
    public List<Storage> storages() {
      return Stream.concat(touched().stream().map(StepOperand::storage), Stream.of(scratchpad))
          .toList();
    }
  }

  /** JIT kernels. */
  record Jit(Provenance provenance, String kind, JitWork work) implements Step {
    @Override
    public Step with(Provenance other) {
      return new Jit(other, kind, work);
    }

    @Override
    public String implementation() {
      return work.algorithm() + ":ingot_" + work.processor().isa();
    }

    @Override
    public List<String> postOps() {
      return work.postOpNames();
    }

    @Override
    public StepOperand result() {
      return work.result();
    }

    @Override
    public List<StepOperand> touched() {
      List<StepOperand> touched = new ArrayList<>(work.operands());
      touched.add(result());
      return touched;
    }

    @Override
    public long operations() {
      return work.operations();
    }

    @Override
    public List<Storage> storages() {
      List<Storage> storages = StepOperand.storages(touched());
      storages.addAll(work.workspaces());
      return storages;
    }
  }

  /**
   * The JIT kernels of an earlier step on other memory, as in the next layer of a transformer. Only
   * the schedule of a binding has such steps, which spares it tiling them.
   */
  record Repeat(Provenance provenance, Jit original, Relocation relocation) implements Step {
    @Override
    public Step with(Provenance other) {
      return new Repeat(other, original, relocation);
    }

    @Override
    public String kind() {
      return original.kind();
    }

    @Override
    public String implementation() {
      return original.implementation();
    }

    @Override
    public List<String> postOps() {
      return original.postOps();
    }

    @Override
    public StepOperand result() {
      return relocation.apply(original.result());
    }

    @Override
    public List<StepOperand> touched() {
      return original.touched().stream().map(relocation::apply).toList();
    }

    @Override
    public List<Storage> storages() {
      return relocation.to();
    }
  }

  /**
   * Waits for constants from disk, which were asked for some steps ago. They are at hand until the
   * next sync.
   *
   * @param assembledAt where the constant is put together of which this brings a part, if it is
   */
  record Sync(Provenance provenance, Delivery delivery, OptionalLong assembledAt) implements Step {
    @Override
    public Step with(Provenance other) {
      return new Sync(other, delivery, assembledAt);
    }

    @Override
    public String kind() {
      return "sync";
    }

    @Override
    public String implementation() {
      return assembledAt.isPresent() ? "disk, copied" : "disk";
    }

    @Override
    public StepOperand result() {
      long bytes = delivery.parts().stream().mapToLong(Delivery.Piece::bytes).sum();
      return new StepOperand(
          delivery.parts().get(0).constant(), Layout.rowMajor(ElementType.U8, Dims.of(bytes)));
    }

    @Override
    public List<StepOperand> touched() {
      return List.of(result());
    }

    /** Returns none, since its buffers are not the arena's. */
    @Override
    public List<Storage> storages() {
      return List.of();
    }

    /** Returns how much memory it needs to put its constant together, with those before it. */
    public long assemblyBytes() {
      long bytes = delivery.parts().get(0).constant().bytes();
      return assembledAt.isPresent() ? assembledAt.getAsLong() + bytes : 0;
    }
  }

  /** Stands for the nodes of a program that has no work at all. */
  record Nothing(Provenance provenance, StepOperand result) implements Step {
    @Override
    public Step with(Provenance other) {
      return new Nothing(other, result);
    }

    @Override
    public String kind() {
      return "view";
    }

    @Override
    public String implementation() {
      return "none";
    }

    @Override
    public List<StepOperand> touched() {
      return List.of();
    }

    @Override
    public List<Storage> storages() {
      return List.of();
    }
  }

  /** A loop in Java. */
  record Java(
      Provenance provenance, String kind, Loop loop, StepOperand result, List<StepOperand> operands)
      implements Step {
    @Override
    public Step with(Provenance other) {
      return new Java(other, kind, loop, result, operands);
    }

    @Override
    public boolean isSlowFallback() {
      return !isSmallCopy()
          && (operands.isEmpty() || !loop.movesRuns(operands.get(0).layout(), result.layout()));
    }

    /** Returns the step for the sizes of one call. A loop takes them from its operands. */
    public Java resolved(SizeValues sizes) {
      return new Java(
          provenance, kind, loop, result.resolved(sizes), StepOperand.resolved(operands, sizes));
    }

    public boolean isSmallCopy() {
      return loop instanceof Copy && Copy.isSmall(result.layout());
    }

    @Override
    public String implementation() {
      return loop instanceof Evaluated ? Evaluated.IMPLEMENTATION : "java";
    }

    @Override
    public List<StepOperand> touched() {
      List<StepOperand> touched = new ArrayList<>(operands);
      touched.add(result);
      return touched;
    }

    /** A gather reads no more of its table than it writes. */
    @Override
    public long bytes() {
      long unread = loop.picksFromFirstOperand() ? operands.get(0).count() - result.count() : 0;
      return Step.super.bytes() - Math.max(0, unread) * result.type().bytes();
    }

    @Override
    public List<Storage> storages() {
      return StepOperand.storages(touched());
    }
  }
}
