package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Ops on weights that stay 4, 8 or 16 bits wide. Their attributes state a {@link CompressedFormat},
 * and each row of the weights is that format's {@code i32} words.
 */
public enum Compression implements Op {
  /** {@code decompress(w)} turns each row of words, along the last axis, into its weights. */
  DECOMPRESS {
    @Override
    public TensorType infer(Inference in) {
      in.expectRank(0, 1, Tensor.MAX_RANK);
      Dim channels = expectWords(in, 0);
      return in.type(0).withElement(ElementType.F32).withSize(-1, channels);
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return decompress(CompressedFormat.of(in.call()), in.operand(0)).reshape(in.shape());
    }
  },

  /**
   * {@code compressed_linear(x, w, b?)} is {@code linear(x, decompress(w), b?)}. With {@link
   * #ROUND}, it first {@linkplain #round rounds} {@code x}, and so may multiply integers.
   */
  COMPRESSED_LINEAR {
    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectElement(0, ElementTypes.FLOAT);
      in.expectRank(0, 1, Tensor.MAX_RANK);
      in.expectRank(1, 2, 2);
      Dim channels = expectWords(in, 1);
      in.expectEqual(
          x.size(-1), channels, () -> channels + " input features, but " + in.operand(0));
      if (in.count() == 3) {
        in.expectElement(2, ElementTypes.FLOAT);
        in.expectVector(2, in.type(1).size(0), "bias");
      }
      in.expect(
          !in.get(ROUND)
              || (in.get(LEVELS).isInteger()
                  && in.get(BLOCK) % CompressedFormat.ROUNDING_UNIT == 0),
          () -> "integer levels in blocks of a multiple of 16, as it rounds its input");
      return x.withSize(-1, in.type(1).size(0));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      CompressedFormat format = CompressedFormat.of(in.call());
      float[] x = in.operand(0).toFloatArray();
      if (in.get(ROUND)) {
        round(x, format.roundedBlock());
      }
      List<Tensor> operands = new ArrayList<>();
      operands.add(Tensor.of(x, in.operand(0).shape()));
      operands.add(decompress(format, in.operand(1)));
      if (in.count() == 3) {
        operands.add(in.operand(2));
      }
      return OpCall.of(Matmul.LINEAR).evaluate(operands);
    }

    /** The gradient passes straight through the rounding of {@code x}. */
    @Override
    public Optional<Formula> gradient(Derivation in) {
      Formula weights = in.operand(1).then(in.sibling(DECOMPRESS));
      return Optional.of(
          in.target() == 0
              ? in.gradient().then(Matmul.LINEAR, weights.matrixTransposed())
              : in.gradient());
    }
  };

  public static final Attribute<Encoding> LEVELS =
      Attribute.required("levels", Codec.choice(Encoding.class));

  public static final Attribute<Integer> CHANNELS = Attribute.required("channels", Codec.INTEGER);

  public static final Attribute<Integer> BLOCK =
      Attribute.optional("block", Codec.INTEGER, CompressedFormat.UNIT);

  public static final Attribute<Encoding> SCALES =
      Attribute.optional("scales", Codec.choice(Encoding.class), Encoding.NONE);

  public static final Attribute<Encoding> ZEROS =
      Attribute.optional("zeros", Codec.choice(Encoding.class), Encoding.NONE);

  /** Whether the activations are rounded to 8 bits. */
  public static final Attribute<Boolean> ROUND = Attribute.optional("round", Codec.FLAG, false);

  /** A block of smaller activations is scaled as if it had this one, so that none divides by 0. */
  public static final float LEAST_MAGNITUDE = 1e-30f;

  @Override
  public Signature signature() {
    return this == DECOMPRESS
        ? Signature.of(1, LEVELS, CHANNELS, BLOCK, SCALES, ZEROS)
        : Signature.of(2, LEVELS, CHANNELS, BLOCK, SCALES, ZEROS, ROUND)
            .upTo(3)
            .reading(List.of(Attributes.X_PERM))
            .with(Trait.KERNEL, Trait.STRIDED);
  }

  /**
   * Rounds each block of {@code values} to multiples of a 127th of its largest magnitude. Each step
   * rounds to a float, since a level's ties depend on that. An infinity becomes NaN.
   */
  public static void round(float[] values, int block) {
    for (int start = 0; start < values.length; start += block) {
      float largest = LEAST_MAGNITUDE;
      for (int i = start; i < start + block; i++) {
        largest = Math.max(largest, Math.abs(values[i]));
      }
      float inverse = Byte.MAX_VALUE / largest;
      float scale = largest * (1f / Byte.MAX_VALUE);
      for (int i = start; i < start + block; i++) {
        values[i] = (float) Math.rint(values[i] * inverse) * scale;
      }
    }
  }

  /** Checks an operand of compressed rows, and returns the channels of one. */
  private static Dim expectWords(Inference in, int index) {
    CompressedFormat format = CompressedFormat.of(in.call());
    in.expectEqual(
        in.expectElement(index, List.of(ElementType.I32)).size(-1),
        Dim.of(format.words()),
        () -> "rows of " + format.words() + " words, but " + in.operand(index));
    return Dim.of(format.channels());
  }

  private static Tensor decompress(CompressedFormat format, Tensor words) {
    int[] row = new int[format.words()];
    float[] weights = new float[format.channels()];
    int rows = words.elementCount() / row.length;
    Tensor result = Tensor.zeros(ElementType.F32, rows, weights.length);
    for (int i = 0; i < rows; i++) {
      words.copyTo(i * row.length, Tensor.of(row, row.length), 0, row.length);
      format.decompress(row, weights);
      Tensor.of(weights, weights.length).copyTo(0, result, i * weights.length, weights.length);
    }
    return result;
  }
}
