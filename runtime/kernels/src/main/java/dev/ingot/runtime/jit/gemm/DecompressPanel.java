package dev.ingot.runtime.jit.gemm;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.JitKernel;

/**
 * Turns a panel of compressed weights into one of floats, as {@link GemmKernel} reads it. The count
 * is 1, and the addresses are the result's and the panel's.
 */
public record DecompressPanel(CompressedFormat format, int columns) implements JitKernel {
  private static final Register RESULT = Register.R5;

  @Override
  public void emit(Code code) {
    long vectorBytes = code.isa().vectorBytes();
    long vectors = code.isa().vectors(columns);
    code.load(RESULT, code.address(0));
    code.load(PanelDecoder.WORDS, code.address(1));
    new PanelDecoder(code, format, columns, 1, 0)
        .decompress(
            (weights, channel) -> {
              for (int v = 0; v < vectors; v++) {
                code.store(RESULT.at((channel * vectors + v) * vectorBytes), weights.get(v));
              }
            },
            () -> code.add(RESULT, CompressedFormat.UNIT * vectors * vectorBytes));
  }
}
