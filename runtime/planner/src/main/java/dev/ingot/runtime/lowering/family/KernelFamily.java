package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Backward;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Categorical;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.Ensemble;
import dev.ingot.ir.op.Fourier;
import dev.ingot.ir.op.Gated;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Quantization;
import dev.ingot.ir.op.Recurrence;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Rotary;
import dev.ingot.ir.op.Sampling;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.runtime.program.Operation;
import dev.ingot.tensor.ElementType;
import java.util.List;

/**
 * Which part of the lowering has the kernels for an op. Ops are named one by one, so a new one runs
 * by its own evaluation until it is listed here.
 */
public enum KernelFamily {
  POINTWISE,
  CONVOLUTION,
  MATMUL,
  DOUBLE_MATMUL,
  COMPRESSED,
  POOLING,
  BACKWARD,
  ALONG_AXES,
  CONCATENATION,
  RESIZE,
  ASSEMBLY,
  INDEXING,
  DETECTION,
  RECURRENCE,
  FOURIER,
  TREES,
  COUPLING,
  ROTARY,
  GATED,
  /** The op has no kernel. */
  EVALUATED;

  /** As for its op, unless that has no kernel for the operands' element type. */
  public static KernelFamily of(Operation operation) {
    KernelFamily family = of(operation.op());
    boolean doubles =
        !operation.operands().isEmpty() && operation.operand(0).elementType() == ElementType.F64;
    return doubles ? family.forDoubles(operation.op()) : family;
  }

  private KernelFamily forDoubles(Op op) {
    return switch (this) {
      case POINTWISE, CONCATENATION, ASSEMBLY, INDEXING, TREES -> this;
      case MATMUL -> DOUBLE_MATMUL.taking(op, Matmul.LINEAR, Matmul.MATMUL);
      case ALONG_AXES ->
          op instanceof Normalization
              ? taking(op, Normalization.SOFTMAX, Normalization.LOG_SOFTMAX)
              : this;
      default -> EVALUATED;
    };
  }

  /** Looks at an op's enum before its constants, so that a model initialises only those it uses. */
  public static KernelFamily of(Op op) {
    if (op instanceof UnaryFunction || op instanceof Binary) {
      return POINTWISE;
    } else if (op instanceof Convolution) {
      return CONVOLUTION.taking(
          op, Convolution.CONV, Convolution.CONV_TRANSPOSE, Convolution.CONV_INTEGER);
    } else if (op instanceof Matmul) {
      return MATMUL.taking(
          op, Matmul.LINEAR, Matmul.MATMUL, Matmul.MATMUL_INTEGER, Matmul.ATTENTION);
    } else if (op instanceof Compression) {
      return COMPRESSED;
    } else if (op instanceof Pool) {
      return POOLING.taking(op, Pool.MAX_POOL, Pool.AVG_POOL);
    } else if (op instanceof Reduce) {
      return ALONG_AXES.taking(
          op,
          Reduce.REDUCE_SUM,
          Reduce.REDUCE_MEAN,
          Reduce.REDUCE_MAX,
          Reduce.REDUCE_MIN,
          Reduce.REDUCE_PROD);
    } else if (op instanceof Normalization) {
      return ALONG_AXES.taking(
          op,
          Normalization.SOFTMAX,
          Normalization.LOG_SOFTMAX,
          Normalization.LAYER_NORM,
          Normalization.RMS_NORM);
    } else if (op instanceof Conversion) {
      return POINTWISE.taking(
          op, Conversion.CAST, Conversion.WHERE, Conversion.QUANTIZE, Conversion.DEQUANTIZE);
    } else if (op instanceof Movement) {
      return POINTWISE.taking(op, Movement.IDENTITY);
    } else if (op instanceof Indexing) {
      return INDEXING.taking(
          op, Indexing.GATHER, Indexing.GATHER_ELEMENTS, Indexing.GATHER_ND, Indexing.SCATTER_ND);
    } else if (op instanceof Assembly) {
      return op == Assembly.CONCAT ? CONCATENATION : ASSEMBLY.taking(op, Assembly.PAD);
    } else if (op instanceof Resize) {
      return RESIZE.taking(op, Resize.RESIZE);
    } else if (op instanceof Sequence) {
      return op == Sequence.IOTA
          ? ASSEMBLY
          : ALONG_AXES.taking(op, Sequence.CUM_SUM, Sequence.ARG_SORT);
    }
    return ofSpecial(op);
  }

  /** Goes on with the ops that only some kinds of model have. */
  private static KernelFamily ofSpecial(Op op) {
    if (op instanceof DataDependent) {
      return DETECTION.taking(
          op,
          DataDependent.COUNT_NONZERO,
          DataDependent.NONZERO,
          DataDependent.NON_MAX_SUPPRESSION);
    } else if (op instanceof Sampling) {
      return DETECTION.taking(op, Sampling.GRID_SAMPLE, Sampling.ROI_ALIGN);
    } else if (op instanceof Recurrence) {
      return RECURRENCE;
    } else if (op instanceof Ensemble) {
      return op == Ensemble.TREE_ENSEMBLE ? TREES : COUPLING.taking(op, Ensemble.COUPLE_PAIRS);
    } else if (op instanceof Categorical) {
      return INDEXING.taking(op, Categorical.INDEX_OF);
    } else if (op instanceof Rotary) {
      return ROTARY;
    } else if (op instanceof Gated) {
      return GATED;
    } else if (op instanceof Fourier) {
      return FOURIER;
    } else if (op instanceof Quantization) {
      return ALONG_AXES.taking(op, Quantization.DYNAMIC_LEVELS);
    } else if (op instanceof Backward) {
      return BACKWARD.taking(
          op,
          Backward.CONV_WEIGHTS_GRADIENT,
          Backward.MAX_POOL_GRADIENT,
          Backward.AVG_POOL_GRADIENT);
    }
    return INDEXING.taking(op, Lowered.PICK_CLASS);
  }

  private KernelFamily taking(Op op, Op... members) {
    return List.of(members).contains(op) ? this : EVALUATED;
  }
}
