package dev.ingot.runtime.tiling.gemm;

import dev.ingot.ir.list.Lists;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.gemm.BalanceRows;
import dev.ingot.runtime.jit.gemm.BalancedTile;
import dev.ingot.runtime.jit.gemm.PairedGemmKernel;
import dev.ingot.runtime.loops.numeric.ChannelPairs;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A matmul by {@link ChannelPairs}, whose rows are balanced first. If the rows are many, a task
 * balances a block of them in its scratch memory and multiplies it by all panels. Otherwise a phase
 * of its own balances them all, and the threads divide the panels.
 *
 * @param plain the same matmul without pairs, which stands in while the rows are few. Its inputs
 *     are the source {@code [1, 1, row, channel]} and the packed weights.
 * @param survey the surplus of each column, and then the norm for rows
 * @param balanced of {@link #balancedBytes}
 */
public record PairedGemm(EpilogueWork plain, Panels panels, StepOperand survey, Temporary balanced)
    implements EpilogueWork {
  public static final String ALGORITHM = "paired";

  /** With fewer rows, the time goes into waiting for the weights. */
  public static final int MIN_ROWS = 32;

  /** A block with fewer rows would read its weights too often. */
  private static final int MIN_BLOCK_ROWS = 48;

  private static final int MAX_BLOCK_ROWS = 240;

  /** So many tasks for each thread let the others make up for a slow one. */
  private static final int TASKS_PER_THREAD = 4;

  /** Some rows of the result, and where their balanced copy begins. */
  private record BalancedBlock(Range rows, Location copy) {}

  /** Returns the memory that all threads share for the balanced copy of up to so many rows. */
  public static SymInt balancedBytes(Panels panels, SymInt rows) {
    BalancedTile tile = tile(panels);
    SymInt wholeTiles = rows.min(SymInt.of(manyRows(panels))).floorDiv(SymInt.of(tile.rows()));
    return wholeTiles.plus(SymInt.ONE).times(tile.bytesBefore(panels.shape().get(3)));
  }

  private static BalancedTile tile(Panels panels) {
    return BalancedTile.forPanels(panels.processor().isa(), panels.width());
  }

  /**
   * Returns the rows beyond which threads divide those. That keeps a row in one core's cache, which
   * counts most if it is longer than its result.
   */
  private static long manyRows(Panels panels) {
    long blockEach = (long) panels.processor().threads() * MIN_BLOCK_ROWS;
    long columns = panels.shape().get(0);
    return columns <= panels.shape().get(3)
        ? blockEach
        : Math.max(columns, TASKS_PER_THREAD * blockEach);
  }

  @Override
  public Processor processor() {
    return panels.processor();
  }

  @Override
  public Output output() {
    return plain.output();
  }

  @Override
  public String algorithm() {
    return rows() < MIN_ROWS ? plain.algorithm() : ALGORITHM;
  }

  @Override
  public List<StepOperand> inputs() {
    return Lists.concat(plain.inputs(), List.of(survey));
  }

  @Override
  public List<Temporary> workspaces() {
    return List.of(balanced);
  }

  @Override
  public long operations() {
    return plain.operations();
  }

  @Override
  public long scratchBytes() {
    return rows() < MIN_ROWS
        ? plain.scratchBytes()
        : waitingBytes() + (rows() > manyRows(panels) ? bytesBefore(maxBlockRows()) : 0);
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of(panels));
  }

  @Override
  public List<List<Task>> phases() {
    if (rows() < MIN_ROWS) {
      return plain.phases();
    }
    return rows() > manyRows(panels) ? List.of(byRows()) : List.of(balanceAll(), byPanels());
  }

  private List<Task> byRows() {
    int threads = processor().threads();
    long each = Math.min(TASKS_PER_THREAD, rows() / threads / MIN_BLOCK_ROWS);
    long parts = Math.max(fewestBlocks(), each * threads);
    List<Range> columns = panels.panels();
    List<Task> tasks = new ArrayList<>();
    for (Range rows : blocks(Range.roundUp(parts, threads))) {
      Task task = new Task();
      BalancedBlock block = new BalancedBlock(rows, Scratch.at(waitingBytes()));
      balance(task, block);
      for (int i = 0; i < columns.size(); i++) {
        multiply(task, block, columns.get(i), columns.get((i + 1) % columns.size()));
      }
      tasks.add(task);
    }
    return tasks;
  }

  private List<Task> balanceAll() {
    List<Task> tasks = new ArrayList<>();
    for (Range rows : blocks((long) TASKS_PER_THREAD * processor().threads())) {
      Task task = new Task();
      balance(task, sharedBlock(rows));
      tasks.add(task);
    }
    return tasks;
  }

  /** All but the last two panels of a thread's share make a series, as full ones follow them. */
  private List<Task> byPanels() {
    int threads = processor().threads();
    List<Range> columns = panels.panels();
    long parts =
        Math.max(
            fewestBlocks(),
            Math.min(
                rows() / MIN_ROWS,
                Range.ceilDiv((long) TASKS_PER_THREAD * threads, columns.size())));
    List<Task> tasks = new ArrayList<>();
    for (Range share : Range.upTo(columns.size()).split(threads)) {
      List<Range> own = columns.subList((int) share.start(), (int) share.end());
      for (Range rows : blocks(parts)) {
        for (int i = 0; i < own.size(); ) {
          Task task = Task.series(Math.max(1, own.size() - i - 2));
          multiply(task, sharedBlock(rows), own.get(i), own.get((i + 1) % own.size()));
          tasks.add(task);
          i += (int) task.repeats();
        }
      }
    }
    return tasks;
  }

  /** Cuts the rows into so many blocks of whole tiles. */
  private List<Range> blocks(long parts) {
    return Range.upTo(rows()).splitInUnits(tileRows(), parts);
  }

  private BalancedBlock sharedBlock(Range rows) {
    return new BalancedBlock(rows, new Location(balanced, bytesBefore(rows.start())));
  }

  private void balance(Task task, BalancedBlock block) {
    for (Range run : runs(block.rows.size())) {
      int rows = (int) Math.min(tileRows(), run.size());
      task.call(
          BalanceRows.of(tile(panels), rows, depth(), source().strideBytes(2)),
          run.size() / rows,
          List.of(
              block.copy.plus(bytesBefore(run.start())),
              source().at(0, 0, block.rows.start() + run.start(), 0),
              survey.at(result().size(3))));
    }
  }

  /** The sums of all slabs but the last wait in scratch memory. */
  private void multiply(Task task, BalancedBlock block, Range panel, Range nextPanel) {
    List<Range> slabs = panels.slabs();
    Strides waiting = new Strides(0, panels.rowBytes(panel), Float.BYTES);
    long tiles = Range.ceilDiv(block.rows.size(), tileRows());
    for (int i = 0; i < slabs.size(); i++) {
      Range slab = slabs.get(i);
      boolean last = i == slabs.size() - 1;
      Range comingPanel = last ? nextPanel : panel;
      Range comingSlab = slabs.get(last ? 0 : i + 1);
      long lines = slab.size() / BalancedTile.LINE;
      long prefetchStep =
          Math.min(
              BalancedTile.LINE * waiting.row(),
              Range.ceilDiv(panels.bytes(comingPanel, comingSlab), tiles * lines));
      SlabEnding ending = new SlabEnding(i == 0, last, waiting);
      Epilogue epilogue = ending.epilogue(() -> output().epilogue(result()).withinLine());
      for (Range run : runs(block.rows.size())) {
        int rows = (int) Math.min(tileRows(), run.size());
        Location sums = Scratch.at(run.start() * waiting.row());
        Location header = block.copy.plus(bytesBefore(run.start()));
        List<Location> addresses =
            ending.addresses(sums, () -> addresses(block.rows.start() + run.start(), panel));
        addresses.add(weights(panel, slab));
        addresses.add(
            weights(comingPanel, comingSlab).plus(run.start() / tileRows() * lines * prefetchStep));
        addresses.add(header);
        addresses.add(header.plus(tile(panels).bytesBefore(slab.start())));
        addresses.add(survey.at(panel.start()).striding(panels.pitch() * Float.BYTES));
        SizedJitKernel kernel =
            PairedGemmKernel.of(
                tile(panels),
                rows,
                (int) panel.size(),
                slab.size(),
                depth(),
                (int) prefetchStep,
                ending.first(),
                epilogue);
        task.call(kernel, run.size() / rows, addresses);
      }
    }
  }

  /** Cuts so many rows into those of the whole tiles, and any rest. */
  private List<Range> runs(long rows) {
    return Range.upTo(rows).cutAt(Math.max(1, rows / tileRows()) * tileRows());
  }

  private List<Location> addresses(long row, Range panel) {
    long[] index = {0, 0, row, panel.start()};
    List<Location> addresses = output().addresses(result().at(index), index);
    output().spread(addresses, 3, panels.pitch());
    return addresses;
  }

  private Location weights(Range panel, Range slab) {
    return plain.inputs().get(1).at(0).plus(panels.offset(panel, slab)).striding(panels.stride());
  }

  /** A block stays in the cache while the weights pass through. */
  private long maxBlockRows() {
    long fitting = processor().cacheBytes() * 3 / 5 / (panels.slab() * Float.BYTES);
    return Range.roundUp(Math.max(MIN_BLOCK_ROWS, Math.min(MAX_BLOCK_ROWS, fitting)), tileRows());
  }

  private long fewestBlocks() {
    return Range.ceilDiv(rows(), maxBlockRows());
  }

  private long waitingBytes() {
    return panels.slabs().size() > 1 ? maxBlockRows() * panels.width() * Float.BYTES : 0;
  }

  private int tileRows() {
    return tile(panels).rows();
  }

  private long rows() {
    return source().size(2);
  }

  private long depth() {
    return source().size(3);
  }

  /** Returns the size of the tiles before {@code row}, with which one begins. */
  private long bytesBefore(long row) {
    return row / tileRows() * tile(panels).bytesBefore(depth());
  }

  private StepOperand source() {
    return plain.inputs().get(0);
  }
}
