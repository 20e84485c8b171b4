package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Compression;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.quantized.Decompress;
import dev.ingot.runtime.loops.quantized.RoundBlocks;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;

/** Lowers the ops on compressed weights that no JIT kernel takes, by way of plain floats. */
public final class CompressedMatmuls {
  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;
  private final Matmuls matmuls;

  public CompressedMatmuls(StepEmitter emitter, PostOpLowering postOpLowering, Matmuls matmuls) {
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
    this.matmuls = matmuls;
  }

  /** Returns {@code words} as floats, since packing moves those bit for bit. */
  public static StepOperand asFloats(StepOperand words) {
    return words.with(words.layout().with(ElementType.F32));
  }

  /** Returns {@code x} rounded as a {@code compressed_linear} of this format asks, as floats. */
  public static StepOperand roundedFloats(
      StepEmitter emitter, CompressedFormat format, StepOperand x) {
    StepOperand dense = emitter.layouts().rowMajor(x);
    emitter.journal().decline(Reason.of("only a dot product of bytes reads rounded activations"));
    return emitter.compute(
        "round",
        new RoundBlocks(format.roundedBlock()),
        Layout.rowMajor(ElementType.F32, x.shape()),
        List.of(dense));
  }

  public StepOperand lower(
      Operation operation, List<StepOperand> all, List<BoundPostOp<StepOperand>> postOps) {
    CompressedFormat format = CompressedFormat.of(operation.call());
    if (operation.op() == Compression.DECOMPRESS) {
      return postOpLowering.apply(decompressed(format, all.get(0)), postOps);
    }
    List<StepOperand> floats = new ArrayList<>(all);
    if (operation.get(Compression.ROUND)) {
      floats.set(0, roundedFloats(emitter, format, all.get(0)));
    }
    floats.set(1, decompressed(format, all.get(1)));
    emitter.journal().remark(Topic.ALGORITHM, "its weights are decompressed to f32 in memory");
    return matmuls.linear(floats, operation.shape(), postOps);
  }

  /** Constant words are decompressed once, before the first call. */
  private StepOperand decompressed(CompressedFormat format, StepOperand words) {
    return emitter.derive(
        "decompress",
        new Decompress(format),
        Layout.rowMajor(ElementType.F32, words.shape().dropLast(1).append(format.channels())),
        List.of(emitter.layouts().rowMajor(words)));
  }
}
