package dev.ingot.compiler.numerics;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MeanTest {
  @ParameterizedTest
  @EnumSource
  void meanOfOnesIsExactlyOne(CpuPath path) {
    path.use(MeanCases.graph(), model -> MeanCases.check(model::run));
  }
}
