package dev.ingot.runtime.lowering.emit;

import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.program.Operation;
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

  public StateBuffers(Program program) {
    for (StateInput state : program.states()) {
      Value past = program.inputs().get(state.index());
      Value present = appendedTo(past, state.axis(), program).orElse(past);
      List<Integer> outputs = new ArrayList<>();
      for (int i = 0; i < program.outputs().size(); i++) {
        if (program.outputs().get(i).equals(present)) {
          outputs.add(i);
        }
      }
      int axis = state.axis();
      SymInt capacity = axis < 0 ? SymInt.ONE : capacityFor(present.symSize(axis));
      Layout whole =
          Layout.rowMajor(
              past.elementType(), axis < 0 ? past.shape() : past.shape().with(axis, capacity));
      StepOperand buffer =
          new StepOperand(new StateStorage(capacity, whole.symBytes(), outputs), whole);
      for (Value value : List.of(past, present)) {
        places.put(
            value, axis < 0 ? buffer : buffer.sliced(axis, SymInt.ZERO, value.symSize(axis)));
      }
    }
  }

  /** Returns the positions that a buffer has room for, when it holds {@code length}. */
  public static SymInt capacityFor(SymInt length) {
    return length.floorDiv(SymInt.of(GROWTH_POSITIONS)).plus(SymInt.ONE).times(GROWTH_POSITIONS);
  }

  /** Returns where a state lies, or the concatenation that appends to one. */
  public Optional<StepOperand> placeOf(Value value) {
    return Optional.ofNullable(places.get(value));
  }

  private static Optional<Value> appendedTo(Value past, int axis, Program program) {
    for (ProgramNode node : program.nodes()) {
      Operation concat = node.operation();
      if (concat.op() instanceof Assembly
          && concat.op() == Assembly.CONCAT
          && concat.operand(0).equals(past)
          && concat.get(Attributes.AXIS) == axis
          && node.postOps().isEmpty()
          && program.outputs().contains(node.result())) {
        return Optional.of(node.result());
      }
    }
    return Optional.empty();
  }
}
