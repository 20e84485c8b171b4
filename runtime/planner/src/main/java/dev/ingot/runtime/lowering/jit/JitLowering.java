package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Gated;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Scoring;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOpSequence;
import dev.ingot.runtime.lowering.family.CompressedMatmuls;
import dev.ingot.runtime.lowering.family.Convolutions;
import dev.ingot.runtime.lowering.family.KernelFamily;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Offers each node to the JIT kernels. What they decline is left to oneDNN and to Java. */
public final class JitLowering {
  private final JitFusion jitFusion;
  private final StepEmitter emitter;
  private final Journal journal;
  private final PostOpLowering postOpLowering;
  private final Chooser chooser;
  private final boolean multipliesInF32;
  private final JitConvolutions convolutions;
  private final JitPoolings poolings;
  private final JitEnlargements enlargements;
  private final JitTransposedConvolutions transposed;
  private final JitFrames frames;
  private final JitMatmuls matmuls;
  private final JitBatchedMatmuls batched;
  private final JitAttention attention;
  private final JitIntegerMatmuls integers;
  private final JitCompressedMatmuls compressed;
  private final JitReductions reductions;

  public JitLowering(
      JitFusion jitFusion,
      StepEmitter emitter,
      PostOpLowering postOpLowering,
      Chooser chooser,
      boolean multipliesInF32) {
    this.jitFusion = jitFusion;
    this.emitter = emitter;
    this.journal = emitter.journal();
    this.postOpLowering = postOpLowering;
    this.chooser = chooser;
    this.multipliesInF32 = multipliesInF32;
    Processor processor = jitFusion.processor();
    JitWindows windows = new JitWindows(jitFusion, emitter, postOpLowering);
    convolutions = new JitConvolutions(processor, emitter, windows);
    poolings = new JitPoolings(processor, emitter, windows);
    enlargements = new JitEnlargements(processor, emitter, windows);
    transposed = new JitTransposedConvolutions(processor, emitter, windows, convolutions);
    frames = new JitFrames(emitter, windows, GemmFactory.ofFloats(processor, emitter));
    matmuls = new JitMatmuls(jitFusion, emitter, postOpLowering);
    batched = new JitBatchedMatmuls(jitFusion, emitter, postOpLowering);
    attention = new JitAttention(jitFusion, emitter, postOpLowering);
    integers = new JitIntegerMatmuls(processor, emitter, postOpLowering, matmuls, convolutions);
    compressed = new JitCompressedMatmuls(processor, emitter, matmuls);
    reductions = new JitReductions(jitFusion, emitter, postOpLowering);
  }

  public Optional<StepOperand> lower(
      ProgramNode node, Function<Value, StepOperand> operands, PostOpSequence sequence) {
    Operation operation = node.operation();
    Dims shape = operation.shape();
    KernelFamily family = KernelFamily.of(operation);
    List<StepOperand> all = operation.operands().stream().map(operands).toList();
    List<BoundPostOp<StepOperand>> postOps = sequence.postOps();
    if (!journal.require(Addressing.reachesFloats(shape), Addressing.OUT_OF_REACH)) {
      return Optional.empty();
    }
    if ((family == KernelFamily.CONVOLUTION || family == KernelFamily.POOLING)
        && !journal.require(
            !Output.hasManyShortLines(shape.symProduct(), shape.sym(1).times(shape.symFromEnd(1))),
            "its rows are too many and too short for a call each")) {
      return Optional.empty();
    }
    if (family == KernelFamily.ROTARY) {
      return attention.rotate(operation, all).map(y -> postOpLowering.apply(y, postOps));
    }
    if (family == KernelFamily.GATED && matmuls.multiplies(all.get(0), all.get(1))) {
      return Optional.of(postOpLowering.apply(gate(operation, all), postOps));
    }
    if (family == KernelFamily.ALONG_AXES) {
      return reductions.lower(operation, all, postOps);
    }
    if (family == KernelFamily.POOLING
        && poolings.pools(operation, all.get(0))
        && generates(node, "pool", operation.kernel(), operation.window())) {
      return Optional.of(poolings.pool(operation, all.get(0), postOps));
    }
    if (family == KernelFamily.RESIZE
        && enlargements.repeats(operation.call(), all.get(0), shape)) {
      return Optional.of(enlargements.repeat(all.get(0), shape, postOps));
    }
    if (family == KernelFamily.COMPRESSED
        && operation.op() == Compression.COMPRESSED_LINEAR
        && matmuls.multiplies(all.get(0), all.get(1))) {
      return Optional.of(
          compressed.lower(
              operation.call(),
              shape,
              all.get(0),
              all.get(1),
              withBias(all, shape.rank(), shape.rank() - 1, postOps),
              UnaryOperator.identity()));
    }
    if (family != KernelFamily.CONVOLUTION && family != KernelFamily.MATMUL) {
      return Optional.empty();
    }
    if (all.get(0).type() != ElementType.F32) {
      boolean quantized =
          operation.op() == Matmul.MATMUL_INTEGER || operation.op() == Convolution.CONV_INTEGER;
      return quantized
              && integers.takes(operation, all, postOps)
              && generates(node, operation.op().mnemonic())
          ? Optional.of(integers.lower(operation, all, postOps))
          : Optional.empty();
    }
    // Only a JIT kernel attends by position without storing all scores, which outweighs bf16.
    boolean decodes = operation.op() == Matmul.ATTENTION && !Scoring.of(operation.call()).isPlain();
    if (!journal.require(multipliesInF32 || decodes, "there are none for bf16")) {
      return Optional.empty();
    }
    return family == KernelFamily.CONVOLUTION
        ? convolve(node, all, postOps)
        : multiply(node, all, sequence);
  }

  private StepOperand gate(Operation gated, List<StepOperand> all) {
    journal.remark(Topic.ALGORITHM, "each task computes a part of the gate, and then of its layer");
    OpCall layer = Gated.layer(gated.call());
    OpCall activation = gated.get(Gated.ACTIVATION).call();
    List<StepOperand> biases = Lists.from(all, 3);
    if (gated.op() == Gated.GATED_LINEAR) {
      GemmFactory gemms = matmuls.floats(all.get(0), all.subList(1, 3));
      return matmuls.multiply(
          all.get(0),
          all.get(2),
          gated.shape(),
          List.of(),
          gemms.gatedBy(all.get(1), biases, activation));
    }
    StepOperand gate = CompressedMatmuls.asFloats(all.get(1));
    return compressed.lower(
        layer,
        gated.shape(),
        all.get(0),
        all.get(2),
        List.of(),
        gemms -> gemms.gatedBy(gate, biases, activation));
  }

  /** Lowers a {@code where} of floats, given its condition and its two values. */
  public Optional<StepOperand> select(MemoryFormat format, Dims shape, List<StepOperand> all) {
    if (all.get(1).type() != ElementType.F32
        || shape.rank() == 0
        || !Addressing.reachesFloats(shape)
        || !Addressing.reaches(all.toArray(StepOperand[]::new))) {
      return Optional.empty();
    }
    StepOperand condition =
        postOpLowering.cast(all.get(0).with(all.get(0).layout().compacted()), ElementType.F32);
    return Optional.of(
        jitFusion.select(
            format,
            condition.expanded(shape),
            all.get(1).expanded(shape),
            all.get(2).expanded(shape)));
  }

  private Optional<StepOperand> convolve(
      ProgramNode node, List<StepOperand> all, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand x = all.get(0);
    StepOperand w = all.get(1);
    Operation conv = node.operation();
    if (conv.op() == Convolution.CONV && JitFrames.takes(conv, x, w)) {
      return generates(node, "conv", conv.window())
          ? Optional.of(frames.lower(conv, x, w, withBias(all, x.rank(), 1, postOps)))
          : Optional.empty();
    }
    if (conv.op() == Convolution.CONV) {
      Method method = choose(node, convolutions.methods(conv, x, w), "conv", conv.window());
      return method == Method.ONEDNN
          ? Optional.empty()
          : Optional.of(
              convolutions.convolve(conv, method, x, w, withBias(all, x.rank(), 1, postOps)));
    }
    if (conv.op() == Convolution.CONV_TRANSPOSE
        && transposed.takes(conv, x, w)
        && generates(node, "conv_transpose", conv.window())) {
      Dims shape = conv.shape();
      List<BoundPostOp<StepOperand>> sequence = withBias(all, x.rank(), 1, postOps);
      return Optional.of(
          shape.get(1) < Convolutions.NARROW && Convolutions.tiles(conv)
              ? postOpLowering.apply(
                  Convolutions.tiled(
                      emitter,
                      x,
                      w,
                      shape,
                      (a, b) ->
                          matmuls.multiply(
                              a,
                              b.transposed(Permutation.of(1, 0)),
                              a.shape().dropLast(1).append(b.size(1)),
                              List.of())),
                  sequence)
              : transposed.lower(conv, x, w, sequence));
    }
    return Optional.empty();
  }

  private Optional<StepOperand> multiply(
      ProgramNode node, List<StepOperand> all, PostOpSequence sequence) {
    Operation operation = node.operation();
    Dims shape = operation.shape();
    if (operation.op() == Matmul.ATTENTION
        && attention.attends(all)
        && generates(node, "attention")) {
      return Optional.of(attention.attend(operation, all, sequence.postOps(), sequence.order()));
    }
    boolean linear = operation.op() == Matmul.LINEAR;
    if (!linear && operation.op() != Matmul.MATMUL) {
      return Optional.empty();
    }
    String kind = linear ? "linear" : "matmul";
    int last = shape.rank() - 1;
    if (!JitMatmuls.isConstantMatrix(all.get(1))) {
      StepOperand b =
          linear ? emitter.layouts().transposed(all.get(1), Permutation.of(1, 0)) : all.get(1);
      return journal.require(last > 0, "its left factor is a vector")
              && batched.multiplies(all.get(0), b, shape)
              && generates(node, kind)
          ? Optional.of(
              batched.multiply(
                  all.get(0),
                  b,
                  shape,
                  withBias(all, shape.rank(), last, sequence.postOps()),
                  sequence.order()))
          : Optional.empty();
    }
    if (matmuls.multiplies(all.get(0), all.get(1)) && generates(node, kind)) {
      StepOperand matrix =
          emitter.layouts().reshaped(all.get(1), all.get(1).shape().from(all.get(1).rank() - 2));
      StepOperand w = linear ? matrix : matrix.transposed(Permutation.of(1, 0));
      return Optional.of(
          matmuls.multiply(
              all.get(0), w, shape, withBias(all, shape.rank(), last, sequence.postOps())));
    }
    return Optional.empty();
  }

  private List<BoundPostOp<StepOperand>> withBias(
      List<StepOperand> all, int rank, int axis, List<BoundPostOp<StepOperand>> postOps) {
    return Lists.concat(
        postOpLowering.adding(all.size() > 2 ? all.get(2) : null, rank, axis), postOps);
  }

  private boolean generates(ProgramNode node, String kind, Object... details) {
    return choose(node, List.of(Method.GENERATED), kind, details) == Method.GENERATED;
  }

  private Method choose(ProgramNode node, List<Method> own, String kind, Object... details) {
    if (own.isEmpty()) {
      return Method.ONEDNN;
    }
    StringBuilder signature = new StringBuilder(kind);
    node.operation().operands().forEach(operand -> signature.append(' ').append(operand.shape()));
    for (Object detail : details) {
      signature
          .append(' ')
          .append(
              detail instanceof WindowGeometry window
                  ? window.strides().append(window.dilations()).append(window.pads())
                  : detail);
    }
    Method chosen =
        chooser.choose(
            new Chooser.Question(
                node.label(), signature.toString(), Lists.concat(own, List.of(Method.ONEDNN))));
    if (journal.require(chosen != Method.ONEDNN, "tuning timed oneDNN faster") && own.size() > 1) {
      String decision =
          chosen == own.get(0)
              ? "the estimate favours %s"
              : "tuning timed %s faster than the estimate's %s";
      journal.remark(
          Topic.ALGORITHM,
          decision,
          ConvolutionCost.name(chosen),
          ConvolutionCost.name(own.get(0)));
    }
    return chosen;
  }
}
