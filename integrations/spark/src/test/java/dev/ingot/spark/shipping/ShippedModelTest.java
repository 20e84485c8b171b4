package dev.ingot.spark.shipping;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.spark.resource.ResourceInformation;
import org.junit.jupiter.api.Test;

class ShippedModelTest {
  @Test
  void aTaskTakesTheGpuThatSparkGaveIt() {
    assertThat(ShippedModel.gpuAmong(gpus("3", "1"), 0)).isEqualTo(3);
    assertThat(ShippedModel.gpuAmong(gpus("GPU-5f2a"), null)).isNull();
    assertThat(ShippedModel.gpuAmong(Map.of(), 2)).isEqualTo(2);
  }

  private static Map<String, ResourceInformation> gpus(String... addresses) {
    return Map.of("gpu", new ResourceInformation("gpu", addresses));
  }
}
