package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.isa.DotProduct;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.pointwise.PointwiseLoop;
import dev.ingot.runtime.loops.quantized.ColumnSums;
import dev.ingot.runtime.loops.quantized.WeightQuads;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.IntegerEpilogue;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOps;
import dev.ingot.runtime.lowering.family.IntegerMatmuls;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.gemm.ByteFactors;
import dev.ingot.runtime.tiling.gemm.GemmConvolution;
import dev.ingot.runtime.tiling.gemm.Panels;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;

/**
 * Lowers int8 matmuls and convolutions with constant weights to JIT kernels. Their operands are the
 * activations, the weights and the zero points of both. All sums are exact.
 */
final class JitIntegerMatmuls {
  /** Leaves a kernel enough arguments for the start of each line, once for each term. */
  private static final int MAX_LINES = 28;

  private final Processor processor;
  private final StepEmitter emitter;
  private final Journal journal;
  private final PostOpLowering postOpLowering;
  private final JitMatmuls matmuls;
  private final JitConvolutions convolutions;

  JitIntegerMatmuls(
      Processor processor,
      StepEmitter emitter,
      PostOpLowering postOpLowering,
      JitMatmuls matmuls,
      JitConvolutions convolutions) {
    this.processor = processor;
    this.emitter = emitter;
    this.journal = emitter.journal();
    this.postOpLowering = postOpLowering;
    this.matmuls = matmuls;
    this.convolutions = convolutions;
  }

  /** Tells whether JIT kernels take the operation, and notes the reason if not. */
  boolean takes(
      Operation operation, List<StepOperand> all, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand w = all.get(1);
    StepOperand zeroPoints = all.get(3);
    boolean matmul = operation.op() == Matmul.MATMUL_INTEGER;
    if (!journal.require(
            emitter.dotProduct().isPresent(), "there are none for 8-bit products on this processor")
        || !journal.require(!emitter.oneDnn().hasAmx(), "oneDNN multiplies bytes in AMX's tiles")
        || !journal.require(IntegerMatmuls.becomesFloats(postOps), "its sums stay integers")
        || !journal.require(all.get(2).symCount().is(1), "its rows have zero points of their own")
        || !journal.require(
            zeroPoints.storage() instanceof Constant,
            "the zero points of its weights are not constant")) {
      return false;
    }
    if (matmul) {
      return matmuls.multiplies(all.get(0), w);
    }
    return convolutions.convolvesDirectly(operation, all.get(0), w)
        && journal.require(
            operation.groups() > 1
                || terms(w, zeroPoints) * w.shape().from(2).raisedTo(2).get(0) <= MAX_LINES,
            "its window is too high for weights that must be split");
  }

  StepOperand lower(
      Operation operation, List<StepOperand> all, List<BoundPostOp<StepOperand>> given) {
    Dims shape = operation.shape();
    boolean matmul = operation.op() == Matmul.MATMUL_INTEGER;
    List<BoundPostOp<StepOperand>> postOps =
        IntegerEpilogue.onFloats(
            emitter,
            postOpLowering,
            shape,
            matmul ? shape.rank() - 1 : 1,
            IntegerMatmuls.castingEarly(postOpLowering, given));
    StepOperand w = all.get(1);
    if (!matmul && operation.groups() > 1) {
      return depthwise(operation, all, postOps);
    }
    StepOperand x = IntegerMatmuls.unsigned(postOpLowering, all.get(0));
    GemmFactory gemms = new ByteGemms(all.get(2), all.get(3), terms(w, all.get(3)));
    if (!matmul) {
      return convolutions.convolveDirectly(operation, x, w, postOps, gemms);
    }
    StepOperand matrix = emitter.layouts().reshaped(w, w.shape().from(w.rank() - 2));
    return matmuls.multiply(x, matrix.transposed(Permutation.of(1, 0)), shape, postOps, gemms);
  }

  /** A depthwise sum has at most 256 products of two differences of bytes, which a float holds. */
  private StepOperand depthwise(
      Operation conv, List<StepOperand> all, List<BoundPostOp<StepOperand>> postOps) {
    journal.remark(Topic.ALGORITHM, "sums in floats, which hold a depthwise sum exactly");
    StepOperand x = all.get(0);
    StepOperand w = all.get(1);
    BoundPostOp<StepOperand> toFloats = PostOps.cast(ElementType.F32);
    StepOperand zero =
        emitter
            .layouts()
            .reshaped(postOpLowering.cast(all.get(2), ElementType.F32), Dims.filled(x.rank(), 1));
    StepOperand source =
        postOpLowering.apply(x, List.of(toFloats, BoundPostOp.binary(Binary.SUB, zero)));
    StepOperand zeroPoints =
        emitter
            .layouts()
            .reshaped(all.get(3), Dims.filled(w.rank(), 1).with(0, all.get(3).count()));
    PointwiseLoop widening = new PointwiseLoop(List.of(toFloats.postOp()));
    StepOperand shifts =
        emitter.derive(
            "pointwise",
            widening,
            Layout.rowMajor(ElementType.F32, zeroPoints.shape()),
            List.of(zeroPoints));
    PointwiseLoop centring =
        new PointwiseLoop(
            List.of(toFloats.postOp(), BoundPostOp.binary(Binary.SUB, shifts).postOp()));
    StepOperand weights =
        emitter.derive(
            "pointwise", centring, Layout.rowMajor(ElementType.F32, w.shape()), List.of(w, shifts));
    return convolutions.convolve(conv, Method.GENERATED, source, weights, postOps);
  }

  /** Returns the number of terms into which any weight, less its zero point, splits. */
  private int terms(StepOperand weights, StepOperand zeroPoints) {
    DotProduct instruction = emitter.dotProduct().orElseThrow();
    LongSummaryStatistics zeros = IntegerMatmuls.bounds(emitter, zeroPoints);
    long lowest = Numbers.lowest(weights.type());
    if (instruction.terms(lowest - zeros.getMax(), lowest + 255 - zeros.getMin()) == 1) {
      return 1;
    }
    LongSummaryStatistics values = IntegerMatmuls.bounds(emitter, weights);
    return instruction.terms(values.getMin() - zeros.getMax(), values.getMax() - zeros.getMin());
  }

  private final class ByteGemms implements GemmFactory {
    private final StepOperand zeroPoint;
    private final StepOperand weightZeroPoints;
    private final int terms;

    ByteGemms(StepOperand zeroPoint, StepOperand weightZeroPoints, int terms) {
      this.zeroPoint = zeroPoint;
      this.weightZeroPoints = weightZeroPoints;
      this.terms = terms;
    }

    @Override
    public WorkRecipe make(
        StepOperand source, WindowAxes slides, StepOperand weights, Output output) {
      DotProduct instruction = emitter.dotProduct().orElseThrow();
      if (terms > 1) {
        journal.remark(
            Topic.ALGORITHM,
            "splits each weight into %s terms, as %s",
            terms,
            instruction == DotProduct.PAIRS
                ? "pairs of products saturate without VNNI"
                : "less its zero point it may not fit an i8");
      }
      Dims columns = Dims.of(weights.size(0));
      List<StepOperand> operands =
          List.of(
              weights,
              emitter
                  .layouts()
                  .reshaped(weightZeroPoints, Dims.of(weightZeroPoints.count()))
                  .expanded(columns));
      long depth = (weights.size(3) + DotProduct.BYTES - 1) / DotProduct.BYTES;
      // Packing moves the words as it does floats, bit for bit.
      Layout words =
          Layout.rowMajor(
                  ElementType.F32,
                  Dims.of(terms * weights.size(1), weights.size(2), depth, weights.size(0)))
              .transposed(Permutation.of(3, 0, 1, 2));
      StepOperand quads = emitter.derive("weight_quads", new WeightQuads(terms), words, operands);
      StepOperand columnSums =
          emitter.derive(
              "column_sums", new ColumnSums(), Layout.rowMajor(ElementType.I32, columns), operands);
      Optional<Float> known =
          emitter
              .scalar(zeroPoint)
              .map(zero -> zeroPoint.type() == ElementType.U8 ? zero : zero + 128);
      boolean sumsPadding =
          !slides.isPoint() && !known.equals(Optional.of((float) instruction.offset()));
      StepOperand zero =
          known
              .map(value -> StepOperand.scalar(ElementType.U8, value))
              .orElseGet(() -> IntegerMatmuls.unsigned(postOpLowering, zeroPoint));
      Panels panels = Panels.ofOneSlab(processor, words.shape());
      StepOperand packed = emitter.layouts().packed(quads, panels);
      return sizes ->
          new GemmConvolution(
              source.resolved(sizes),
              slides.down(sizes),
              slides.across(sizes),
              packed,
              panels,
              output.resolved(sizes),
              new ByteFactors(instruction, sumsPadding, columnSums, zero.resolved(sizes)));
    }
  }
}
