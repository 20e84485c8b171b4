package dev.ingot.runtime.tiling;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.AttentionBlock;
import dev.ingot.runtime.jit.AttentionMask;
import dev.ingot.runtime.jit.AttentionMix;
import dev.ingot.runtime.jit.AttentionWeights;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.KeyProducts;
import dev.ingot.runtime.jit.Pass;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cuts an {@link Attention} into tasks, each for one head of keys and some of its blocks of
 * queries. It sees every operand as {@code [..., head of keys, group, rows, columns]}. A single
 * query has the heads of its group as rows, so that they read their keys once.
 */
final class AttentionTiling {
  /** Rows further apart than this are packed, so that the offsets of a tile stay small. */
  private static final long MAX_ROW_BYTES = 1 << 20;

  /** With fewer blocks than this for a head, packing it costs more than it saves. */
  private static final int BLOCKS_WORTH_PACKING = 3;

  private final Attention attention;
  private final Isa isa;
  private final Dims heads;
  private final boolean single;
  private final long keyCount;
  private final StepOperand q;
  private final Output output;
  private final @Nullable StepOperand mask;
  private final List<QueryBlock> blocks = new ArrayList<>();
  private final Matrix keys;
  private final Matrix values;

  private final Location summary;
  private final Location queries;
  private final Location sums;
  private final Location scores;
  private final Location stagedMask;
  private long scratchBytes;

  private record QueryBlock(long member, Range rows) {}

  /** Keys or values, and their place in scratch memory if they are packed there. */
  private record Matrix(StepOperand view, @Nullable Location packed, long rowBytes) {
    int width() {
      return (int) view.shape().fromEnd(1);
    }

    Location start(Dims head) {
      return packed != null ? packed : at(view, head, 0, 0);
    }
  }

  AttentionTiling(Attention attention) {
    this.attention = attention;
    isa = attention.processor().isa();
    heads = attention.k().shape().raisedTo(Math.max(3, attention.k().rank())).dropLast(2);
    single = attention.q().shape().fromEnd(2) == 1;
    keyCount = attention.k().shape().fromEnd(2);
    q = byQuery(attention.q());
    output = attention.output().viewed(this::byQuery);
    mask = attention.mask() == null ? null : byQuery(attention.mask());
    for (Range rows : Range.upTo(q.shape().fromEnd(2)).cutAt(AttentionBlock.maxQueries(isa))) {
      for (long member = 0; member < q.shape().fromEnd(3); member++) {
        blocks.add(new QueryBlock(member, rows));
      }
    }
    keys = matrix(grouped(attention.k()));
    values = matrix(grouped(attention.v()));

    long rows = blocks.get(0).rows.size();
    summary = reserve(AttentionBlock.RECIPROCALS + rowBytes(rows));
    queries = reserve(keys.width() * rowBytes(rows));
    sums = reserve(rows * rowBytes(values.width()));
    scores = reserve(keyCount * rowBytes(rows));
    stagedMask =
        reserve(mask == null ? 0 : keyCount * (variesByQuery(mask) ? rowBytes(rows) : Float.BYTES));
  }

  long scratchBytes() {
    return scratchBytes + isa.vectorBytes();
  }

  /** The last axis of heads makes a series. Shares take blocks in turn, as later ones see more. */
  List<Task> tasks() {
    boolean packs = keys.packed != null || values.packed != null;
    long wanted = (packs ? 4L : 16L) * attention.processor().threads();
    int shares = (int) Math.min(blocks.size(), Range.ceilDiv(wanted, heads.product()));
    List<Task> tasks = new ArrayList<>();
    for (long number = 0; number < heads.product(); number += heads.fromEnd(1)) {
      Dims head = Dims.of(Boxes.position(heads, number));
      for (int share = 0; share < shares; share++) {
        Task task = Task.series(heads.fromEnd(1));
        pack(task, keys, head);
        pack(task, values, head);
        for (int i = share; i < blocks.size(); i += shares) {
          weigh(task, head, blocks.get(i), i == share);
          mix(task, head, blocks.get(i));
        }
        tasks.add(task);
      }
    }
    return tasks;
  }

  private StepOperand grouped(StepOperand x) {
    long group = x.shape().dropLast(2).product() / heads.product();
    Dims shape = heads.append(group, x.shape().fromEnd(2), x.shape().fromEnd(1));
    return x.with(x.layout().reshaped(shape).orElseThrow());
  }

  private StepOperand byQuery(StepOperand x) {
    StepOperand view = grouped(x);
    return single
        ? view.transposed(Permutation.moving(view.rank(), heads.rank(), heads.rank() + 1))
        : view;
  }

  /** Heads that lie among others, as a projection leaves them, fall into few sets of the cache. */
  private Matrix matrix(StepOperand view) {
    Strides strides = Output.strides(view);
    long width = view.shape().fromEnd(1);
    boolean readable =
        (width == 1 || strides.column() == Float.BYTES) && Math.abs(strides.row()) <= MAX_ROW_BYTES;
    boolean scattered = Math.abs(strides.row()) > rowBytes(width);
    return readable && !(scattered && blocks.size() >= BLOCKS_WORTH_PACKING)
        ? new Matrix(view, null, strides.row())
        : new Matrix(view, reserve(keyCount * rowBytes(width)), rowBytes(width));
  }

  private void pack(Task task, Matrix matrix, Dims head) {
    if (matrix.packed != null) {
      Location from = at(matrix.view, head, 0, 0);
      copy(
          task,
          keyCount,
          matrix.width(),
          from,
          Output.strides(matrix.view),
          matrix.packed,
          matrix.rowBytes);
    }
  }

  private void weigh(Task task, Dims head, QueryBlock block, boolean isFirst) {
    int rows = (int) block.rows.size();
    int depth = keys.width();
    KeyProducts products = new KeyProducts(new AttentionBlock(rows), depth, keys.rowBytes);
    Location from = at(q, head, block.member, block.rows.start());
    if (products.takesDotProducts(isa)) {
      copy(task, rows, depth, from, Output.strides(q), queries, rowBytes(depth));
    } else {
      copy(task, depth, rows, from, turned(Output.strides(q)), queries, rowBytes(rows));
    }
    List<Location> addresses = new ArrayList<>(List.of(summary, scores, queries, keys.start(head)));
    AttentionMask masking =
        mask == null ? null : stage(task, mask, head, block, isFirst, addresses);
    long position = keyCount - attention.q().shape().fromEnd(2) + (single ? 0 : block.rows.start());
    AttentionWeights weights =
        new AttentionWeights(products, attention.scoring(), single ? 0 : 1, masking);
    task.call(weights.at(position, keyCount), keyCount, addresses);
  }

  /** Brings a block's part of the mask into a form that kernels read, and adds its address. */
  private AttentionMask stage(
      Task task,
      StepOperand given,
      Dims head,
      QueryBlock block,
      boolean isFirst,
      List<Location> addresses) {
    Strides strides = Output.strides(given).withinLine();
    Location from = at(given, head, block.member, block.rows.start());
    boolean selects = given.type() == ElementType.BOOL;
    boolean byQuery = variesByQuery(given);
    long rows = byQuery ? block.rows.size() : 1;
    if (selects) {
      // The memory of the scores is still free, and as large as the block's mask.
      Location floats = byQuery ? scores : stagedMask;
      long columns = strides.column() == 0 ? 1 : keyCount;
      Strides dense = new Strides(0, columns * Float.BYTES, columns == 1 ? 0 : Float.BYTES);
      if (byQuery || isFirst || Output.strides(given).line() != 0) {
        SizedJitKernel cast =
            Pass.of(isa, rows, columns, ElementType.BOOL, strides, Epilogue.storing(dense));
        task.call(cast, 1, List.of(floats, from));
      }
      from = floats;
      strides = dense;
    }
    if (!byQuery) {
      addresses.add(from);
      return new AttentionMask(selects, false, strides.column());
    }
    copy(task, keyCount, rows, from, turned(strides), stagedMask, rowBytes(rows));
    addresses.add(stagedMask);
    return new AttentionMask(selects, true, rowBytes(rows));
  }

  private void mix(Task task, Dims head, QueryBlock block) {
    int rows = (int) block.rows.size();
    AttentionMix mix = new AttentionMix(new AttentionBlock(rows), values.width(), values.rowBytes);
    task.call(SizedJitKernel.of(mix), 1, List.of(summary, scores, values.start(head), sums));

    List<Location> addresses = new ArrayList<>();
    for (StepOperand view : output.views()) {
      addresses.add(at(view, head, block.member, block.rows.start()));
    }
    addresses.add(1, summary.plus(AttentionBlock.RECIPROCALS));
    addresses.add(sums);
    Epilogue epilogue =
        output
            .epilogue(output.result())
            .withinLine()
            .after(Binary.MUL, new Strides(0, Float.BYTES, 0));
    Strides summed = new Strides(0, mix.sumBytes(isa), Float.BYTES);
    task.call(Pass.of(isa, rows, values.width(), ElementType.F32, summed, epilogue), 1, addresses);
  }

  private void copy(
      Task task,
      long rows,
      long columns,
      Location from,
      Strides strides,
      Location to,
      long rowBytes) {
    Strides dense = new Strides(0, rowBytes, Float.BYTES);
    task.call(Packing.copy(isa, rows, columns, strides.withinLine(), dense), 1, List.of(to, from));
  }

  private static boolean variesByQuery(StepOperand mask) {
    return Output.strides(mask).row() != 0;
  }

  private static Strides turned(Strides strides) {
    return new Strides(0, strides.column(), strides.row());
  }

  /** Returns where a row of a head lies, for a series of tasks over the heads that follow. */
  private static Location at(StepOperand view, Dims head, long member, long row) {
    return view.at(head.append(member, row, 0).toArray())
        .striding(view.strideBytes(head.rank() - 1));
  }

  private long rowBytes(long floats) {
    return isa.vectors(floats) * isa.vectorBytes();
  }

  private Location reserve(long bytes) {
    Location start = Scratch.at(scratchBytes);
    scratchBytes += Range.roundUp(bytes, TaskDispatcher.LINE_BYTES);
    return start;
  }
}
