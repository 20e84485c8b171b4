package dev.ingot.executor.train.update;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.OptimizerOffload;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.tensor.random.RandomTensors;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OffloadedStateTest {
  private static final int SIZE = 23_456;
  private static final Optimizer ADAM = Optimizer.adam(0.01f);

  @TempDir Path folder;

  private static byte[] bytes(OptimizerState state) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    state.write(out);
    return out.toByteArray();
  }

  @ParameterizedTest
  @CsvSource({
    "NVME, 1, 3000, false, false, false",
    "NVME, 1, 3000, true, true, true",
    "NVME, 3, 3000, true, false, true",
    "NVME, 3, 3000, false, true, false",
    "NVME, 2, 10000, true, true, false",
    "NVME, 9, 3000, true, true, true",
    "CPU, 4, 3000, false, false, true"
  })
  void givesTheBitsOfStateOnTheHeap(
      OffloadDevice device, int buffers, int chunk, boolean read, boolean write, boolean fastInit)
      throws IOException {
    OptimizerOffload settings =
        new OptimizerOffload(device, Optional.of(folder), buffers, read, write, fastInit, read);
    OptimizerState plain = new OptimizerState.OnHeap(ADAM, new float[2][SIZE]);
    float[] expected = new float[SIZE];
    float[] actual = new float[SIZE];
    for (int step = 1; step <= 6; step += 3) {
      try (OptimizerState offloaded =
          new OffloadedState(ADAM, SIZE, chunk, settings, notice -> {})) {
        if (step > 1) {
          offloaded.read(new ByteArrayInputStream(bytes(plain)));
        }
        for (int next = step; next < step + 3; next++) {
          float[] gradients = new RandomTensors(next).uniform(-1, 1, SIZE).toFloatArray();
          plain.update(next, expected, gradients);
          offloaded.update(next, actual, gradients);
        }
        assertThat(Arrays.mismatch(actual, expected)).isEqualTo(-1);
        assertThat(Arrays.mismatch(bytes(offloaded), bytes(plain))).isEqualTo(-1);
      }
    }
    assertThat(folder).isEmptyDirectory();
  }
}
