package dev.ingot.runtime.plan;

import dev.ingot.runtime.disk.Residency;
import dev.ingot.runtime.disk.ScratchFile;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.index.PagedGather;
import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueSource;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.OffloadedWeights;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.weights.Weights;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The constants that come from offloaded weights. Each is packed and written to a scratch file on
 * first use, one at a time. All streams and plans share a model's instance.
 */
public final class DiskConstants implements OffloadedWeights, AutoCloseable {
  /** The most that a gather reads at once. */
  private static final long WINDOW_BYTES = 1 << 20;

  private final Weights weights;
  private final ParameterOffload settings;
  private final Residency residency;
  private final ScratchFile file;

  /** Makes the constants and knows their packings, but holds none. */
  private final Constants maker;

  private final Map<Constant, ScratchFile.Region> written = new HashMap<>();

  /**
   * Regions whose writing failed, which a later attempt takes again instead of growing the file.
   */
  private final Map<Constant, ScratchFile.Region> unwritten = new HashMap<>();

  private @Nullable PageMemory window;

  /**
   * Opens a scratch file where {@code settings} say. It reads {@code weights}, without owning them.
   */
  public DiskConstants(Weights weights, ParameterOffload settings, Residency residency) {
    this.weights = weights;
    this.settings = settings;
    this.residency = residency;
    this.maker = new Constants(weights);
    this.file = ScratchFile.create(settings.nvmePath().orElseThrow());
  }

  public ParameterOffload settings() {
    return settings;
  }

  @Override
  public long bufferBytes() {
    return settings.bufferBytes();
  }

  /** Decides for each new weight of {@code program} whether it lies on disk or in memory. */
  public void place(Program program) {
    Map<Long, Long> elements = new HashMap<>();
    Stream.concat(
            program.nodes().stream().flatMap(node -> node.operands().stream()),
            program.outputs().stream())
        .map(Value::root)
        .forEach(
            value -> {
              if (value.origin() instanceof ValueSource.Weight weight) {
                elements.merge(weight.offset(), value.shape().product(), Math::max);
              }
            });
    residency.decide(elements);
  }

  @Override
  public boolean holds(Value value) {
    ValueSource origin = value.root().origin();
    return origin instanceof ValueSource.Weight weight
        ? residency.isOnDisk(weight.offset())
        : origin instanceof ValueSource.Excerpt excerpt && residency.isOnDisk(excerpt.offset());
  }

  @Override
  public boolean holds(Storage storage) {
    return storage instanceof Constant constant
        && constant.weight().stream().anyMatch(residency::isOnDisk);
  }

  @Override
  public synchronized Loop gather(StepOperand table, int axis) {
    if (window == null) {
      window = new PageMemory(Math.min(WINDOW_BYTES, settings.bufferBytes()));
    }
    PageMemory pages = window;
    Supplier<PagedGather.Region> reader =
        () -> {
          ScratchFile.Region region = region((Constant) table.storage());
          return (start, bytes) -> region.read(start, pages, 0, bytes);
        };
    return new PagedGather(table.layout(), axis, reader, pages.span());
  }

  List<Descriptor.Packed> packings(StepOperand source) {
    return maker.packings(source);
  }

  synchronized ScratchFile.Region region(Constant constant) {
    ScratchFile.Region region = written.get(constant);
    if (region == null) {
      region = unwritten.computeIfAbsent(constant, any -> file.reserve(constant.bytes()));
      write(constant, region);
      unwritten.remove(constant);
      written.put(constant, region);
      maker.notePacking(constant);
    }
    return region;
  }

  @Override
  public synchronized void close() {
    if (window != null) {
      window.close();
    }
    file.close();
  }

  private void write(Constant constant, ScratchFile.Region region) {
    long bytes = constant.bytes();
    if (!(constant instanceof Constant.Stored stored)) {
      try (PageMemory packed = new PageMemory(bytes)) {
        maker.makeInto(packed.span().slice(0, bytes), constant);
        region.write(0, packed, 0, bytes);
      }
      return;
    }
    // A plain weight, such as a table, may be of any size.
    try (PageMemory part = new PageMemory(Math.min(bytes, settings.bufferBytes()))) {
      for (long done = 0; done < bytes; done += part.span().bytes()) {
        long count = Math.min(part.span().bytes(), bytes - done);
        weights.read(stored.offset() + done, part.span().slice(0, count));
        region.write(done, part, 0, count);
      }
    }
  }
}
