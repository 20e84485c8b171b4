package dev.ingot.runtime.lowering.chain;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Call;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.lowering.emit.Concatenations;
import dev.ingot.runtime.lowering.emit.Emitter;
import dev.ingot.runtime.lowering.emit.InPlaceWrites;
import dev.ingot.runtime.lowering.emit.Lifetimes;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.routines.Epilogue;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.Remark.Topic;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Elementwise;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Gives Ingot's own kernels their chains and the memory for their results, and emits them. */
public final class RoutineFusion {
  private static final Set<ElementType> CONVERTED =
      EnumSet.of(ElementType.I32, ElementType.I8, ElementType.U8, ElementType.BOOL);
  private static final int MAX_TERMS = 64;

  private final Processor processor;
  private final Emitter emitter;
  private final InPlaceWrites inPlace;
  private final Concatenations concatenations;

  public RoutineFusion(
      Processor processor, Emitter emitter, Lifetimes lifetimes, Concatenations concatenations) {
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
    /** It overwrites an operand of its chain. */
    IN_PLACE,
    /** It may join a depth-first group, which it could not if it overwrote an operand. */
    GROUPS
  }

  /** The start of a chain as an output, in the program's axes, and the links that are left. */
  public record Fit(Output output, List<BoundPostOp<Operand>> rest) {}

  public Processor processor() {
    return processor;
  }

  /** Tells whether one pass over {@code running} can at least begin with {@code link}. */
  public boolean passes(Operand running, BoundPostOp<Operand> link) {
    if (!Addressing.reaches(running) || running.count() * Float.BYTES >= Addressing.MAX_BYTES) {
      return false;
    }
    return running.type() == ElementType.F32
        ? PostOps.saturates(link) || term(link).isPresent()
        : CONVERTED.contains(running.type()) && link.casts(ElementType.F32);
  }

  /** Tells why {@link #passes} is false. */
  static Reason obstacleToPass(Operand running, BoundPostOp<Operand> link) {
    return Addressing.reaches(running)
            && Addressing.reaches(link.operands().toArray(new Operand[0]))
        ? Reason.of("there is none for %s of %s", link.op().mnemonic(), running.type())
        : Reason.of(Addressing.OUT_OF_REACH);
  }

  /** Runs as many links as can be in one pass, and returns the result with the others. */
  Fit pass(Operand running, List<BoundPostOp<Operand>> links) {
    Format format = running.layout().compacted().format();
    int axis = running.rank() == 0 ? 0 : format.innermost(running.shape());
    Operand source =
        running.rank() == 0 || Addressing.runsAlong(running, axis)
            ? running
            : emitter.arranged(running, format);
    List<BoundPostOp<Operand>> onFloats =
        running.type() == ElementType.F32 ? links : links.subList(1, links.size());
    Fit fit = fit(format, running.shape(), axis, onFloats, EnumSet.allOf(Ability.class), source);
    UnaryOperator<Operand> inOrder = view -> view.transposed(format.order());
    emitter.run(
        "pointwise",
        new Elementwise(processor, inOrder.apply(source), fit.output().viewed(inOrder)));
    return fit;
  }

  /**
   * Gives a kernel the longest start of {@code links} that routines compute.
   *
   * @param axis along which the kernel holds vectors, the innermost of {@code format}
   * @param replaceable a source that the result may overwrite, if nothing else needs it
   */
  public Fit fit(
      Format format,
      Dims shape,
      int axis,
      List<BoundPostOp<Operand>> links,
      Set<Ability> abilities,
      @Nullable Operand replaceable) {
    List<PostOp> terms = new ArrayList<>();
    List<Operand> operands = new ArrayList<>();
    ElementType type = ElementType.F32;
    int taken = 0;
    for (;
        type == ElementType.F32
            && taken < Math.min(links.size(), MAX_TERMS)
            && operands.size() < Output.MAX_OPERANDS;
        taken++) {
      BoundPostOp<Operand> link = links.get(taken);
      if (link.casts(ElementType.F32)) {
        continue;
      }
      Optional<PostOp> term = term(link);
      boolean compares = PostOps.resultType(link, type) == ElementType.BOOL;
      if (term.isEmpty() || (compares && !abilities.contains(Ability.BYTES))) {
        break;
      }
      type = compares ? ElementType.BOOL : type;
      terms.add(term.get());
      if (term.get().op() instanceof Binary) {
        operands.add(readable(link.other(), format, axis).expanded(shape));
      }
    }
    if (type == ElementType.F32
        && abilities.contains(Ability.BYTES)
        && taken < links.size()
        && PostOps.saturates(links.get(taken))) {
      type = links.get(taken).get(Attributes.TYPE);
      taken++;
    }
    List<BoundPostOp<Operand>> rest = links.subList(taken, links.size());
    Layout layout = format.of(type, shape);
    if (!rest.isEmpty()) {
      Reason why =
          obstacle(rest.get(0), type, taken == MAX_TERMS || operands.size() == Output.MAX_OPERANDS);
      emitter
          .journal()
          .remark(
              Topic.POST_OPS,
              "leaves %s to a further step, as %s",
              rest.get(0).op().mnemonic(),
              why);
    }
    Optional<Operand> slice =
        abilities.contains(Ability.STRIDES) && rest.isEmpty()
            ? concatenations.claim(format, layout, axis)
            : Optional.empty();
    Operand result =
        slice.isPresent() ? slice.get() : place(layout, replaceable, operands, abilities);
    return new Fit(new Output(result, terms, operands), rest);
  }

  /** Tells why an epilogue that has come to {@code type} ends before {@code link}. */
  private Reason obstacle(BoundPostOp<Operand> link, ElementType type, boolean full) {
    if (type != ElementType.F32) {
      return Reason.of("an epilogue ends once its value is %s", type);
    }
    if (full) {
      return Reason.of(
          "an epilogue has at most %s post-ops and %s operands", MAX_TERMS, Output.MAX_OPERANDS);
    }
    return Reason.of(
        PostOps.saturates(link) || term(link).isPresent()
            ? "this kernel stores only floats"
            : "no JIT epilogue computes it");
  }

  private Operand place(
      Layout layout, @Nullable Operand source, List<Operand> operands, Set<Ability> abilities) {
    List<Operand> candidates = new ArrayList<>();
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
  public Operand select(Format format, Operand condition, Operand ifTrue, Operand ifFalse) {
    Dims shape = condition.shape();
    int axis = format.innermost(shape);
    Operand result = emitter.allocate(format.of(ElementType.F32, shape));
    UnaryOperator<Operand> vectors =
        view -> readable(view.with(view.layout().compacted()), format, axis).expanded(shape);
    UnaryOperator<Operand> inOrder = view -> view.transposed(format.order());
    Output output =
        new Output(
            result,
            List.of(new PostOp(Call.of(Conversion.WHERE), 3, 0)),
            List.of(vectors.apply(ifTrue), vectors.apply(ifFalse)));
    emitter.run(
        "pointwise",
        new Elementwise(
            processor, inOrder.apply(vectors.apply(condition)), output.viewed(inOrder)));
    return result;
  }

  private Operand readable(Operand operand, Format format, int axis) {
    return operand.rank() == 0 || Addressing.runsAlong(operand, axis)
        ? operand
        : emitter.arranged(operand, format);
  }

  /** Returns the post-op as an epilogue computes it, if one can. */
  private Optional<PostOp> term(BoundPostOp<Operand> link) {
    if (link.op() instanceof Binary && !Addressing.reaches(link.other())) {
      return Optional.empty();
    }
    if (link.op() == Binary.POW && !link.reversed()) {
      return emitter
          .scalar(link.other())
          .filter(List.of(1f, 2f, 3f, 4f)::contains)
          .map(
              exponent ->
                  PostOp.unary(Call.of(Lowered.POWER).with(Lowered.EXPONENT, exponent.intValue())));
    }
    return Epilogue.computes(link.call()) ? Optional.of(link.postOp()) : Optional.empty();
  }
}
