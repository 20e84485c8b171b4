package dev.ingot.ir.compressed;

import dev.ingot.ir.blocks.Blocks;
import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.function.Supplier;

/**
 * Computes the words of a compressed matrix whenever they are read, so that compiling holds no copy
 * of the weights.
 *
 * @param offset is added to each level and each zero point, which makes them unsigned
 * @param sourceBlock the channels that share one of the given scales, a multiple of the format's
 */
record RowCompressor(
    CompressedFormat format,
    ConstantRows levels,
    ConstantRows scales,
    ConstantRows zeros,
    int offset,
    int sourceBlock)
    implements Supplier<Blocks> {

  TensorType type() {
    return TensorType.of(ElementType.I32, levels.rows(), format.words());
  }

  @Override
  public Blocks get() {
    int words = format.words();
    return Blocks.ofRanges(
        type(),
        (start, count) -> {
          int first = (int) (start / words);
          int end = (int) ((start + count + words - 1) / words);
          return compress(first, end - first).range((int) (start % words), count);
        });
  }

  private Tensor compress(int first, int count) {
    ConstantRows.Chunk someLevels = levels.read(first, count);
    ConstantRows.Chunk someScales = scales.read(first, count);
    ConstantRows.Chunk someZeros = zeros.read(first, count);
    float[] rowLevels = new float[Math.max(levels.length(), format.channels())];
    float[] given = new float[Math.max(scales.length(), zeros.length())];
    float[] rowScales = new float[format.blocks()];
    float[] rowZeros = new float[format.blocks()];
    int[] words = new int[count * format.words()];
    for (int row = 0; row < count; row++) {
      someLevels.get(row, rowLevels);
      Arrays.fill(rowLevels, levels.length(), rowLevels.length, 0);
      someScales.get(row, given);
      spread(given, scales.length(), rowScales);
      someZeros.get(row, given);
      spread(given, zeros.length(), rowZeros);
      shift(rowLevels);
      shift(rowZeros);
      int[] compressed = format.compress(rowLevels, rowScales, rowZeros);
      System.arraycopy(compressed, 0, words, row * compressed.length, compressed.length);
    }
    return Tensor.of(words, words.length);
  }

  /** Gives each block of the format its number among those of the source, or the only one. */
  private void spread(float[] given, int count, float[] forBlocks) {
    for (int i = 0; i < forBlocks.length; i++) {
      forBlocks[i] = given[count == 1 ? 0 : i * format.block() / sourceBlock];
    }
  }

  private void shift(float[] numbers) {
    for (int i = 0; offset != 0 && i < numbers.length; i++) {
      numbers[i] += (float) offset;
    }
  }
}
