package dev.ingot.runtime.tiling.attention;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.jit.attention.AttentionBlock;
import dev.ingot.runtime.jit.attention.AttentionMask;
import dev.ingot.runtime.jit.attention.AttentionMerge;
import dev.ingot.runtime.jit.attention.AttentionMix;
import dev.ingot.runtime.jit.attention.AttentionWeights;
import dev.ingot.runtime.jit.attention.KeyProducts;
import dev.ingot.runtime.jit.rows.PointwiseKernel;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Boxes;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Packing;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.tensor.ElementType;
import java.math.BigInteger;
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

  /** With fewer keys than this in a part, merging the parts costs more than balance gains. */
  private static final int MIN_PART_KEYS = 48;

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

  /** A block of queries with some keys of a head, and the task that gets the calls for them. */
  private record BlockOfHead(Task task, Dims head, QueryBlock block, Range keys) {
    AttentionBlock shape() {
      return new AttentionBlock((int) block.rows.size());
    }

    Location in(StepOperand byQuery) {
      return at(byQuery, head, block.member, block.rows.start());
    }
  }

  /** Keys or values, and their place in scratch memory if they are packed there. */
  private record Matrix(StepOperand view, @Nullable Location packed, long rowBytes) {
    int width() {
      return (int) view.shape().fromEnd(1);
    }

    Location start(BlockOfHead work) {
      return packed != null ? packed : at(view, work.head, 0, work.keys.start());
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
    summary = reserve(AttentionBlock.SUMMARY_BYTES);
    queries = reserve(keys.width() * rowBytes(rows));
    sums = reserve(rows * rowBytes(values.width()));
    scores = reserve(keyCount * rowBytes(rows));
    stagedMask =
        reserve(mask == null ? 0 : keyCount * (variesByQuery(mask) ? rowBytes(rows) : Float.BYTES));
  }

  long scratchBytes() {
    return scratchBytes + isa.vectorBytes();
  }

  /** Returns the size of a summary and the sums that follow it. */
  static long partBytes(Isa isa, long rows, long width) {
    return Range.roundUp(
        AttentionBlock.SUMMARY_BYTES + rows * isa.vectors(width) * isa.vectorBytes(),
        TaskDispatcher.LINE_BYTES);
  }

  /** In each task, the last axis of heads makes a series. */
  List<List<Task>> phases() {
    long threads = attention.processor().threads();
    long even =
        threads / BigInteger.valueOf(threads).gcd(BigInteger.valueOf(heads.product())).longValue();
    long parts = attention.partials() == null ? 1 : Math.min(even, keyCount / MIN_PART_KEYS);
    List<Task> tasks = new ArrayList<>();
    List<Task> merges = new ArrayList<>();
    for (long number = 0; number < heads.product(); number += heads.fromEnd(1)) {
      Dims head = Dims.of(Boxes.position(heads, number));
      if (parts > 1) {
        long partBytes = partBytes(isa, blocks.get(0).rows.size(), values.width());
        Location first =
            new Location(attention.partials(), number * parts * partBytes, parts * partBytes);
        tasks.addAll(byKeys(head, parts, first, partBytes));
        merges.add(merge(head, parts, first, partBytes));
      } else {
        tasks.addAll(byQueries(head));
      }
    }
    return merges.isEmpty() ? List.of(tasks) : List.of(tasks, merges);
  }

  /** Shares take the blocks in turn, as later ones see more keys. */
  private List<Task> byQueries(Dims head) {
    boolean packs = keys.packed != null || values.packed != null;
    long wanted = (packs ? 4L : 16L) * attention.processor().threads();
    int shares = (int) Math.min(blocks.size(), Range.ceilDiv(wanted, heads.product()));
    Range all = Range.upTo(keyCount);
    List<Task> tasks = new ArrayList<>();
    for (int share = 0; share < shares; share++) {
      Task task = begin(head, all);
      for (int i = share; i < blocks.size(); i += shares) {
        BlockOfHead work = new BlockOfHead(task, head, blocks.get(i), all);
        weigh(work, i == share, summary);
        mix(work, summary, sums);
        finish(work, summary, sums, null);
      }
      tasks.add(task);
    }
    return tasks;
  }

  /** Each part of the keys gets a softmax of its own, as in flash decoding. */
  private List<Task> byKeys(Dims head, long parts, Location first, long partBytes) {
    List<Task> tasks = new ArrayList<>();
    for (Range some : Range.upTo(keyCount).split(parts)) {
      Location part = first.plus(tasks.size() * partBytes);
      BlockOfHead work = new BlockOfHead(begin(head, some), head, blocks.get(0), some);
      weigh(work, true, part);
      mix(work, part, part.plus(AttentionBlock.SUMMARY_BYTES));
      tasks.add(work.task);
    }
    return tasks;
  }

  private Task merge(Dims head, long parts, Location first, long partBytes) {
    BlockOfHead work =
        new BlockOfHead(Task.series(heads.fromEnd(1)), head, blocks.get(0), Range.upTo(keyCount));
    AttentionMerge merge =
        new AttentionMerge(work.shape(), partBytes, attention.scoring().nanToZero());
    work.task.call(SizedJitKernel.of(merge), parts, List.of(first));
    for (long i = 0; i < parts; i++) {
      Location part = first.plus(i * partBytes);
      Location own = part.plus(AttentionBlock.SUMMARY_BYTES);
      Location earlier = i == 0 ? null : sums;
      if (i == parts - 1) {
        finish(work, part, own, earlier);
      } else {
        scale(work, part, own, earlier, Epilogue.storing(sumStrides()), List.of(sums));
      }
    }
    return work.task;
  }

  private Task begin(Dims head, Range some) {
    Task task = Task.series(heads.fromEnd(1));
    for (Matrix matrix : List.of(keys, values)) {
      if (matrix.packed != null) {
        Location from = at(matrix.view, head, 0, some.start());
        copy(
            task,
            some.size(),
            matrix.width(),
            from,
            Output.strides(matrix.view),
            matrix.packed,
            matrix.rowBytes);
      }
    }
    return task;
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

  private void weigh(BlockOfHead work, boolean isFirst, Location itsSummary) {
    int rows = work.shape().queries();
    int depth = keys.width();
    KeyProducts products = new KeyProducts(work.shape(), depth, keys.rowBytes);
    if (products.takesDotProducts(isa)) {
      copy(work.task, rows, depth, work.in(q), Output.strides(q), queries, rowBytes(depth));
    } else {
      copy(work.task, depth, rows, work.in(q), turned(Output.strides(q)), queries, rowBytes(rows));
    }
    List<Location> addresses =
        new ArrayList<>(List.of(itsSummary, scores, queries, keys.start(work)));
    AttentionMask masking = mask == null ? null : stage(work, mask, isFirst, addresses);
    long position =
        keyCount - attention.q().shape().fromEnd(2) + (single ? 0 : work.block.rows.start());
    AttentionWeights weights =
        new AttentionWeights(products, attention.scoring(), single ? 0 : 1, masking);
    work.task.call(
        weights.at(position - work.keys.start(), work.keys.size()), work.keys.size(), addresses);
  }

  /** Brings a block's part of the mask into a form that kernels read, and adds its address. */
  private AttentionMask stage(
      BlockOfHead work, StepOperand given, boolean isFirst, List<Location> addresses) {
    Strides strides = Output.strides(given).withinLine();
    Location from = work.in(given).plus(work.keys.start() * strides.column());
    boolean selects = given.type() == ElementType.BOOL;
    boolean byQuery = variesByQuery(given);
    long rows = byQuery ? work.shape().queries() : 1;
    if (selects) {
      // The memory of the scores is still free, and as large as the block's mask.
      Location floats = byQuery ? scores : stagedMask;
      long columns = strides.column() == 0 ? 1 : work.keys.size();
      Strides dense = new Strides(0, columns * Float.BYTES, columns == 1 ? 0 : Float.BYTES);
      if (byQuery || isFirst || Output.strides(given).line() != 0) {
        SizedJitKernel cast =
            PointwiseKernel.of(
                isa, rows, columns, ElementType.BOOL, strides, Epilogue.storing(dense));
        work.task.call(cast, 1, List.of(floats, from));
      }
      from = floats;
      strides = dense;
    }
    if (!byQuery) {
      addresses.add(from);
      return new AttentionMask(selects, false, strides.column());
    }
    copy(work.task, work.keys.size(), rows, from, turned(strides), stagedMask, rowBytes(rows));
    addresses.add(stagedMask);
    return new AttentionMask(selects, true, rowBytes(rows));
  }

  private void mix(BlockOfHead work, Location itsSummary, Location itsSums) {
    AttentionMix mix = new AttentionMix(work.shape(), values.width(), values.rowBytes);
    work.task.call(
        SizedJitKernel.of(mix), 1, List.of(itsSummary, scores, values.start(work), itsSums));
  }

  private void finish(
      BlockOfHead work, Location itsSummary, Location itsSums, @Nullable Location earlier) {
    List<Location> addresses = output.views().stream().map(work::in).toList();
    scale(
        work,
        itsSummary,
        itsSums,
        earlier,
        output.epilogue(output.result()).withinLine(),
        addresses);
  }

  /** Multiplies sums by their factors, adds any {@code earlier} ones, and ends in an epilogue. */
  private void scale(
      BlockOfHead work,
      Location itsSummary,
      Location itsSums,
      @Nullable Location earlier,
      Epilogue end,
      List<Location> itsAddresses) {
    List<Location> addresses = new ArrayList<>(itsAddresses);
    Epilogue epilogue = end;
    if (earlier != null) {
      epilogue = epilogue.after(Binary.ADD, sumStrides());
      addresses.add(1, earlier);
    }
    epilogue = epilogue.after(Binary.MUL, new Strides(0, Float.BYTES, 0));
    addresses.add(1, itsSummary.plus(AttentionBlock.FACTORS));
    addresses.add(itsSums);
    int rows = work.shape().queries();
    work.task.call(
        PointwiseKernel.of(isa, rows, values.width(), ElementType.F32, sumStrides(), epilogue),
        1,
        addresses);
  }

  private Strides sumStrides() {
    return new Strides(0, rowBytes(values.width()), Float.BYTES);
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
