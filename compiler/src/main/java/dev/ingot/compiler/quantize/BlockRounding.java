package dev.ingot.compiler.quantize;

import dev.ingot.ir.blocks.Blocks;
import dev.ingot.ir.compressed.CompressedMatrix;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Encoding;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Numbers;
import dev.ingot.tensor.Tensor;

/**
 * Rounds matrices to the nearest integers, with a {@code bf16} scale for each block. A block's
 * largest weight becomes the most negative integer, whatever its sign, so that none is wasted.
 */
final class BlockRounding {
  private final Encoding encoding;
  private final int block;

  BlockRounding(int bits, int block) {
    this.encoding = bits == Byte.SIZE ? Encoding.U8 : Encoding.U4;
    this.block = block;
  }

  /** Reads a few rows at a time, so only the result has to fit in memory. */
  CompressedMatrix round(Node matrix) {
    int rows = (int) matrix.type().size(0).value();
    int channels = (int) matrix.type().size(1).value();
    int padded = -Math.floorDiv(-channels, block) * block;
    CompressedFormat format =
        new CompressedFormat(encoding, padded, block, Encoding.BF16, Encoding.NONE);
    int[] words = new int[Math.multiplyExact(rows, format.words())];
    float[] weights = new float[padded];
    Blocks source = matrix.blocks();
    int atOnce = Math.max(1, source.blockLength() / channels);
    for (int first = 0; first < rows; first += atOnce) {
      int count = Math.min(atOnce, rows - first);
      Tensor some = source.range((long) first * channels, count * channels);
      for (int row = 0; row < count; row++) {
        some.copyTo(row * channels, Tensor.of(weights, padded), 0, channels);
        int[] rounded = roundRow(matrix, format, weights);
        System.arraycopy(rounded, 0, words, (first + row) * rounded.length, rounded.length);
      }
    }
    return new CompressedMatrix(
        Node.constant(Tensor.of(words, rows, format.words())), format, channels);
  }

  private int[] roundRow(Node matrix, CompressedFormat format, float[] weights) {
    float middle = (float) encoding.middle();
    float[] quantized = new float[weights.length];
    float[] scales = new float[format.blocks()];
    for (int index = 0; index < scales.length; index++) {
      float scale =
          Numbers.roundToHalf(ElementType.BF16, largest(matrix, weights, index * block) / -middle);
      scales[index] = scale;
      for (int i = index * block; i < (index + 1) * block; i++) {
        float nearest = scale == 0 ? 0 : (float) Math.rint(weights[i] / scale);
        float clamped = Math.max(-middle, Math.min(middle - 1, nearest));
        quantized[i] = clamped + middle;
      }
    }
    return format.compress(quantized, scales, new float[0]);
  }

  /** Returns the weight of the largest magnitude in a block, with its sign. */
  private float largest(Node matrix, float[] weights, int start) {
    float largest = 0;
    for (int i = start; i < start + block; i++) {
      if (!Float.isFinite(weights[i])) {
        throw new IngotException(matrix.place() + ": a weight is " + weights[i]);
      }
      largest = Math.abs(weights[i]) > Math.abs(largest) ? weights[i] : largest;
    }
    return largest;
  }
}
