package dev.ingot.runtime.cpu;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class CpuidTest {
  @Test
  @EnabledOnOs(value = OS.LINUX, architectures = "amd64")
  void findsTheFeaturesThatLinuxLists() {
    assertThat(Cpuid.describe().features())
        .isEqualTo(CpuDescription.ofLinuxOnX86().orElseThrow().features());
  }
}
