package dev.ingot.runtime.jit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.isa.Place.Vector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A kernel that outgrows one instruction set fails on any machine that assembles it for that. */
class CodeTest {
  @Test
  void refusesSpillsThatOnlyNarrowVectorsHaveRoomFor() {
    JitKernel spilling = code -> code.store(code.spill(200), new Vector(0));
    assertThat(spilling.assemble(Isa.NEON)).isNotEmpty();
    assertThatIllegalArgumentException()
        .isThrownBy(() -> spilling.assemble(Isa.AVX512))
        .withMessageContaining("no room");
  }

  @ParameterizedTest
  @EnumSource
  void refusesATileWithMoreSumsThanRegisters(Isa isa) {
    JitKernel large =
        code -> TileRegister.block(isa, 1, 33, 1).forEach(cell -> code.fill(cell.register(), 0));
    assertThatIllegalArgumentException().isThrownBy(() -> large.assemble(isa));
  }
}
