package dev.ingot.runtime.loops.index;

import static dev.ingot.runtime.layout.Transfers.PAGE_BYTES;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.Transfers;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.NativeBytes;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/**
 * Picks slices of a table that lies on disk, by the indices that are its one operand. It reads only
 * the pages that they name, in order, and those that lie close together at once.
 *
 * @param table the row-major layout of the table in its region
 * @param window the memory that pages pass through, which it locks while it runs
 */
public record PagedGather(Layout table, int axis, Supplier<Region> region, NativeBytes window)
    implements Loop {
  /** Reading over a gap of this size takes no longer than a second request would. */
  private static final long GAP_BYTES = 32 << 10;

  /** Where the table lies on disk. */
  public interface Region {
    /** Reads whole pages to the start of the window. */
    void read(long start, long bytes);
  }

  @Override
  public boolean movesRuns(Layout source, Layout result) {
    return true;
  }

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    return new BoundGather(this, result, operands.get(0));
  }

  private static final class BoundGather implements Runnable {
    private final PagedGather gather;
    private final Region region;
    private final Elements result;
    private final Elements indices;
    private final Elements window;
    private final int width;
    private final long sliceBytes;

    /** Each is an index times their number, plus its position among them. */
    private final long[] picks;

    /** The bytes of the region that the window holds. */
    private long start;

    private long end;

    BoundGather(PagedGather gather, Elements result, Elements indices) {
      this.gather = gather;
      this.region = gather.region.get();
      this.result = result;
      this.indices = indices;
      this.window = new Elements(gather.window, gather.table);
      this.width = gather.table.type().bytes();
      this.sliceBytes = gather.table.shape().from(gather.axis + 1).product() * width;
      this.picks = new long[Math.toIntExact(indices.layout().count())];
    }

    @Override
    public void run() {
      for (int i = 0; i < picks.length; i++) {
        long at = indices.layout().offset() + i;
        picks[i] = IndexLoops.checked(indices, at, gather.table, gather.axis) * picks.length + i;
      }
      Arrays.sort(picks);
      long slabs = result.layout().count() * width / sliceBytes / picks.length;
      synchronized (gather.window) {
        end = 0;
        for (long slab = 0; slab < slabs; slab++) {
          for (int i = 0; i < picks.length; i++) {
            copy(slab, i);
          }
        }
      }
    }

    private void copy(long slab, int pick) {
      long from = position(slab, pick);
      long to = (slab * picks.length + picks[pick] % picks.length) * sliceBytes;
      for (long done = 0; done < sliceBytes; ) {
        if (from + done < start || from + done >= end) {
          fetch(from + done, slab, pick);
        }
        long bytes = Math.min(sliceBytes - done, end - from - done);
        result.copyRun(
            result.layout().offset() + (to + done) / width,
            window,
            (from + done - start) / width,
            bytes / width);
        done += bytes;
      }
    }

    /** Reads from {@code first} to the end of a pick, and on over the picks that follow closely. */
    private void fetch(long first, long slab, int pick) {
      start = first & -PAGE_BYTES;
      long limit = start + gather.window.bytes();
      long wanted = position(slab, pick) + sliceBytes;
      for (int next = pick + 1;
          next < picks.length && wanted < limit && position(slab, next) <= wanted + GAP_BYTES;
          next++) {
        wanted = position(slab, next) + sliceBytes;
      }
      end = Math.min(limit, Transfers.wholePages(wanted));
      region.read(start, end - start);
    }

    private long position(long slab, int pick) {
      long slice = slab * gather.table.shape().get(gather.axis) + picks[pick] / picks.length;
      return gather.table.offset() * width + slice * sliceBytes;
    }
  }
}
