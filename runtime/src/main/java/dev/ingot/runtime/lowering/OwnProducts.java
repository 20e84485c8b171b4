package dev.ingot.runtime.lowering;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Call;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Product;
import dev.ingot.runtime.layout.Format;
import dev.ingot.runtime.lowering.chain.Chains;
import dev.ingot.runtime.lowering.chain.PostOps;
import dev.ingot.runtime.lowering.chain.RoutineFusion;
import dev.ingot.runtime.lowering.emit.Emitter;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.schedule.Remark.Topic;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.Permutation;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Attention;
import dev.ingot.runtime.tiling.Contraction;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Panels;
import dev.ingot.runtime.tiling.Slide;
import dev.ingot.tensor.ElementType;
import java.util.EnumSet;
import java.util.List;

/** Lowers products by a constant matrix, and attention, to Ingot's own routines. */
final class OwnProducts {
  private final RoutineFusion routineFusion;
  private final Emitter emitter;
  private final Chains chains;

  OwnProducts(RoutineFusion routineFusion, Emitter emitter, Chains chains) {
    this.routineFusion = routineFusion;
    this.emitter = emitter;
    this.chains = chains;
  }

  /** Tells whether {@code w} is one constant matrix, under any leading axes of size 1. */
  boolean multiplies(Operand x, Operand w) {
    Journal journal = emitter.journal();
    return journal.require(
            w.isWholeConstant(),
            "its right factor is no whole constant, which could be packed once")
        && journal.require(
            w.shape().dropLast(2).product() == 1, "its right factor is a batch of matrices")
        && journal.require(Addressing.reaches(x, w), Addressing.OUT_OF_REACH);
  }

  /** Multiplies the rows of {@code x} by {@code w}, which is {@code [out, in]}. */
  Operand multiply(Operand x, Operand w, Dims shape, List<BoundPostOp<Operand>> links) {
    int last = shape.rank() - 1;
    Operand taps = emitter.reshaped(w, Dims.of(w.size(0), 1, 1, w.size(1)));
    Panels panels = Panels.of(routineFusion.processor(), taps.shape());
    Dims flat = Dims.of(1, 1, shape.dropLast(1).product());
    // An operand that varies along only some leading axes keeps them apart, and there are three.
    Dims outer =
        flattens(links, shape, flat) ? flat : shape.dropLast(1).raisedTo(Math.max(3, last));
    List<BoundPostOp<Operand>> fused = outer.rank() == 3 ? links : List.of();
    emitter
        .journal()
        .remark(Topic.ALGORITHM, "a JIT GEMM, as its weights are constant and packed once");
    if (fused.size() < links.size()) {
      emitter
          .journal()
          .remark(
              Topic.POST_OPS,
              "leaves its post-ops to a further step, as an operand broadcasts among over three leading axes");
    }
    Dims rows = outer.rank() == 3 ? outer : flat;
    Operand source =
        emitter.reshaped(
            Addressing.runsAlong(x, x.rank() - 1) ? x : emitter.rowMajor(x),
            rows.append(w.size(1)));
    RoutineFusion.Fit fit =
        routineFusion.fit(
            Format.rowMajor(shape.rank()),
            shape,
            last,
            fused,
            EnumSet.of(RoutineFusion.Ability.BYTES, RoutineFusion.Ability.IN_PLACE),
            null);
    Output output = fit.output().viewed(view -> emitter.reshaped(view, rows.append(w.size(0))));
    emitter.run(
        "matmul",
        new Contraction(
            source, Slide.POINT, Slide.POINT, emitter.packed(taps, panels), panels, output));
    return chains.apply(fit.output().result(), outer.rank() == 3 ? fit.rest() : links);
  }

  /** Tells whether routines take {@code operands}: queries, keys, values and maybe a mask. */
  boolean attends(List<Operand> operands) {
    // A mask is often a large broadcast, and no operand is written out in full.
    boolean reaches =
        operands.stream()
            .map(operand -> operand.with(operand.layout().compacted()))
            .allMatch(
                operand ->
                    Addressing.reaches(operand)
                        && operand.count() * Float.BYTES < Addressing.MAX_BYTES);
    return emitter.journal().require(reaches, Addressing.OUT_OF_REACH)
        && emitter
            .journal()
            .require(
                Attention.suits(routineFusion.processor(), operands.get(0), operands.get(2)),
                "a fused attention needs more queries than %s for %s keys",
                operands.get(0).shape().fromEnd(2),
                operands.get(2).shape().fromEnd(2));
  }

  /**
   * Attends with {@code operands}: queries, keys, values and maybe a mask.
   *
   * @param order the order of axes that the result should have in memory
   */
  Operand attend(
      Operation attention,
      List<Operand> operands,
      List<BoundPostOp<Operand>> links,
      Permutation order) {
    Dims shape = attention.shape();
    int rank = shape.rank();
    Operand k = operands.get(1);
    Operand mask = null;
    PostOp masking = PostOp.binary(Binary.ADD, false);
    if (operands.size() > 3) {
      Operand given = operands.get(3);
      if (given.type() == ElementType.BOOL) {
        masking =
            new PostOp(
                Call.of(Lowered.MASKED_FILL).with(Lowered.FILL, attention.get(Product.FILL)), 2, 0);
      }
      Operand raised =
          given.with(given.layout().expanded(given.shape().raisedTo(rank)).compacted());
      Operand turned = raised.transposed(Permutation.moving(rank, rank - 1, rank - 2));
      mask =
          chains
              .cast(
                  Addressing.runsAlong(turned, rank - 1) ? turned : emitter.rowMajor(turned),
                  ElementType.F32)
              .expanded(k.shape().with(rank - 1, shape.fromEnd(2)));
    }
    emitter.journal().remark(Topic.ALGORITHM, "one fused kernel, whose scores stay in the cache");
    Format format = order.get(rank - 1) == rank - 1 ? Format.ordered(order) : Format.rowMajor(rank);
    RoutineFusion.Fit fit =
        routineFusion.fit(
            format, shape, rank - 1, links, EnumSet.of(RoutineFusion.Ability.BYTES), null);
    emitter.run(
        "attention",
        new Attention(
            routineFusion.processor(),
            operands.get(0),
            k,
            operands.get(2),
            mask,
            masking,
            attention.get(Product.SCALE),
            fit.output()));
    return chains.apply(fit.output().result(), fit.rest());
  }

  private static boolean flattens(List<BoundPostOp<Operand>> links, Dims shape, Dims flat) {
    return links.stream()
        .allMatch(
            link ->
                !PostOps.isBinary(link)
                    || link.other().layout().isBlocked()
                    || link.other()
                        .layout()
                        .expanded(shape)
                        .reshaped(flat.append(shape.fromEnd(1)))
                        .isPresent());
  }
}
