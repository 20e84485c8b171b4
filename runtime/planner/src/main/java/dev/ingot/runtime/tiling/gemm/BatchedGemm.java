package dev.ingot.runtime.tiling.gemm;

import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Boxes;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Packing;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A matmul whose right factor is computed, or is a batch of matrices. A task packs a slab of one
 * panel into its scratch memory, and then runs the microkernel of any other matmul. Both factors
 * have the result's batch axes, of which there is at least one, and any strides.
 */
public record BatchedGemm(Processor processor, StepOperand left, StepOperand right, Output output)
    implements EpilogueWork {
  /** So many rows hide the cost of packing, even if they outgrow the cache. */
  private static final int MIN_BLOCK_ROWS = 144;

  private static final int MAX_BLOCK_ROWS = 448;

  /** The fewest rows that a block is cut to for the sake of balance among threads. */
  private static final int MIN_SHARED_ROWS = 24;

  private static final int MAX_SLAB = 512;

  /**
   * Some rows of one matrix by one panel, as the first of a series of tasks.
   *
   * @param matrix the index along the batch axes
   * @param axis the result's axis along which the tasks of the series are {@code distance} apart
   */
  private record ResultBlock(Dims matrix, Range rows, Range panel, int axis, long distance) {
    long[] index(long row, long column) {
      return matrix.append(row, column).toArray();
    }
  }

  @Override
  public String algorithm() {
    return "batched";
  }

  @Override
  public List<StepOperand> inputs() {
    return List.of(left, right);
  }

  @Override
  public long operations() {
    return 2 * result().count() * depth();
  }

  /** Packing takes about a cycle for each vector, and a call as long as a few dozen of them. */
  @Override
  public long cycles() {
    return EpilogueWork.super.cycles() + right.count() / processor.isa().lanes() + 64 * matrices();
  }

  /** It holds a slab, and then the sums of the slabs before. */
  @Override
  public long scratchBytes() {
    return (long) (MAX_SLAB + MAX_BLOCK_ROWS)
        * GemmKernel.maxVectors(processor.isa())
        * processor.isa().vectorBytes();
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of());
  }

  @Override
  public List<List<Task>> phases() {
    Dims batch = result().shape().dropLast(2);
    int longest = 0;
    for (int axis = 1; axis < batch.rank(); axis++) {
      longest = batch.get(axis) > batch.get(longest) ? axis : longest;
    }
    List<Range> panels = Range.upTo(columns()).cutAt(width());
    boolean manyMatrices = matrices() >= 4L * processor.threads();
    return List.of(shared(manyMatrices ? byMatrix(longest, panels) : byPanel(panels)));
  }

  /** Returns series along a batch axis, whose tasks each take all panels. */
  private List<Task> byMatrix(int axis, List<Range> panels) {
    Dims others = result().shape().dropLast(2).with(axis, 1);
    List<Task> tasks = new ArrayList<>();
    for (long count = 0; count < others.product(); count++) {
      Dims matrix = Dims.of(Boxes.position(others, count));
      for (Range rows : rowBlocks(1)) {
        Task task = Task.series(result().size(axis));
        panels.forEach(panel -> multiply(task, new ResultBlock(matrix, rows, panel, axis, 1)));
        tasks.add(task);
      }
    }
    return tasks;
  }

  /** Returns series along the columns, whose tasks each take one panel. */
  private List<Task> byPanel(List<Range> panels) {
    long whole = columns() / width();
    int last = result().rank() - 1;
    List<Range> blocks = rowBlocks(4L * processor.threads() / (matrices() * panels.size()));
    List<Task> tasks = new ArrayList<>();
    for (long count = 0; count < matrices(); count++) {
      Dims matrix = Dims.of(Boxes.position(result().shape().dropLast(2), count));
      for (Range rows : blocks) {
        if (whole > 0) {
          Task series = Task.series(whole);
          multiply(series, new ResultBlock(matrix, rows, panels.get(0), last, width()));
          tasks.add(series);
        }
        if (whole < panels.size()) {
          Task rest = new Task();
          multiply(rest, new ResultBlock(matrix, rows, panels.get((int) whole), last, 0));
          tasks.add(rest);
        }
      }
    }
    return tasks;
  }

  /** Cuts the rows into blocks of whole tiles: so many as {@code wanted}, if they are enough. */
  private List<Range> rowBlocks(long wanted) {
    long rows = result().shape().fromEnd(2);
    int tile = GemmKernel.maxRows(processor.isa(), width());
    long inCache = processor.cacheBytes() / 3 / (depth() * Float.BYTES);
    long most = Math.max(MIN_BLOCK_ROWS, Math.min(MAX_BLOCK_ROWS, inCache));
    long tiles = Range.ceilDiv(rows, tile);
    long parts =
        Math.max(Range.ceilDiv(tiles, most / tile), Math.min(wanted, rows / MIN_SHARED_ROWS));
    return Range.upTo(rows).splitInUnits(tile, parts);
  }

  private void multiply(Task task, ResultBlock block) {
    Range panel = block.panel();
    Strides packed =
        new Strides(
            0, processor.isa().vectors(panel.size()) * processor.isa().vectorBytes(), Float.BYTES);
    Location sums = Scratch.at(MAX_SLAB * packed.row());
    for (Range slab : Range.upTo(depth()).split(Range.ceilDiv(depth(), MAX_SLAB))) {
      Location unpacked =
          right
              .at(block.index(slab.start(), panel.start()))
              .striding(block.distance() * right.strideBytes(block.axis()));
      task.call(
          Packing.copy(processor.isa(), slab.size(), panel.size(), Output.strides(right), packed),
          1,
          List.of(Scratch.at(0), unpacked));

      SlabEnding ending = SlabEnding.of(slab, depth(), packed);
      Epilogue epilogue = ending.epilogue(() -> output.epilogue(result()));
      List<Location> addresses = ending.addresses(sums, () -> addresses(block));
      boolean movesLeft = block.axis() < block.matrix().rank();
      Location firstRow =
          left.at(block.index(0, slab.start()))
              .striding(movesLeft ? left.strideBytes(block.axis()) : 0);
      new PanelGemm(
              processor.isa(),
              panel.size(),
              slab.size(),
              Output.strides(left),
              WindowAxis.POINT,
              Scratch.at(0),
              packed.row())
          .add(task, block.rows(), List.of(firstRow), epilogue, addresses);
    }
  }

  private List<Location> addresses(ResultBlock block) {
    long[] corner = block.index(block.rows().start(), block.panel().start());
    List<Location> addresses = output.addresses(result().at(corner), corner);
    output.spread(addresses, block.axis(), block.distance());
    return addresses;
  }

  private int width() {
    return Panels.width(processor.isa(), columns());
  }

  private long matrices() {
    return result().shape().dropLast(2).product();
  }

  private long columns() {
    return result().shape().fromEnd(1);
  }

  private long depth() {
    return left.shape().fromEnd(1);
  }
}
