package dev.ingot.runtime.lowering.passes;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveLibrary;
import dev.ingot.runtime.primitive.PrimitiveLibrary.Bf16;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Provenance;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Precision;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Turns the convolutions and matmuls of a finished schedule to bf16. A value that passes only
 * between them is stored in bf16, and any other factor is converted before its first use.
 */
public final class Bf16Lowering {

  private static final List<Role> FACTORS = List.of(Role.SOURCE, Role.WEIGHTS);

  /** The steps that can multiply in bf16, each with its offer for a result in f32. */
  private final IdentityHashMap<Step, Offer> offers = new IdentityHashMap<>();

  /** The memory that something needs to hold f32. */
  private final Set<Storage> wide = new HashSet<>();

  /** The results that are stored in bf16, by the memory that they had as f32. */
  private final Map<Storage, Temporary> inBf16Memory = new HashMap<>();

  private final Map<ConvertedOperand, StepOperand> conversions = new HashMap<>();
  private final List<Step> steps = new ArrayList<>();

  private final PrimitiveLibrary oneDnn;

  private Bf16Lowering(PrimitiveLibrary oneDnn) {
    this.oneDnn = oneDnn;
  }

  private record ConvertedOperand(StepOperand operand, Layout described) {}

  /** Tells whether {@code program} allows bf16, and the machine has it. */
  public static boolean appliesTo(Program program, TargetMachine machine) {
    return program.precision() == Precision.BF16 && machine.oneDnn().bf16() != Bf16.NONE;
  }

  public static Schedule of(Schedule schedule, Program program, TargetMachine machine) {
    if (program.precision() != Precision.BF16) {
      return schedule;
    }
    if (!appliesTo(program, machine)) {
      PlanRemark refusal =
          PlanRemark.of(
              Topic.BF16, "stays in f32, as the processor has neither AMX nor AVX-512 bf16");
      return schedule.withSteps(
          schedule.steps().stream()
              .map(step -> multipliesFloats(step) ? step.with(refusal) : step)
              .toList());
    }
    Bf16Lowering pass = new Bf16Lowering(machine.oneDnn());
    schedule.outputs().forEach(output -> pass.keepWide(output.storage()));
    schedule.steps().forEach(pass::survey);
    schedule.steps().forEach(pass::rewrite);
    return schedule.withSteps(pass.steps);
  }

  private static boolean multipliesFloats(Step step) {
    return step.operations() > 0 && step.touched().get(0).type() == ElementType.F32;
  }

  private void survey(Step step) {
    if (!(step instanceof Step.Native call)) {
      step.storages().forEach(this::keepWide);
      return;
    }
    Optional<Offer> offer = inBf16(call);
    offer.ifPresent(found -> offers.put(step, found));
    call.postOpOperands().forEach(operand -> keepWide(operand.storage()));
    call.arguments()
        .forEach(
            (role, operand) -> {
              boolean either =
                  offer.isPresent()
                      && (role == Role.RESULT || FACTORS.contains(role))
                      && operand.layout().offset() == 0
                      && operand.layout().is(operand.layout().format())
                      // A sum post-op reads what another step has left in its result.
                      && owner(operand.storage()).equals(operand.storage());
              if (!either) {
                keepWide(operand.storage());
              }
            });
  }

  private void keepWide(Storage storage) {
    wide.add(owner(storage));
  }

  private static Storage owner(Storage storage) {
    return storage instanceof Temporary temporary ? temporary.owner() : storage;
  }

  /** Returns the step's primitive with factors in bf16, if oneDNN's code for it is no worse. */
  private Optional<Offer> inBf16(Step.Native call) {
    PrimitiveRequest request = call.offer().request();
    boolean multiplies =
        request.computation() instanceof PrimitiveOp.Convolve
            || request.computation() instanceof PrimitiveOp.Gemm;
    if (!multiplies || argument(call, Role.SOURCE).type() != ElementType.F32) {
      return Optional.empty();
    }
    for (Role role : FACTORS) {
      if (request.arguments().get(role) instanceof Descriptor.Exact exact) {
        request = request.with(role, new Descriptor.Bf16(dense(exact.layout())));
      } else if (argument(call, role).storage() instanceof Constant.Reordered packed) {
        request =
            request.with(role, new Descriptor.Any(ElementType.F32, packed.source().shape(), true));
      } else {
        return Optional.empty();
      }
    }
    Offer.Grade needed = oneDnn.bf16() == Bf16.NATIVE ? call.offer().grade() : Offer.Grade.GENERAL;
    return oneDnn.offer(request).filter(offer -> offer.grade().compareTo(needed) <= 0);
  }

  private void rewrite(Step step) {
    Offer toFloats = offers.get(step);
    if (toFloats == null) {
      steps.add(
          multipliesFloats(step)
              ? step.with(
                  PlanRemark.of(
                      Topic.BF16, "stays in f32, as oneDNN has no code as good for it in bf16"))
              : step);
      return;
    }
    Step.Native call = (Step.Native) step;
    Optional<Offer> toBf16 = withNarrowResult(call, toFloats);
    Offer offer = toBf16.orElse(toFloats);
    Map<Role, StepOperand> arguments = new TreeMap<>(call.arguments());
    FACTORS.forEach(role -> arguments.put(role, factor(call, role, offer)));
    if (toBf16.isPresent()) {
      Temporary memory = halfOf(call.result().layout());
      inBf16Memory.put(call.result().storage(), memory);
      arguments.put(Role.RESULT, new StepOperand(memory, call.result().layout()));
    }
    String stored =
        toBf16.isPresent()
            ? "bf16, as only matmuls in bf16 read it"
            : wide.contains(owner(call.result().storage()))
                ? "f32, as it is an output or a reader needs that"
                : "f32, as oneDNN is slower with a result in bf16";
    emit(
        call.provenance()
            .with(
                PlanRemark.of(
                    Topic.BF16, "multiplies in bf16, and stores its result in %s", stored)),
        offer,
        arguments,
        call.postOpOperands());
  }

  private Optional<Offer> withNarrowResult(Step.Native call, Offer toFloats) {
    PrimitiveRequest request = toFloats.request();
    return !wide.contains(owner(call.result().storage()))
            && request.arguments().get(Role.RESULT) instanceof Descriptor.Exact exact
        ? oneDnn
            .offer(request.with(Role.RESULT, new Descriptor.Bf16(exact.layout())))
            .filter(offer -> offer.grade().compareTo(toFloats.grade()) <= 0)
        : Optional.empty();
  }

  /** Returns a factor in bf16. Its layout counts elements, and still calls them floats. */
  private StepOperand factor(Step.Native call, Role role, Offer offer) {
    StepOperand operand = argument(call, role);
    if (!(call.offer().request().arguments().get(role) instanceof Descriptor.Exact exact)) {
      Descriptor.Packed packing = offer.packing().orElseThrow();
      StepOperand weights = ((Constant.Reordered) operand.storage()).source();
      return new StepOperand(
          new Constant.Reordered(weights, packing, packing.bytes()),
          Layout.rowMajor(ElementType.U8, Dims.of(packing.bytes())));
    }
    Temporary stored = inBf16Memory.get(operand.storage());
    return stored != null
        ? new StepOperand(stored, operand.layout())
        : conversions.computeIfAbsent(
            new ConvertedOperand(operand, exact.layout()),
            wanted -> convert(call.provenance(), wanted));
  }

  private StepOperand convert(Provenance reader, ConvertedOperand conversion) {
    Layout dense = dense(conversion.described());
    StepOperand result = new StepOperand(halfOf(dense), dense);
    PrimitiveRequest reorder =
        PrimitiveRequest.reorder(Descriptor.of(conversion.described()), new Descriptor.Bf16(dense));
    emit(
        reader.serving(PlanRemark.of(Topic.BF16, "converts a factor that is stored in f32")),
        oneDnn.offer(reorder).orElseThrow(),
        Map.of(Role.SOURCE, conversion.operand(), Role.RESULT, result),
        List.of());
    return result;
  }

  private void emit(
      Provenance provenance,
      Offer offer,
      Map<Role, StepOperand> arguments,
      List<StepOperand> others) {
    steps.add(
        new Step.Native(
            provenance, offer, arguments, others, new Temporary(offer.scratchpadBytes())));
  }

  private static Layout dense(Layout layout) {
    return layout.format().of(layout.type(), layout.shape());
  }

  private static Temporary halfOf(Layout floats) {
    return new Temporary(floats.bytes() / 2);
  }

  private static StepOperand argument(Step.Native call, Role role) {
    return Objects.requireNonNull(call.arguments().get(role));
  }
}
