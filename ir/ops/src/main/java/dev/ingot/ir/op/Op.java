package dev.ingot.ir.op;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** An operation with one result. Each is a constant of an enum, listed in {@link Ops}. */
public sealed interface Op
    permits UnaryFunction,
        Binary,
        Bitwise,
        Categorical,
        Ensemble,
        Conversion,
        Quantization,
        Compression,
        Convolution,
        Matmul,
        Pool,
        Resize,
        Reduce,
        Normalization,
        Movement,
        Assembly,
        Indexing,
        Sequence,
        DataDependent,
        Sampling,
        SizeGuard,
        Assertion,
        Rotary,
        Gated,
        Recurrence,
        LinearAttention,
        Trigonometry,
        Fourier,
        SquareMatrix,
        RoiPool,
        Loss,
        Backward,
        Placement,
        Lowered {

  /** Returns the name of the enum constant. */
  String name();

  Signature signature();

  /** Checks the operands and attributes, and returns the result's type. */
  TensorType infer(Inference in);

  /** Computes the result in plain Java, for clarity rather than speed. The call is well-typed. */
  Tensor evaluate(Evaluation in);

  /** States a call without perms in plainer ops, if this op is a fusion of such. */
  default Optional<Formula> definition(OpCall call, List<Formula> operands) {
    return Optional.empty();
  }

  /** States the gradient of one operand, unless the op has none. */
  default Optional<Formula> gradient(Derivation in) {
    return Optional.empty();
  }

  /** Returns the name in the text IR, such as {@code conv_transpose}. */
  default String mnemonic() {
    return name().toLowerCase(Locale.ROOT);
  }

  default boolean has(Trait trait) {
    return signature().traits().contains(trait);
  }
}
