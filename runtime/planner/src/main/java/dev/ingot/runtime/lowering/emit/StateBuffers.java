package dev.ingot.runtime.lowering.emit;

import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Conversion;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.StateInput;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.schedule.StateStorage;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.SymInt;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Places a program's state in the buffers that outlive its call. An output that is a state with
 * something appended lies in the same buffer, so the concatenation writes only what is new.
 */
public final class StateBuffers {
  /**
   * A buffer's capacity is the next multiple of this above its length. So its strides follow from
   * the sizes of a call, it never looks dense to a guard, and it moves only once in so many steps,
   * each of which reads all of it anyway.
   */
  private static final long GROWTH_POSITIONS = 256;

  private final Map<Value, StepOperand> places = new HashMap<>();
  private final Program program;

  public StateBuffers(Program program) {
    this.program = program;
    program.states().forEach(this::place);
  }

  /** Returns the positions that a buffer has room for, when it holds {@code length}. */
  public static SymInt capacityFor(SymInt length) {
    return length.floorDiv(SymInt.of(GROWTH_POSITIONS)).plus(SymInt.ONE).times(GROWTH_POSITIONS);
  }

  /** Returns where a state lies, or a value that is the state or extends it. */
  public Optional<StepOperand> placeOf(Value value) {
    return Optional.ofNullable(places.get(value));
  }

  /** Returns the result of a cast that need not run, as its state stays in f32. */
  public Optional<StepOperand> placeOfCast(ProgramNode node) {
    return isCast(node) ? placeOf(node.result()) : Optional.empty();
  }

  private void place(StateInput state) {
    int axis = state.axis();
    Value input = program.inputs().get(state.index());
    Value past = state.widened() ? readers(input, StateBuffers::isCast).get(0) : input;
    Value present = past;
    Value output = input;
    for (Value longer : readers(past, node -> concatenates(node, axis))) {
      List<Value> shown = state.widened() ? readers(longer, StateBuffers::isCast) : List.of(longer);
      Optional<Value> fedBack =
          shown.stream()
              .filter(program.outputs()::contains)
              .filter(value -> value.elementType() == input.elementType())
              .findFirst();
      if (fedBack.isPresent()) {
        present = longer;
        output = fedBack.get();
        break;
      }
    }
    StepOperand buffer = buffer(present, axis, output);
    for (Value value : List.of(input, past, present, output)) {
      places.put(value, axis < 0 ? buffer : buffer.sliced(axis, SymInt.ZERO, value.symSize(axis)));
    }
  }

  private StepOperand buffer(Value present, int axis, Value output) {
    List<Integer> outputs = new ArrayList<>();
    for (int i = 0; i < program.outputs().size(); i++) {
      if (program.outputs().get(i).equals(output)) {
        outputs.add(i);
      }
    }
    SymInt capacity = axis < 0 ? SymInt.ONE : capacityFor(present.symSize(axis));
    Layout whole =
        Layout.rowMajor(
            present.elementType(),
            axis < 0 ? present.shape() : present.shape().with(axis, capacity));
    return new StepOperand(new StateStorage(capacity, whole.symBytes(), outputs), whole);
  }

  /** Returns the results of the kernels without post-ops whose first operand is {@code value}. */
  private List<Value> readers(Value value, Predicate<ProgramNode> wanted) {
    List<Value> results = new ArrayList<>();
    for (ProgramNode node : program.nodes()) {
      if (node.postOps().isEmpty()
          && wanted.test(node)
          && node.operation().operand(0).equals(value)) {
        results.add(node.result());
      }
    }
    return results;
  }

  private static boolean isCast(ProgramNode node) {
    return node.operation().op() instanceof Conversion conversion && conversion == Conversion.CAST;
  }

  private static boolean concatenates(ProgramNode node, int axis) {
    return node.operation().op() instanceof Assembly assembly
        && assembly == Assembly.CONCAT
        && node.operation().get(Attributes.AXIS) == axis;
  }
}
