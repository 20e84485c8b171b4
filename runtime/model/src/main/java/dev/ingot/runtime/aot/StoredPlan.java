package dev.ingot.runtime.aot;

import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Provenance;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.weights.Resources;
import dev.ingot.tensor.OpaqueTensors;
import dev.ingot.tensor.Tensor;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The plan that the planner makes for one processor and one set of input shapes, with all its work
 * done that needs no addresses. Its steps have no remarks.
 *
 * @param packings the work that packs each of its weights
 */
public record StoredPlan(Processor processor, Schedule schedule, List<JitWork> packings)
    implements Supplier<SymbolicSchedule> {
  /**
   * A digest of the runtime's sources, which Ingot's build writes. Another runtime may plan better,
   * or call kernels in another way, so it finds no plan under its own name and makes one.
   */
  static final Optional<String> BUILD = readBuild();

  /**
   * Reads the plan that a model's class has for {@code processor}, if it has one. Where spare
   * adders change nothing, that is the plan for the same processor without them.
   *
   * @throws dev.ingot.tensor.IngotException if that is missing, or is not the class's own
   */
  public static Optional<StoredPlan> find(Class<?> model, Processor processor) {
    return statedName(model, processor)
        .or(() -> statedName(model, processor.withoutSpareAdders()))
        .map(name -> fromBytes(Resources.read(model, name, InputStream::readAllBytes)));
  }

  private static Optional<String> statedName(Class<?> model, Processor processor) {
    return resourceName(model, processor).filter(name -> Resources.isStated(model, name));
  }

  /** Tells whether {@link #find} could have given it for {@code actual}. */
  public boolean suits(Processor actual) {
    return processor.equals(actual) || processor.equals(actual.withoutSpareAdders());
  }

  /** Stands in for the planner. */
  @Override
  public SymbolicSchedule get() {
    return SymbolicSchedule.of(schedule);
  }

  /** Tells whether it is the plan for inputs of these shapes. This allocates nothing. */
  public boolean serves(Tensor[] inputs) {
    for (int i = 0; i < inputs.length; i++) {
      if (OpaqueTensors.isOpaque(inputs[i])) {
        return false;
      }
      Dims shape = schedule.inputs().get(i).shape();
      for (int axis = 0; axis < shape.rank(); axis++) {
        if (shape.get(axis) != inputs[i].size(axis)) {
          return false;
        }
      }
    }
    return true;
  }

  /** Returns a name such as {@code Net.avx2-512k-4t-1a2b3c4d5e6f7a8b.plan}. */
  static Optional<String> resourceName(Class<?> model, Processor processor) {
    String machine =
        processor.isa().name().toLowerCase(Locale.ROOT)
            + (processor.hasSpareAdders() ? "-paired" : "")
            + ("-" + (processor.cacheBytes() >> 10) + "k")
            + ("-" + processor.threads() + "t");
    return BUILD.map(build -> model.getSimpleName() + "." + machine + "-" + build + ".plan");
  }

  /** Tiles the steps of {@code schedule}, which has only JIT kernels and loops in Java. */
  static StoredPlan of(
      Processor processor, Schedule schedule, Function<JitKernel, MachineCode> assembler) {
    List<Step> steps = new ArrayList<>();
    for (Step step : schedule.steps()) {
      Provenance label = Provenance.of(step.provenance().name(), step.node());
      steps.add(
          step instanceof Step.Jit generated
              ? new Step.Jit(label, step.kind(), StoredWork.of(generated.work(), assembler))
              : step.with(label));
    }
    List<JitWork> packings =
        schedule.steps().stream()
            .flatMap(step -> step.storages().stream())
            .filter(Constant.Packed.class::isInstance)
            .map(Constant.Packed.class::cast)
            .distinct()
            .<JitWork>map(packed -> StoredWork.of(packed.work(), assembler))
            .toList();
    return new StoredPlan(
        processor, new Schedule(schedule.inputs(), steps, schedule.outputs()), packings);
  }

  static StoredPlan fromBytes(byte[] compressed) {
    try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(compressed))) {
      return ValueReader.fromBytes(in.readAllBytes(), StoredPlan.class);
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  byte[] toBytes() {
    ByteArrayOutputStream compressed = new ByteArrayOutputStream();
    try (OutputStream out = new DeflaterOutputStream(compressed)) {
      out.write(ValueWriter.toBytes(this));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
    return compressed.toByteArray();
  }

  private static Optional<String> readBuild() {
    try (InputStream in = StoredPlan.class.getResourceAsStream("build.digest")) {
      return in == null
          ? Optional.empty()
          : Optional.of(new String(in.readAllBytes(), StandardCharsets.US_ASCII));
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
