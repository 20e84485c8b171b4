package dev.ingot.runtime.tiling.gemm;

import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.gemm.DecompressPanel;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Multiplies many rows of floats by compressed weights. A task turns a slab of one panel into
 * floats in its scratch memory, and then runs the microkernel of any other matmul.
 */
final class DecompressingGemm extends CompressedGemm {
  /** So many rows hide the cost of decompressing, even if they outgrow the cache. */
  private static final int MIN_BLOCK_ROWS = 144;

  private static final int MAX_BLOCK_ROWS = 448;

  DecompressingGemm(StepOperand source, CompressedPanels weights, Output output) {
    super(source, weights, output);
  }

  @Override
  public String algorithm() {
    return "decompressed_panels";
  }

  /** It holds the floats of a slab, and then the sums of the slabs before. */
  @Override
  public long scratchBytes() {
    return (slab() + MAX_BLOCK_ROWS) * weights.panels().width() * Float.BYTES;
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of(format(), weights.panels()));
  }

  @Override
  public List<List<Task>> phases() {
    int width = weights.panels().width();
    long columns = result().size(3);
    long whole = columns / width;
    long inCache = processor().cacheBytes() / 3 / (slab() * Float.BYTES);
    long most = Math.max(MIN_BLOCK_ROWS, Math.min(MAX_BLOCK_ROWS, inCache));
    List<Task> tasks = new ArrayList<>();
    for (Rows rows : rowBlocks(most, GemmKernel.maxRows(processor().isa(), width))) {
      if (whole > 0) {
        tasks.add(multiply(rows, new Range(0, width), whole));
      }
      if (whole * width < columns) {
        tasks.add(multiply(rows, new Range(whole * width, columns), 1));
      }
    }
    return List.of(shared(tasks));
  }

  /** Returns the channels of each slab but the last: whole groups, whose floats fit the cache. */
  private long slab() {
    long bytes = (long) format().channels() * weights.panels().width() * Float.BYTES;
    long slabs = Range.ceilDiv(bytes, processor().cacheBytes() / 4);
    long group = (long) format().block() * format().blocksInGroup();
    long channels = Range.roundUp(Range.ceilDiv(format().channels(), slabs), group);
    return Math.min(format().channels(), channels);
  }

  /** Returns a series of tasks, one for each panel from {@code panel} on. */
  private Task multiply(Rows rows, Range panel, long repeats) {
    Task task = Task.series(repeats);
    Strides waiting = new Strides(0, weights.panels().rowBytes(panel), Float.BYTES);
    Location sums = Scratch.at(slab() * waiting.row());
    long first = rows.range().start();
    for (Range slab : Range.upTo(format().channels()).cutAt(slab())) {
      SlabEnding ending = SlabEnding.of(slab, format().channels(), waiting);
      Epilogue epilogue = ending.epilogue(() -> output().epilogue(result()));
      List<Location> addresses =
          ending.addresses(sums, () -> addresses(rows, first, panel.start(), panel.size()));
      Location line = source.at(rows.image(), rows.line(), 0, slab.start());
      decompress(task, panel, slab, rows.range().size())
          .add(task, rows.range(), List.of(line), epilogue, addresses);
    }
    return task;
  }

  /** Adds the call that decompresses a slab, and returns the GEMM of {@code rows} by its floats. */
  private PanelGemm decompress(Task task, Range panel, Range slab, long rows) {
    CompressedFormat part = format().withChannels((int) slab.size());
    int firstWord = format().groupStart((int) slab.start() / format().block());
    Location words = weights.at(panel, firstWord).striding(weights.panels().stride());
    task.call(
        SizedJitKernel.of(new DecompressPanel(part, (int) panel.size())),
        1,
        List.of(Scratch.at(0), words));
    long rowBytes = weights.panels().rowBytes(panel);
    PanelGemm gemm =
        new PanelGemm(
            processor().isa(),
            panel.size(),
            slab.size(),
            Output.strides(source),
            WindowAxis.POINT,
            Scratch.at(0),
            rowBytes);
    long bytes = part.words() * rowBytes;
    return gemm.prefetching(words.plus(bytes), bytes, gemm.tiles(rows), 1);
  }
}
