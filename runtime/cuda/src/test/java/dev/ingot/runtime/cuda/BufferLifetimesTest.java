package dev.ingot.runtime.cuda;

import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.gpu.GpuProgram;
import dev.ingot.runtime.gpu.GpuRecorder;
import dev.ingot.runtime.memory.ArenaLayout;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BufferLifetimesTest {
  @Test
  void reusesABufferAfterItsLastReaderAndNoSooner() {
    GpuProgram program =
        GpuRecorder.record(
            k -> {
              k.launch("iota_1", "a").reads("weight").writes("a", F32, 64).over(1, 32, 0);
              k.launch("relu_2", "b").reads("a").writes("b", F32, 64).over(1, 32, 0);
              k.launch("add_3", "c").reads("a", "b").writes("c", F32, 1).over(1, 32, 0);
              k.launch("concat_4", "d").reads("c").writes("d", F32, 128).over(1, 32, 0);
              k.download("y", "d", F32, 128);
            });
    ArenaLayout<String> layout = BufferLifetimes.layOut(program);
    assertThat(Stream.of("a", "b", "c", "d").map(layout::offset))
        .containsExactly(0L, 256L, 512L, 0L);
    assertThat(layout.bytes()).isEqualTo(768);
    assertThat(layout.holds("weight")).isFalse();
  }
}
