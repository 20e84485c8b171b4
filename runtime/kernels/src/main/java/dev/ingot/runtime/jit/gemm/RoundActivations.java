package dev.ingot.runtime.jit.gemm;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Compression;
import dev.ingot.runtime.isa.Place;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.runtime.jit.Code;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.KernelSize;
import dev.ingot.runtime.jit.SizeArguments;
import dev.ingot.runtime.jit.SizedJitKernel;

/**
 * Rounds rows of floats to signed bytes, as {@link Compression#round} defines it. Each block
 * becomes its bytes and two floats: its scale, and the sum of the bytes, which is NaN if the block
 * is not finite. The count is the number of rows, and the addresses are the result's and the
 * source's.
 *
 * @param rowBytes between the rows of the source
 */
public record RoundActivations(int block, int blocks, KernelSize rowBytes) implements JitKernel {
  private static final Register RESULT = Register.R6;
  private static final Register SOURCE = Register.R5;
  private static final int MAGNITUDE_BITS = Integer.MAX_VALUE;

  /** Describes a call for the activations that meet weights of {@code format}. */
  public static SizedJitKernel of(CompressedFormat format, long rowBytes) {
    SizeArguments sizes = new SizeArguments();
    int block = format.roundedBlock();
    return sizes.to(new RoundActivations(block, format.channels() / block, sizes.pass(rowBytes)));
  }

  /** Returns the size of a rounded row. */
  public static long rowBytes(CompressedFormat format) {
    return (long) format.channels() / format.roundedBlock() * blockBytes(format.roundedBlock());
  }

  static int blockBytes(int block) {
    return sumOffset(block) + Float.BYTES;
  }

  static int scaleOffset(int block) {
    return block;
  }

  static int sumOffset(int block) {
    return block + Float.BYTES;
  }

  @Override
  public void emit(Code code) {
    code.load(RESULT, code.address(0));
    code.repeat(
        code.count(),
        () -> {
          code.load(SOURCE, code.address(1));
          code.repeat(blocks, Register.R1, () -> roundBlock(code));
          code.add(code.address(1), rowBytes);
        });
  }

  private void roundBlock(Code code) {
    int lanes = code.isa().lanes();
    Vector value = new Vector(0);
    Vector largest = new Vector(1);
    Vector inverse = new Vector(2);
    Vector sum = new Vector(3);
    code.fill(largest, Compression.LEAST_MAGNITUDE);
    for (long first = 0; first < block; first += lanes) {
      code.load(value, SOURCE.at(first * Float.BYTES));
      code.emit(VectorOp.AND, value, value, code.bits(MAGNITUDE_BITS));
      code.emit(VectorOp.MAX, largest, largest, value);
    }
    fold(code, VectorOp.MAX, largest, value);
    code.emit(VectorOp.DIV, inverse, code.fill(inverse, Byte.MAX_VALUE), largest);
    code.emit(VectorOp.MUL, largest, largest, code.constant(1f / Byte.MAX_VALUE));
    code.store(RESULT.at(scaleOffset(block)), largest, 1);
    code.fill(sum, 0);
    for (long first = 0; first < block; first += lanes) {
      Place source = SOURCE.at(first * Float.BYTES);
      code.emit(VectorOp.MUL, value, inverse, source);
      code.emit(UnaryVectorOp.ROUND, value, value);
      code.emit(VectorOp.ADD, sum, sum, value);
      code.emit(UnaryVectorOp.TO_INTS, value, value);
      code.vector().storeBytes(RESULT.at(first), value, lanes, true);
    }
    fold(code, VectorOp.ADD, sum, value);
    code.store(RESULT.at(sumOffset(block)), sum, 1);
    code.add(SOURCE, (long) block * Float.BYTES);
    code.add(RESULT, blockBytes(block));
  }

  private static void fold(Code code, VectorOp op, Vector total, Vector spare) {
    code.vector().foldLanes(total, spare, () -> code.emit(op, total, total, spare));
  }
}
