package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.BOOL;
import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Recurrence;
import dev.ingot.ir.op.Recurrence.Activation;
import dev.ingot.ir.op.Recurrence.Direction;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The kernels of recurrent layers, against the ops' evaluation. */
class RecurrenceTest {
  private static void randomLayer(Script s) {
    Recurrence op = s.oneOf(Recurrence.values());
    OpCall call = OpCall.of(op).with(Recurrence.DIRECTION, s.oneOf(Direction.values()));
    if (s.chance(0.4)) {
      int count = op.usualActivations().size();
      call =
          call.with(Recurrence.CLIP, 1.5f)
              .with(
                  Recurrence.ACTIVATIONS,
                  Stream.generate(() -> s.oneOf(Activation.values())).limit(count).toList())
              .with(Recurrence.ALPHAS, Collections.nCopies(count, 0.3f))
              .with(Recurrence.BETAS, Collections.nCopies(count, 0.6f));
    }
    layer(s, call, s.between(0, 4), s.oneOf(1, 2, 7, 17, 31), s.oneOf(1, 3, 8, 16, 21, 35));
  }

  private static void layer(Script s, OpCall start, long steps, long batch, long hidden) {
    Recurrence op = (Recurrence) start.op();
    long directions = start.get(Recurrence.DIRECTION).count();
    long gates = op.gates() * hidden;
    List<Value> operands = new ArrayList<>();
    operands.add(s.floats(Dims.of(steps, batch, directions, gates)));
    operands.add(
        s.chance(0.7)
            ? s.weight(F32, directions, gates, hidden)
            : s.floats(Dims.of(directions, gates, hidden)));
    for (int state = 0; state < op.states(); state++) {
      operands.add(s.floats(Dims.of(directions, batch, hidden)));
    }
    OpCall call = start;
    if (op == Recurrence.GRU) {
      call = call.with(Recurrence.RESET_AFTER, s.chance(0.5));
      operands.add(s.floats(Dims.of(directions, hidden)));
    }
    if (s.chance(0.6)) {
      operands.add(s.any(BOOL, s.oneOf(Dims.of(steps, batch), Dims.of(steps, 1), Dims.of(batch))));
      if (op == Recurrence.LSTM && s.chance(0.5)) {
        call = call.with(Recurrence.COUPLED, s.chance(0.3));
        operands.add(s.floats(Dims.of(directions, 3 * hidden)));
      }
    }
    s.k.output(s.k.call(call, operands.toArray(Value[]::new)).as("y"));
  }

  @Test
  void agreesWithTheOracleOnEachPath() {
    Script.checkMany(24, RecurrenceTest::randomLayer);
  }

  @Test
  void agreesWithTheOracleOnEachInstructionSet() {
    for (long seed : Script.seeds(24)) {
      Script.check(100 + seed, Machine.each(), RecurrenceTest::randomLayer);
    }
  }

  @ParameterizedTest
  @EnumSource
  void sharesTheUnitsOfOneRowAmongThreads(Recurrence op) {
    for (long seed : Script.seeds(3)) {
      List<Machine> machines = Machine.each(3, 1 << 12, Method.GENERATED);
      for (Run run : Script.check(seed, machines, s -> layer(s, OpCall.of(op), 3, 1, 150))) {
        assertThat(run.step("y", op.mnemonic()).reasons().toString()).contains("share the units");
      }
    }
  }
}
