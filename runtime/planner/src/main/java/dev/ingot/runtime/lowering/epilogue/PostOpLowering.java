package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.pointwise.PointwiseLoop;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.Lifetimes;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.primitive.Algorithm;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Fused;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs post-ops: fused into a primitive as far as that goes, and from there in as few passes as can
 * be: by JIT kernels, or else by oneDNN's pointwise primitives and Java.
 */
public final class PostOpLowering {

  private final StepEmitter emitter;
  private final Lifetimes lifetimes;
  private final PrimitiveFusion primitiveFusion;
  private final Optional<JitFusion> jitFusion;

  public PostOpLowering(
      StepEmitter emitter,
      Lifetimes lifetimes,
      PrimitiveFusion primitiveFusion,
      Optional<JitFusion> jitFusion) {
    this.jitFusion = jitFusion;
    this.emitter = emitter;
    this.lifetimes = lifetimes;
    this.primitiveFusion = primitiveFusion;
  }

  /** A value, and the post-ops that it has yet to go through. */
  private record PendingPostOps(StepOperand running, List<BoundPostOp<StepOperand>> rest) {}

  /** Tells whether oneDNN has generated code for {@code head}. */
  public boolean isFast(Head head) {
    return grade(head) == Offer.Grade.SPECIALISED;
  }

  public Offer.Grade grade(Head head) {
    return emitter.ask(head.bareRequest()).map(Offer::grade).orElse(Offer.Grade.REFERENCE);
  }

  /** Runs a primitive, however slow, and then {@code postOps}. */
  public StepOperand run(Head head, List<BoundPostOp<StepOperand>> postOps) {
    if (ScaledSums.suit(head, postOps)) {
      return new ScaledSums(emitter, this, primitiveFusion).run(head, postOps);
    }
    PrimitiveFusion.Choice choice =
        primitiveFusion
            .choose(head, postOps)
            .orElseThrow(() -> emitter.unsupported(head.bareRequest()));
    PendingPostOps progress = emit(choice, postOps);
    return apply(progress.running(), progress.rest());
  }

  public StepOperand apply(StepOperand start, List<BoundPostOp<StepOperand>> postOps) {
    List<BoundPostOp<StepOperand>> typed = new ArrayList<>();
    ElementType running = start.type();
    for (BoundPostOp<StepOperand> postOp : postOps) {
      typed.add(running == ElementType.F32 ? widened(postOp) : postOp);
      running = PostOps.resultType(postOp, running);
    }
    PendingPostOps progress = new PendingPostOps(start, typed);
    while (!progress.rest().isEmpty()) {
      emitter.journal().showAs(progress.running());
      progress = advance(progress.running(), progress.rest());
    }
    return progress.running();
  }

  /** Converts the bytes of a residual to floats. Only an int8 kernel adds them as they are. */
  BoundPostOp<StepOperand> widened(BoundPostOp<StepOperand> postOp) {
    return postOp.op() instanceof Binary && postOp.other().type().bytes() == 1
        ? postOp.map(bytes -> cast(bytes, ElementType.F32))
        : postOp;
  }

  /** Converts an operand, before the call if it is a constant of one element. */
  public StepOperand cast(StepOperand operand, ElementType type) {
    Optional<Tensor> known = operand.symCount().is(1) ? emitter.known(operand) : Optional.empty();
    return known
        .map(element -> StepOperand.literal(element.cast(type).reshape()).expanded(operand.shape()))
        .orElseGet(() -> apply(operand, List.of(PostOps.cast(type))));
  }

  /**
   * Returns the post-op that adds a vector along {@code axis} of a tensor of {@code rank}, if any.
   */
  public List<BoundPostOp<StepOperand>> adding(@Nullable StepOperand vector, int rank, int axis) {
    return vector == null
        ? List.of()
        : List.of(
            BoundPostOp.binary(
                Binary.ADD,
                emitter
                    .layouts()
                    .reshaped(vector, Dims.filled(rank, 1).with(axis, vector.count()))));
  }

  private PendingPostOps advance(StepOperand running, List<BoundPostOp<StepOperand>> postOps) {
    BoundPostOp<StepOperand> first = postOps.get(0);
    if (first.casts(running.type())) {
      return new PendingPostOps(running, after(postOps, 1));
    }
    Journal journal = emitter.journal();
    journal.continuePostOps(running, first.op().mnemonic());
    if (jitFusion.isPresent() && jitFusion.get().passes(running, first)) {
      JitFusion.Fit fit = jitFusion.get().pass(running, postOps);
      return new PendingPostOps(fit.output().result(), fit.rest());
    }
    if (first.op() instanceof Composite composite && running.type() == ElementType.F32) {
      journal.remark(
          Topic.POST_OPS,
          "%s runs as the ops of its formula, as no JIT kernel computes it here",
          composite.mnemonic());
      lifetimes.readAgain(running);
      PostOpSequence sequence = new PostOpSequence(emitter, this, running.rank(), false);
      StepOperand start = sequence.expand(composite.formula(first.call()), running);
      return new PendingPostOps(start, Lists.concat(sequence.postOps(), after(postOps, 1)));
    }
    if (jitFusion.isPresent()) {
      journal.decline(JitFusion.obstacleToPass(running, first));
    }
    return (isNative(first, running.type())
            ? natively(running, postOps)
            : Optional.<PendingPostOps>empty())
        .orElseGet(() -> inJava(running, postOps));
  }

  private boolean isNative(BoundPostOp<StepOperand> postOp, ElementType type) {
    if (type != ElementType.F32) {
      boolean known = type == ElementType.I32 || type == ElementType.I8 || type == ElementType.U8;
      return known && postOp.casts(ElementType.F32);
    }
    return PostOps.saturates(postOp)
        || postOp.op() instanceof Composite
        || (postOp.op() instanceof Binary function
            && OneDnnPostOps.arithmetic(function).isPresent())
        || OneDnnPostOps.eltwise(postOp, emitter).isPresent();
  }

  private Optional<PendingPostOps> natively(
      StepOperand start, List<BoundPostOp<StepOperand>> postOps) {
    List<BoundPostOp<StepOperand>> reach =
        postOps.subList(0, Math.min(postOps.size(), Fused.LIMIT + 2));
    // Only floats are ever blocked.
    StepOperand running =
        emitter
            .layouts()
            .dense(
                reach.stream().anyMatch(PostOps::saturates)
                    ? emitter.layouts().strided(start)
                    : start);
    BoundPostOp<StepOperand> first = postOps.get(0);
    Layout layout = running.layout().at(0);
    Target flat = BroadcastAxes.of(layout, layout.shape()).orElseThrow().target();
    Map<Role, Argument> source = Map.of(Role.SOURCE, Argument.as(running, flat.described()));
    if (first.op() == Conversion.CAST || PostOps.saturates(first)) {
      Target converted =
          Target.opaque(layout.with(PostOps.resultType(first, running.type())), flat.described());
      return alone(new Head(new PrimitiveOp.Reorder(), source, converted), postOps);
    }
    Optional<Fused> eltwise = OneDnnPostOps.eltwise(first, emitter);
    if (eltwise.isPresent()) {
      // oneDNN's eltwise primitive takes no post-ops, so a product with 1 carries longer runs of
      // them.
      StepOperand one =
          StepOperand.scalar(ElementType.F32, 1).expanded(Dims.filled(layout.rank(), 1));
      Optional<Head> single =
          eltwise.get() instanceof Fused.Eltwise function
              ? Optional.of(new Head(new PrimitiveOp.Eltwise(function), source, flat))
              : Optional.empty();
      int fewest = single.isPresent() ? 2 : 1;
      Optional<PrimitiveFusion.Choice> carried =
          postOps.size() >= fewest
              ? arithmetic(Algorithm.MUL, running, one, reach)
              : Optional.empty();
      return carried
          .filter(choice -> choice.prefix().length() >= fewest)
          .map(choice -> emit(choice, postOps))
          .or(() -> single.flatMap(head -> alone(head, postOps)));
    }

    StepOperand left =
        first.reversed()
            ? emitter
                .layouts()
                .arranged(
                    emitter.layouts().expanded(first.other(), layout.shape()), layout.format())
            : running;
    StepOperand right = first.reversed() ? running : first.other();
    return arithmetic(
            OneDnnPostOps.arithmetic((Binary) first.op()).orElseThrow(),
            left,
            right,
            after(reach, 1))
        .map(choice -> emit(choice, after(postOps, 1)));
  }

  /** Runs the first post-op as {@code head}. */
  private Optional<PendingPostOps> alone(Head head, List<BoundPostOp<StepOperand>> postOps) {
    return primitiveFusion
        .choose(head, List.of())
        .filter(choice -> choice.offer().isSpecialised())
        .map(choice -> emit(choice, after(postOps, 1)));
  }

  private Optional<PrimitiveFusion.Choice> arithmetic(
      Algorithm algorithm,
      StepOperand left,
      StepOperand right,
      List<BoundPostOp<StepOperand>> postOps) {
    Layout layout = left.layout().at(0);
    // The first operand that broadcasts decides the axes, so that as many post-ops as can be fuse.
    Dims deciding =
        Stream.concat(
                Stream.of(right),
                postOps.stream().filter(PostOps::isBinary).map(postOp -> postOp.other()))
            .filter(operand -> operand.count() > 1 && operand.count() < layout.count())
            .map(StepOperand::shape)
            .findFirst()
            .orElse(right.shape());
    return BroadcastAxes.of(layout, right.shape())
        .flatMap(
            own -> {
              Argument other =
                  new Argument(
                      Descriptor.of(own.other()),
                      () -> emitter.layouts().arranged(right, own.otherFormat()));
              Target target = own.target();
              if (!layout.isBlocked() && !deciding.equals(right.shape())) {
                target = BroadcastAxes.of(layout, deciding).orElse(own).target();
                other = target.postOpOperand(emitter, right).orElseThrow();
              }
              Map<Role, Argument> arguments =
                  Map.of(Role.SOURCE, Argument.as(left, target.described()), Role.OTHER, other);
              return primitiveFusion.choose(
                  new Head(new PrimitiveOp.Arithmetic(algorithm), arguments, target), postOps);
            })
        .filter(choice -> choice.offer().isSpecialised());
  }

  /** Runs the first post-op in Java, together with those after it that oneDNN lacks. */
  private PendingPostOps inJava(StepOperand start, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand running = emitter.layouts().strided(start);
    List<StepOperand> operands = new ArrayList<>(List.of(running));
    List<PostOp> functions = new ArrayList<>();
    ElementType type = running.type();
    do {
      BoundPostOp<StepOperand> postOp = postOps.get(functions.size());
      functions.add(postOp.postOp());
      operands.addAll(postOp.operands());
      type = PostOps.resultType(postOp, type);
    } while (functions.size() < postOps.size() && !isNative(postOps.get(functions.size()), type));
    emitter
        .journal()
        .remark(
            Topic.ALGORITHM,
            "oneDNN has no fast and exact code for %s of %s",
            postOps.get(0).op().mnemonic(),
            running.type());
    if (functions.size() < postOps.size()) {
      emitter
          .journal()
          .remark(
              Topic.POST_OPS,
              "leaves %s to a further step, which has faster code for it",
              postOps.get(functions.size()).op().mnemonic());
    }
    Layout layout = running.layout().format().of(type, running.shape());
    return new PendingPostOps(
        emitter.compute("pointwise", new PointwiseLoop(functions), layout, operands),
        after(postOps, functions.size()));
  }

  private PendingPostOps emit(
      PrimitiveFusion.Choice choice, List<BoundPostOp<StepOperand>> postOps) {
    return new PendingPostOps(
        primitiveFusion.emit(choice), after(postOps, choice.prefix().length()));
  }

  private static List<BoundPostOp<StepOperand>> after(
      List<BoundPostOp<StepOperand>> postOps, int count) {
    return postOps.subList(count, postOps.size());
  }
}
