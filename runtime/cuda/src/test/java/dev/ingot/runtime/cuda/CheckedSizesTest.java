package dev.ingot.runtime.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.gpu.CallTypes;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeTrace;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Map;
import org.junit.jupiter.api.Test;

class CheckedSizesTest {
  private final CheckedSizes checks = new CheckedSizes(this::record);
  private long length;
  private int recordings;

  @Test
  void recordsOnceForARangeOfSizesAndStillRefusesTheOthers() {
    for (long size : new long[] {5, 6, 100, 7}) {
      assertThat(check(size).outputs().get(0).shape().toArray()).containsExactly(size);
    }
    assertThat(recordings).isOne();
    assertThatThrownBy(() -> check(101)).hasMessageContaining("too long");
    assertThat(check(1).inputs().get(0).shape().toArray()).containsExactly(1);
    assertThat(check(0).inputs().get(0).shape().toArray()).containsExactly(0);
  }

  private CallTypes check(long size) {
    length = size;
    return checks.check(new Tensor[] {Tensor.zeros(ElementType.F32, size)});
  }

  private Program record() {
    recordings++;
    SymInt size = new SizeTrace().symbol(0, 0, length);
    return Recorder.record(
        Map.of("x", new ValueType(ElementType.F32, Dims.symbolic(size))),
        k -> {
          k.requireAtLeast(100, size, "too long");
          k.output(k.input(0));
        });
  }
}
