package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.Concatenations;
import dev.ingot.runtime.lowering.emit.InPlaceWrites;
import dev.ingot.runtime.lowering.emit.Lifetimes;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.rows.PointwiseWork;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Gives JIT kernels their epilogues and the memory for their results, and emits them. */
public final class JitFusion {
  private static final Set<ElementType> CONVERTED =
      EnumSet.of(ElementType.I32, ElementType.I8, ElementType.U8, ElementType.BOOL);
  private static final int MAX_POST_OPS = 64;

  private final Processor processor;
  private final StepEmitter emitter;
  private final InPlaceWrites inPlace;
  private final Concatenations concatenations;

  public JitFusion(
      Processor processor,
      StepEmitter emitter,
      Lifetimes lifetimes,
      Concatenations concatenations) {
    this.processor = processor;
    this.emitter = emitter;
    this.inPlace = new InPlaceWrites(emitter, lifetimes);
    this.concatenations = concatenations;
  }

  /** What a kernel can do with its result, besides writing dense floats to new memory. */
  public enum Ability {
    /** It writes through any strides, but along the innermost axis. */
    STRIDES,
    /** It stores bytes. */
    BYTES,
    /** It overwrites an operand of its post-ops. */
    IN_PLACE,
    /** It may join a depth-first group, which it could not if it overwrote an operand. */
    GROUPS
  }

  /** The first post-ops as an output, in the program's axes, and the post-ops that are left. */
  public record Fit(Output output, List<BoundPostOp<StepOperand>> rest) {}

  public Processor processor() {
    return processor;
  }

  /** Tells whether one pass over {@code running} can at least begin with {@code postOp}. */
  public boolean passes(StepOperand running, BoundPostOp<StepOperand> postOp) {
    if (!Addressing.reaches(running) || !Addressing.reachesFloats(running.shape())) {
      return false;
    }
    return running.type() == ElementType.F32
        ? PostOps.saturates(postOp) || inEpilogue(postOp).isPresent()
        : CONVERTED.contains(running.type()) && postOp.casts(ElementType.F32);
  }

  /** Tells why {@link #passes} is false. */
  static Reason obstacleToPass(StepOperand running, BoundPostOp<StepOperand> postOp) {
    return Addressing.reaches(running)
            && Addressing.reaches(postOp.operands().toArray(new StepOperand[0]))
        ? Reason.of("there is none for %s of %s", postOp.op().mnemonic(), running.type())
        : Reason.of(Addressing.OUT_OF_REACH);
  }

  /** Runs as many post-ops as can be in one pass, and returns the result with the others. */
  Fit pass(StepOperand running, List<BoundPostOp<StepOperand>> postOps) {
    MemoryFormat format = running.layout().compacted().format();
    int axis = running.rank() == 0 ? 0 : format.innermost(running.shape());
    StepOperand source =
        running.rank() == 0 || Addressing.runsAlong(running, axis)
            ? running
            : emitter.layouts().arranged(running, format);
    List<BoundPostOp<StepOperand>> onFloats =
        running.type() == ElementType.F32 ? postOps : postOps.subList(1, postOps.size());
    Fit fit = fit(format, running.shape(), axis, onFloats, EnumSet.allOf(Ability.class), source);
    UnaryOperator<StepOperand> inOrder = view -> view.transposed(format.order());
    emitter
        .journal()
        .remark(Topic.ALGORITHM, "a pass of its own, as no kernel before it takes these ops");
    runPass(inOrder.apply(source), fit.output().viewed(inOrder));
    return fit;
  }

  /**
   * Gives a kernel the longest start of {@code postOps} that JIT kernels compute.
   *
   * @param axis along which the kernel holds vectors, the innermost of {@code format}
   * @param replaceable a source that the result may overwrite, if nothing else needs it
   */
  public Fit fit(
      MemoryFormat format,
      Dims shape,
      int axis,
      List<BoundPostOp<StepOperand>> postOps,
      Set<Ability> abilities,
      @Nullable StepOperand replaceable) {
    List<PostOp> fused = new ArrayList<>();
    List<StepOperand> operands = new ArrayList<>();
    ElementType type = ElementType.F32;
    int taken = 0;
    for (;
        type == ElementType.F32
            && taken < Math.min(postOps.size(), MAX_POST_OPS)
            && operands.size() < Output.MAX_OPERANDS;
        taken++) {
      BoundPostOp<StepOperand> postOp = postOps.get(taken);
      if (postOp.casts(ElementType.F32)) {
        continue;
      }
      Optional<PostOp> inEpilogue = inEpilogue(postOp);
      boolean compares = PostOps.resultType(postOp, type) == ElementType.BOOL;
      if (inEpilogue.isEmpty() || (compares && !abilities.contains(Ability.BYTES))) {
        break;
      }
      type = compares ? ElementType.BOOL : type;
      fused.add(inEpilogue.get());
      if (inEpilogue.get().op() instanceof Binary) {
        operands.add(readable(postOp.other(), format, axis).expanded(shape));
      }
    }
    if (type == ElementType.F32
        && abilities.contains(Ability.BYTES)
        && taken < postOps.size()
        && PostOps.saturates(postOps.get(taken))) {
      type = postOps.get(taken).get(Attributes.TYPE);
      taken++;
    }
    List<BoundPostOp<StepOperand>> rest = postOps.subList(taken, postOps.size());
    Layout layout = format.of(type, shape);
    if (!rest.isEmpty()) {
      Reason why =
          obstacle(
              rest.get(0), type, taken == MAX_POST_OPS || operands.size() == Output.MAX_OPERANDS);
      emitter
          .journal()
          .remark(
              Topic.POST_OPS,
              "leaves %s to a further step, as %s",
              rest.get(0).op().mnemonic(),
              why);
    }
    Optional<StepOperand> slice =
        abilities.contains(Ability.STRIDES) && rest.isEmpty()
            ? concatenations.claim(format, layout, axis)
            : Optional.empty();
    StepOperand result =
        slice.isPresent() ? slice.get() : place(layout, replaceable, operands, abilities);
    return new Fit(new Output(result, fused, operands), rest);
  }

  /** Tells why an epilogue that has come to {@code type} ends before {@code postOp}. */
  private Reason obstacle(BoundPostOp<StepOperand> postOp, ElementType type, boolean full) {
    if (type != ElementType.F32) {
      return Reason.of("an epilogue ends once its value is %s", type);
    }
    if (full) {
      return Reason.of(
          "an epilogue has at most %s post-ops and %s operands", MAX_POST_OPS, Output.MAX_OPERANDS);
    }
    return Reason.of(
        PostOps.saturates(postOp) || inEpilogue(postOp).isPresent()
            ? "this kernel stores only floats"
            : "no JIT epilogue computes it");
  }

  private StepOperand place(
      Layout layout,
      @Nullable StepOperand source,
      List<StepOperand> operands,
      Set<Ability> abilities) {
    List<StepOperand> candidates = new ArrayList<>();
    if (source != null) {
      candidates.add(source);
    }
    if (abilities.contains(Ability.IN_PLACE)) {
      candidates.addAll(operands);
    } else {
      inPlace.spare(
          layout,
          operands,
          Reason.of(
              abilities.contains(Ability.GROUPS)
                  ? "that would keep a shrinking layer out of depth-first groups"
                  : "this kernel cannot"));
    }
    return inPlace.place(layout, candidates);
  }

  /** Takes each float from one of two operands, by a condition of floats. All have one shape. */
  public StepOperand select(
      MemoryFormat format, StepOperand condition, StepOperand ifTrue, StepOperand ifFalse) {
    Dims shape = condition.shape();
    int axis = format.innermost(shape);
    StepOperand result = emitter.allocate(format.of(ElementType.F32, shape));
    UnaryOperator<StepOperand> vectors =
        view -> readable(view.with(view.layout().compacted()), format, axis).expanded(shape);
    UnaryOperator<StepOperand> inOrder = view -> view.transposed(format.order());
    Output output =
        new Output(
            result,
            List.of(new PostOp(OpCall.of(Conversion.WHERE), 3, 0)),
            List.of(vectors.apply(ifTrue), vectors.apply(ifFalse)));
    emitter.journal().remark(Topic.ALGORITHM, "a pass of its own, as a selection is no post-op");
    runPass(inOrder.apply(vectors.apply(condition)), output.viewed(inOrder));
    return result;
  }

  private void runPass(StepOperand source, Output output) {
    Processor target = processor;
    emitter.run(
        "pointwise",
        sizes -> new PointwiseWork(target, source.resolved(sizes), output.resolved(sizes)));
  }

  private StepOperand readable(StepOperand operand, MemoryFormat format, int axis) {
    return operand.rank() == 0 || Addressing.runsAlong(operand, axis)
        ? operand
        : emitter.layouts().arranged(operand, format);
  }

  /** Returns the post-op as an epilogue computes it, if one can. */
  private Optional<PostOp> inEpilogue(BoundPostOp<StepOperand> postOp) {
    if (postOp.op() instanceof Binary && !Addressing.reaches(postOp.other())) {
      return Optional.empty();
    }
    if (postOp.op() == Binary.POW && !postOp.reversed()) {
      return emitter
          .scalar(postOp.other())
          .filter(List.of(1f, 2f, 3f, 4f)::contains)
          .map(
              exponent ->
                  PostOp.unary(
                      OpCall.of(Lowered.POWER).with(Lowered.EXPONENT, exponent.intValue())));
    }
    return Epilogue.computes(postOp.call()) ? Optional.of(postOp.postOp()) : Optional.empty();
  }
}
