package dev.ingot.runtime.lowering.chain;

import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.lowering.emit.Emitter;
import dev.ingot.runtime.primitive.Computation;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Runs an integer convolution or product whose sums become floats, with its {@link
 * IntegerEpilogue}.
 */
final class ScaledSums {
  private static final List<Link> TO_FLOATS = List.of(new Link.Cast(ElementType.F32));

  private final Emitter emitter;
  private final Chains chains;
  private final PrimitiveFusion fusion;

  ScaledSums(Emitter emitter, Chains chains, PrimitiveFusion fusion) {
    this.emitter = emitter;
    this.chains = chains;
    this.fusion = fusion;
  }

  static boolean suit(Head head, List<Link> links) {
    return head.accumulates()
        && head.target().layout().type() == ElementType.I32
        && !links.isEmpty()
        && links.subList(0, 1).equals(TO_FLOATS);
  }

  Operand run(Head head, List<Link> links) {
    IntegerEpilogue epilogue =
        new IntegerEpilogue(
            emitter, chains, head.target().channels(), links.subList(1, links.size()));
    Optional<PrimitiveFusion.Choice> inPlace =
        epilogue
            .residual()
            .flatMap(
                residual ->
                    fusion.summingBytes(
                        scaled(head, epilogue),
                        Chains.joined(TO_FLOATS, epilogue.links()),
                        residual,
                        epilogue.residualScale()));
    if (inPlace.isPresent()) {
      return fusion.emit(inPlace.get());
    }
    epilogue.unscaleResidual();
    List<Link> all = Chains.joined(TO_FLOATS, epilogue.links());
    // Without the conversion, oneDNN would round the scaled sums back to integers.
    Optional<PrimitiveFusion.Choice> choice =
        fusion.choose(scaled(head, epilogue), all).filter(found -> found.prefix().length() > 0);
    if (choice.isPresent()) {
      return finish(choice.get(), all);
    }
    List<Link> spelled = new ArrayList<>(TO_FLOATS);
    epilogue.scale().ifPresent(scale -> spelled.add(new Link.Combine(Binary.MUL, scale, false)));
    epilogue.bias().ifPresent(bias -> spelled.add(new Link.Combine(Binary.ADD, bias, false)));
    spelled.addAll(epilogue.links());
    return finish(
        fusion.choose(head, spelled).orElseThrow(() -> emitter.unsupported(head.bareRequest())),
        spelled);
  }

  /** Returns the primitive with the scale and the bias as its own arguments. */
  private Head scaled(Head head, IntegerEpilogue epilogue) {
    Map<Role, Argument> arguments = new HashMap<>(head.arguments());
    int biasRank =
        head.computation() instanceof Computation.Multiply ? head.target().described().rank() : 1;
    epilogue.scale().ifPresent(scale -> arguments.put(Role.WEIGHT_SCALES, vector(scale, 1)));
    epilogue.bias().ifPresent(bias -> arguments.put(Role.BIAS, vector(bias, biasRank)));
    return new Head(head.computation(), arguments, head.target());
  }

  private Argument vector(Operand values, int rank) {
    Dims shape = Dims.of(values.count()).raisedTo(rank);
    return Argument.arranged(emitter, emitter.reshaped(values, shape), Format.rowMajor(rank));
  }

  /** Emits the primitive and the links that it left. Only a post-op can add bytes to floats. */
  private Operand finish(PrimitiveFusion.Choice choice, List<Link> links) {
    Operand result = fusion.emit(choice);
    List<Link> rest = new ArrayList<>();
    ElementType running = result.type();
    for (Link link : links.subList(choice.prefix().length(), links.size())) {
      rest.add(
          link instanceof Link.Combine sum && sum.other().type() != running
              ? new Link.Combine(sum.function(), chains.cast(sum.other(), running), sum.reversed())
              : link);
      running = link.resultType(running);
    }
    return chains.apply(result, rest);
  }
}
