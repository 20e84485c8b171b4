package dev.ingot.runtime.jit.attention;

import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.RowLoop;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.StrideSizes;
import dev.ingot.runtime.jit.Strides;
import java.util.List;

/**
 * Applies a rotary embedding to rows of {@code width} floats, of which the first {@code rotated}
 * have an angle. The count is the number of lines, and the addresses are the result's, the
 * cosines', the sines' and the source's.
 *
 * @param strides for each of the addresses
 */
public record RotaryRows(
    RowLoop rows, int width, int rotated, boolean interleaved, List<StrideSizes> strides)
    implements JitKernel {

  /** The code of a row is unrolled. */
  public static final int MAX_WIDTH = 1024;

  private static final Register RESULT = Register.R5;
  private static final Register COS = Register.R6;
  private static final Register SIN = Register.R7;
  private static final Register SOURCE = Register.R8;
  private static final List<Register> POINTERS = List.of(RESULT, COS, SIN, SOURCE);

  private static final Vector FIRST = new Vector(0);
  private static final Vector SECOND = new Vector(1);
  private static final Vector SUM = new Vector(2);

  public static SizedJitKernel of(
      long rows, int width, int rotated, boolean interleaved, List<Strides> strides) {
    SizeArguments sizes = new SizeArguments();
    List<StrideSizes> passed = strides.stream().map(sizes::pass).toList();
    return sizes.to(
        new RotaryRows(RowLoop.of(sizes, rows, 1), width, rotated, interleaved, passed));
  }

  @Override
  public void emit(Code code) {
    for (int i = 0; i < POINTERS.size(); i++) {
      code.load(POINTERS.get(i), code.address(i));
    }
    rows.sweep(code, one -> row(code), this::advance);
  }

  private void row(Code code) {
    int lanes = code.isa().lanes();
    int end = interleaved ? rotated : rotated / 2;
    for (int column = 0; column < end; column += lanes) {
      if (interleaved) {
        rotateNeighbours(code, column, Math.min(lanes, end - column));
      } else {
        rotateHalves(code, column, Math.min(lanes, end - column));
      }
    }
    for (int column = rotated; column < width; column += lanes) {
      code.load(SUM, at(SOURCE, column));
      code.store(at(RESULT, column), SUM, Math.min(lanes, width - column));
    }
  }

  private void rotateHalves(Code code, int column, int lanes) {
    int partner = column + rotated / 2;
    code.load(FIRST, at(SOURCE, column));
    code.load(SECOND, at(SOURCE, partner));
    combine(code, column, lanes, FIRST, VectorOp.SUB_PRODUCT, SECOND);
    combine(code, partner, lanes, SECOND, VectorOp.ADD_PRODUCT, FIRST);
  }

  private void rotateNeighbours(Code code, int column, int lanes) {
    code.load(FIRST, at(SOURCE, column));
    code.vector().swapLanes(SECOND, FIRST, 1);
    code.emit(VectorOp.MUL, SECOND, SECOND, code.constant(lane -> lane % 2 == 0 ? -1 : 1));
    combine(code, column, lanes, FIRST, VectorOp.ADD_PRODUCT, SECOND);
  }

  private static void combine(
      Code code, int column, int lanes, Vector own, VectorOp how, Vector partner) {
    code.emit(VectorOp.MUL, SUM, own, at(COS, column));
    code.emit(how, SUM, partner, at(SIN, column));
    code.store(at(RESULT, column), SUM, lanes);
  }

  private static Memory at(Register pointer, int column) {
    return pointer.at((long) column * Float.BYTES);
  }

  private void advance(Code code, KernelSize lines, KernelSize rowCount, KernelSize columnCount) {
    for (int i = 0; i < POINTERS.size(); i++) {
      strides.get(i).advance(code, POINTERS.get(i), lines, rowCount, columnCount);
    }
  }
}
