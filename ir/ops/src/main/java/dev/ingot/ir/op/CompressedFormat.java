package dev.ingot.ir.op;

import dev.ingot.ir.type.TypeException;

/**
 * How a row of weights is stored in fewer than 32 bits each. A weight is a 16-bit float, or else
 * {@code (level - zero) * scale}, with a scale and maybe a zero point for each block of channels.
 *
 * <p>A row is a vector of 32-bit words that holds all of that, so a compressed matrix is one tensor
 * whose rows are gathered, sliced and joined like any other's. The words come in <em>groups</em> of
 * the fewest blocks whose scales and zero points fill whole words: first those scales, then those
 * zero points, and then the levels of each block. The last group may have fewer blocks.
 *
 * @param channels the weights in a row, which are whole blocks
 * @param block the channels that share a scale, a multiple of {@link #UNIT}
 */
public record CompressedFormat(
    Encoding levels, int channels, int block, Encoding scales, Encoding zeros) {
  /** So many channels fill whole words in any encoding. */
  public static final int UNIT = 8;

  /** Activations are rounded in blocks of a multiple of so many channels. */
  public static final int ROUNDING_UNIT = 16;

  public CompressedFormat {
    expect(levels != Encoding.NONE && levels != Encoding.F32, "levels have 4, 8 or 16 bits");
    expect(block > 0 && block % UNIT == 0, "a block is a multiple of " + UNIT + " channels");
    expect(channels > 0 && channels % block == 0, "the channels are whole blocks");
    if (levels.isInteger()) {
      expect(scales.bits() >= Short.SIZE, "integer levels need scales that are floats");
      expect(zeros != Encoding.U4, "zero points have at least 8 bits");
    } else {
      expect(scales == Encoding.NONE && zeros == Encoding.NONE, "only integer levels are scaled");
    }
  }

  /** Returns the format of plain 16-bit floats. */
  public static CompressedFormat ofHalves(Encoding half, int channels) {
    return new CompressedFormat(half, channels, UNIT, Encoding.NONE, Encoding.NONE);
  }

  /** Reads the attributes of a call of {@link Compression}. */
  public static CompressedFormat of(OpCall call) {
    return new CompressedFormat(
        call.get(Compression.LEVELS),
        call.get(Compression.CHANNELS),
        call.get(Compression.BLOCK),
        call.get(Compression.SCALES),
        call.get(Compression.ZEROS));
  }

  /** Returns a call of {@code op} on weights of this format. */
  public OpCall call(Compression op) {
    return OpCall.of(op)
        .with(Compression.LEVELS, levels)
        .with(Compression.CHANNELS, channels)
        .with(Compression.BLOCK, block)
        .with(Compression.SCALES, scales)
        .with(Compression.ZEROS, zeros);
  }

  /** Returns the format of so many channels from the start of a group on. */
  public CompressedFormat withChannels(int count) {
    return new CompressedFormat(levels, count, block, scales, zeros);
  }

  public int blocks() {
    return channels / block;
  }

  public int blocksInGroup() {
    return Math.max(scales.perWord(), zeros.perWord());
  }

  /** Returns the words of a group that come before its zero points. */
  public int scaleWords() {
    return scales.words(blocksInGroup());
  }

  /** Returns the words of a group that come before its levels. */
  public int headerWords() {
    return scaleWords() + zeros.words(blocksInGroup());
  }

  /** Returns the length of a row. */
  public int words() {
    return levelsStart(blocks() - 1) + levels.words(block);
  }

  /** Returns the word at which the group of block number {@code index} begins. */
  public int groupStart(int index) {
    return index / blocksInGroup() * (headerWords() + blocksInGroup() * levels.words(block));
  }

  /** Returns the word at which the levels of block number {@code index} begin. */
  public int levelsStart(int index) {
    return groupStart(index) + headerWords() + index % blocksInGroup() * levels.words(block);
  }

  /** Returns the activations that share a scale, if they are rounded to 8 bits. */
  public int roundedBlock() {
    return block % (2 * ROUNDING_UNIT) == 0 ? 2 * ROUNDING_UNIT : ROUNDING_UNIT;
  }

  /** Returns the scale of a block of {@code row}. */
  public float scale(int[] row, int index) {
    return scales == Encoding.NONE
        ? 1
        : scales.read(row, groupStart(index), index % blocksInGroup());
  }

  /** Returns the zero point of a block of {@code row}. */
  public float zero(int[] row, int index) {
    return zeros == Encoding.NONE
        ? (float) levels.middle()
        : zeros.read(row, groupStart(index) + scaleWords(), index % blocksInGroup());
  }

  /** Fills {@code weights} with those of {@code row}. */
  public void decompress(int[] row, float[] weights) {
    for (int index = 0; index < blocks(); index++) {
      float scale = scale(row, index);
      float zero = zero(row, index);
      int start = levelsStart(index);
      for (int i = 0; i < block; i++) {
        weights[index * block + i] = (levels.read(row, start, i) - zero) * scale;
      }
    }
  }

  /**
   * Returns a row. Each encoding must hold its numbers, and those that are left out are not read.
   */
  public int[] compress(float[] allLevels, float[] allScales, float[] allZeros) {
    int[] row = new int[words()];
    for (int index = 0; index < blocks(); index++) {
      int inGroup = index % blocksInGroup();
      if (scales != Encoding.NONE) {
        scales.write(row, groupStart(index), inGroup, allScales[index]);
      }
      if (zeros != Encoding.NONE) {
        zeros.write(row, groupStart(index) + scaleWords(), inGroup, allZeros[index]);
      }
      int start = levelsStart(index);
      for (int i = 0; i < block; i++) {
        levels.write(row, start, i, allLevels[index * block + i]);
      }
    }
    return row;
  }

  private static void expect(boolean holds, String rule) {
    if (!holds) {
      throw new TypeException("in compressed weights, " + rule);
    }
  }
}
