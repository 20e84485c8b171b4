package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.lowering.emit.InPlaceWrites;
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
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gives a primitive as many of the post-ops as it runs at full speed, and emits it. */
public final class PrimitiveFusion {
  private final StepEmitter emitter;
  private final Lifetimes lifetimes;
  private final InPlaceWrites inPlace;

  public PrimitiveFusion(StepEmitter emitter, Lifetimes lifetimes) {
    this.emitter = emitter;
    this.lifetimes = lifetimes;
    this.inPlace = new InPlaceWrites(emitter, lifetimes);
  }

  /**
   * A primitive with the first {@code prefix.length()} of {@code postOps}.
   *
   * @param expressible how many of them oneDNN has post-ops for, at whatever speed
   */
  record Choice(
      Head head,
      Prefix prefix,
      Offer offer,
      List<BoundPostOp<StepOperand>> postOps,
      int expressible) {}

  /**
   * The first {@code length} post-ops, as oneDNN takes them.
   *
   * @param operands one for each arithmetic post-op
   * @param residual what a sum post-op adds, and the result then replaces
   */
  record Prefix(
      int length,
      ElementType type,
      List<Fused> postOps,
      List<Argument> operands,
      Optional<StepOperand> residual) {
    private boolean isWithinLimit() {
      return Fused.flattened(postOps).size() <= Fused.LIMIT;
    }

    private Prefix converting(ElementType newType) {
      return new Prefix(length + 1, newType, postOps, operands, residual);
    }

    /**
     * Storing bytes rounds and stops at their bounds, so post-ops that do only that are dropped.
     */
    private Prefix saturating(ElementType bytes) {
      int count = postOps.size();
      while (count > 0 && isImplied(postOps.get(count - 1), bytes)) {
        count--;
      }
      return new Prefix(length + 1, bytes, postOps.subList(0, count), operands, residual);
    }

    private static boolean isImplied(Fused postOp, ElementType bytes) {
      float lowest = (float) Numbers.lowest(bytes);
      return postOp instanceof Fused.Eltwise f
          && switch (f.algorithm()) {
            case ROUND -> true;
            case RELU -> f.alpha() == 0 && lowest == 0;
            case CLIP -> Math.rint(f.alpha()) <= lowest && Math.rint(f.beta()) >= lowest + 255;
            default -> false;
          };
    }

    private Prefix with(List<Fused> more, List<Argument> moreOperands) {
      return new Prefix(
          length + 1,
          type,
          Lists.concat(postOps, more),
          Lists.concat(operands, moreOperands),
          residual);
    }

    private Prefix summing(StepOperand addend) {
      return new Prefix(
          length + 1,
          type,
          Lists.concat(postOps, List.of(new Fused.Sum(1))),
          operands,
          Optional.of(addend));
    }
  }

  /** Finds the longest prefix that costs the primitive no speed, if oneDNN has the primitive. */
  Optional<Choice> choose(Head head, List<BoundPostOp<StepOperand>> postOps) {
    List<Prefix> summing = prefixes(head, postOps, head.accumulates());
    List<Prefix> plain =
        summing.get(summing.size() - 1).residual().isPresent()
            ? prefixes(head, postOps, false)
            : summing;
    int longest = Math.max(summing.size(), plain.size()) - 1;
    for (int length = longest; length > 0; length--) {
      for (List<Prefix> prefixes : List.of(summing, plain)) {
        if (length < prefixes.size()) {
          Prefix prefix = prefixes.get(length);
          Optional<Offer> offer = emitter.ask(head.request(prefix.postOps(), prefix.type()));
          if (offer.isPresent() && fusesWell(head, offer.get())) {
            return Optional.of(new Choice(head, prefix, offer.get(), postOps, longest));
          }
        }
      }
    }
    return emitter
        .ask(head.bareRequest())
        .map(offer -> new Choice(head, plain.get(0), offer, postOps, longest));
  }

  /**
   * Fuses all post-ops if they end in bytes, and writes them over those that one of its post-ops
   * adds.
   *
   * @param scale how many times the bytes of {@code residual} count
   */
  Optional<Choice> summingBytes(
      Head head,
      List<BoundPostOp<StepOperand>> postOps,
      BoundPostOp<StepOperand> residual,
      float scale) {
    Optional<Prefix> whole = Optional.of(prefixes(head, List.of(), false).get(0));
    for (BoundPostOp<StepOperand> postOp : postOps) {
      whole =
          postOp.equals(residual)
              ? whole.map(prefix -> prefix.with(List.of(new Fused.Sum(scale)), List.of()))
              : whole.flatMap(prefix -> extend(head, prefix, postOps, false));
    }
    StepOperand bytes = residual.other();
    return whole
        .filter(Prefix::isWithinLimit)
        .filter(prefix -> lifetimes.canHold(bytes, head.target().layout().with(prefix.type())))
        .map(p -> new Prefix(p.length(), p.type(), p.postOps(), p.operands(), Optional.of(bytes)))
        .flatMap(
            prefix ->
                emitter
                    .ask(head.request(prefix.postOps(), prefix.type()))
                    .filter(Offer::isSpecialised)
                    .map(offer -> new Choice(head, prefix, offer, postOps, postOps.size())));
  }

  /** Emits the primitive and returns its result. */
  public StepOperand emit(Choice choice) {
    Map<Role, StepOperand> arguments = new TreeMap<>();
    new TreeMap<>(choice.head().arguments())
        .forEach((role, argument) -> arguments.put(role, argument.operand().get()));
    Offer offer = choice.offer();
    StepOperand weights = arguments.get(Role.WEIGHTS);
    if (weights != null && offer.packing().isPresent()) {
      offer = sharingWeights(offer, weights);
      arguments.put(Role.WEIGHTS, emitter.layouts().packed(weights, offer.packing().orElseThrow()));
    }
    List<StepOperand> operands =
        choice.prefix().operands().stream().map(operand -> operand.operand().get()).toList();
    Layout layout = choice.head().target().layout().with(choice.prefix().type());
    explainSplit(choice);
    StepOperand result = place(choice, layout, arguments.get(Role.SOURCE));
    arguments.put(Role.RESULT, result);
    emitter.call(offer, arguments, operands);
    return result;
  }

  private void explainSplit(Choice choice) {
    int fused = choice.prefix().length();
    if (fused < choice.postOps().size()) {
      String why =
          fused < choice.expressible()
              ? "oneDNN would take slower code with it"
              : "oneDNN has no exact post-op for it and its operands here";
      emitter
          .journal()
          .remark(
              Topic.POST_OPS,
              "leaves %s to a further step, as %s",
              choice.postOps().get(fused).op().mnemonic(),
              why);
    }
  }

  private StepOperand place(Choice choice, Layout layout, @Nullable StepOperand source) {
    if (choice.prefix().residual().isPresent()) {
      return inPlace.overwrite(choice.prefix().residual().get(), layout);
    }
    for (BoundPostOp<StepOperand> postOp : choice.postOps().subList(0, choice.prefix().length())) {
      if (choice.head().accumulates() && postOp.op() == Binary.ADD) {
        inPlace.spare(
            layout,
            postOp.operands(),
            Reason.of("oneDNN has no fast code for these post-ops with a sum in place"));
      }
    }
    return inPlace.place(
        layout, source != null && choice.head().runsInPlace() ? List.of(source) : List.of());
  }

  /**
   * A GEMM runs generated code for its post-ops, as long as it is one matrix. The other slow
   * implementations would interpret them for each element.
   */
  private boolean fusesWell(Head head, Offer offer) {
    if (offer.isSpecialised()) {
      return true;
    }
    boolean simple =
        head.target().described().rank() == 2
            || offer.request().postOps().stream()
                .allMatch(f -> f instanceof Fused.Eltwise || f instanceof Fused.Composed);
    return simple
        && offer.grade() == Offer.Grade.GENERAL
        && head.computation() instanceof PrimitiveOp.Gemm
        && !emitter.ask(head.bareRequest()).map(Offer::isSpecialised).orElse(false);
  }

  /** Prefers a layout that another plan has packed the weights into, if the same code takes it. */
  private Offer sharingWeights(Offer offer, StepOperand weights) {
    List<Descriptor.Packed> packings = emitter.layouts().packings(weights);
    if (packings.contains(offer.packing().orElseThrow())) {
      return offer;
    }
    for (Descriptor.Packed packing : packings) {
      Optional<Offer> other = emitter.ask(offer.request().with(Role.WEIGHTS, packing));
      if (other.isPresent() && other.get().implementation().equals(offer.implementation())) {
        return new Offer(
            other.get().request(),
            offer.implementation(),
            Optional.of(packing),
            other.get().scratchpadBytes());
      }
    }
    return offer;
  }

  /** Returns the prefixes that oneDNN has post-ops for, by their length from zero on. */
  private List<Prefix> prefixes(Head head, List<BoundPostOp<StepOperand>> postOps, boolean maySum) {
    List<Prefix> prefixes = new ArrayList<>();
    Optional<Prefix> next =
        Optional.of(
            new Prefix(0, head.target().layout().type(), List.of(), List.of(), Optional.empty()));
    while (next.isPresent() && next.get().isWithinLimit()) {
      Prefix prefix = next.get();
      prefixes.add(prefix);
      next =
          prefix.length() < postOps.size()
              ? extend(head, prefix, postOps, maySum)
              : Optional.empty();
    }
    return prefixes;
  }

  /** Adds the next of {@code postOps} to a prefix of them. */
  private Optional<Prefix> extend(
      Head head, Prefix prefix, List<BoundPostOp<StepOperand>> postOps, boolean maySum) {
    BoundPostOp<StepOperand> postOp = postOps.get(prefix.length());
    if (prefix.type() != ElementType.F32) {
      boolean dequantizes = prefix.type() == ElementType.I32 && postOp.casts(ElementType.F32);
      return dequantizes ? Optional.of(prefix.converting(ElementType.F32)) : Optional.empty();
    }
    if (PostOps.saturates(postOp)) {
      // Of the primitives on floats, only the binary one is fast with a narrower result.
      boolean narrows =
          head.target().layout().type() == ElementType.I32
              || head.computation() instanceof PrimitiveOp.Arithmetic;
      return narrows && prefix.residual().isEmpty()
          ? Optional.of(prefix.saturating(postOp.get(Attributes.TYPE)))
          : Optional.empty();
    }
    Optional<Fused> eltwise =
        quantizes(postOps.subList(prefix.length(), postOps.size()))
            ? OneDnnPostOps.beforeBytes(postOp, emitter)
            : OneDnnPostOps.eltwise(postOp, emitter);
    if (eltwise.isPresent() || !(postOp.op() instanceof Binary function)) {
      return eltwise.map(fused -> prefix.with(List.of(fused), List.of()));
    }
    Layout layout = head.target().layout().with(ElementType.F32);
    if (maySum
        && prefix.residual().isEmpty()
        && function == Binary.ADD
        && lifetimes.canHold(postOp.other(), layout)) {
      return Optional.of(prefix.summing(postOp.other()));
    }
    Optional<Algorithm> algorithm = OneDnnPostOps.arithmetic(function);
    Optional<Argument> operand = head.target().postOpOperand(emitter, postOp.other());
    // The running value is always a post-op's left operand.
    if (algorithm.isEmpty() || operand.isEmpty() || postOp.reversed()) {
      return Optional.empty();
    }
    Fused fused = new Fused.Arithmetic(algorithm.get(), operand.get().descriptor());
    return Optional.of(prefix.with(List.of(fused), List.of(operand.get())));
  }

  /** Tells whether the floats that go through {@code postOps} become quantised bytes. */
  private static boolean quantizes(List<BoundPostOp<StepOperand>> postOps) {
    return postOps.stream()
        .filter(postOp -> PostOps.resultType(postOp, ElementType.F32) != ElementType.F32)
        .limit(1)
        .anyMatch(PostOps::saturates);
  }
}
