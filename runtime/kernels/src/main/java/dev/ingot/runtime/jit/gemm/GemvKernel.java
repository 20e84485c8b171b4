package dev.ingot.runtime.jit.gemm;

import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.EpilogueCode;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.jit.TileRegister;
import java.util.ArrayList;
import java.util.List;

/**
 * The microkernel of a GEMV: one row of floats by several panels at once, each of which is a line
 * of the epilogue. A core reads more bytes a second from several streams of memory than from one.
 * The count is 1, and its own addresses are the row's and each panel's.
 *
 * @param turns of the unrolled loop, after which {@code rest} channels are left
 */
public record GemvKernel(int panels, int columns, KernelSize turns, int rest, EpilogueCode epilogue)
    implements JitKernel {
  public static final int MAX_PANELS = 4;

  private static final int PREFETCH_BYTES = 512;
  private static final Register SOURCE = Register.R5;
  private static final List<Register> WEIGHTS =
      List.of(Register.R2, Register.R3, Register.R6, Register.R7);

  /** Describes a call for a row of {@code depth} adjacent channels. */
  public static SizedJitKernel of(int panels, int columns, long depth, Epilogue epilogue) {
    SizeArguments sizes = new SizeArguments();
    return sizes.to(
        new GemvKernel(
            panels,
            columns,
            sizes.pass(depth / GemmKernel.UNROLL),
            (int) (depth % GemmKernel.UNROLL),
            EpilogueCode.of(sizes, epilogue)));
  }

  @Override
  public void emit(Code code) {
    List<TileRegister> cells = TileRegister.block(code.isa(), panels, 1, columns);
    code.load(SOURCE, epilogue.addressAfter(code, 0));
    for (int panel = 0; panel < panels; panel++) {
      code.load(WEIGHTS.get(panel), epilogue.addressAfter(code, 1 + panel));
    }
    epilogue.beginSums(code, cells);
    code.repeat(turns, Register.R1, () -> sumChannels(code, cells, GemmKernel.UNROLL));
    sumChannels(code, cells, rest);
    epilogue.finishSums(code, cells);
  }

  private void sumChannels(Code code, List<TileRegister> cells, int channels) {
    long rowBytes = code.isa().vectors(columns) * code.isa().vectorBytes();
    List<Vector> sums = cells.stream().map(TileRegister::register).toList();
    for (int channel = 0; channel < channels; channel++) {
      List<Place> weights = new ArrayList<>();
      for (TileRegister cell : cells) {
        long offset = channel * rowBytes + cell.column() * Float.BYTES;
        weights.add(WEIGHTS.get(cell.line()).at(offset));
        if (offset % TaskDispatcher.LINE_BYTES == 0) {
          code.scalar().prefetchToL1(WEIGHTS.get(cell.line()).at(offset + PREFETCH_BYTES));
        }
      }
      code.vector().addProducts(sums, SOURCE.at((long) channel * Float.BYTES), weights);
    }
    code.add(SOURCE, (long) channels * Float.BYTES);
    WEIGHTS.subList(0, panels).forEach(pointer -> code.add(pointer, channels * rowBytes));
  }
}
