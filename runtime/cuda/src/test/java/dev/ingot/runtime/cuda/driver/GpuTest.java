package dev.ingot.runtime.cuda.driver;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.tensor.IngotException;
import org.junit.jupiter.api.Test;

/** This module's tests meet whatever driver the machine has, which is mostly none. */
class GpuTest {
  @Test
  void saysWhatToDoEachTimeThatThereIsNoDriverOrNoSuchGpu() {
    for (int attempt = 0; attempt < 2; attempt++) {
      assertThatThrownBy(() -> new Gpu(9999))
          .isInstanceOf(IngotException.class)
          .hasMessageMatching(".*or run on the CPU");
    }
  }
}
