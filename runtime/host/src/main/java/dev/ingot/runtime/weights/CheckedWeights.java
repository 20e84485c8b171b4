package dev.ingot.runtime.weights;

import static dev.ingot.tensor.file.WeightFormat.CHECKED_BYTES;
import static dev.ingot.tensor.file.WeightFormat.HEADER_BYTES;

import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.WeightFormat;
import java.nio.ByteBuffer;
import java.util.OptionalLong;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;

/** Weights that compare each block that is read with the checksum that the file has for it. */
final class CheckedWeights implements Weights {
  /** Whole blocks are read in runs of so many, which are summed while they are in the cache. */
  private static final int RUN_BLOCKS = 8;

  private final Weights file;
  private final String place;

  /** Where the weights end and their checksums start. */
  private final long end;

  private final int[] checksums;
  private final long identity;

  /** The last block of which only a part was wanted. The next read often starts in it. */
  private final NativeMemory spare;

  private long spareStart = -1;

  private CheckedWeights(Weights file, String place, long end) {
    this.file = file;
    this.place = place;
    this.end = end;
    int bytes = Math.toIntExact(file.length() - end);
    this.checksums = new int[bytes / Integer.BYTES];
    try (NativeMemory table = new NativeMemory(bytes)) {
      file.read(end, table.span());
      table.span().buffer(0, bytes).asIntBuffer().get(checksums);
      CRC32 all = new CRC32();
      all.update(table.span().buffer(0, bytes));
      this.identity = all.getValue();
    }
    this.spare = new NativeMemory(CHECKED_BYTES);
  }

  /** Takes over {@code file}, and checks what is read from it if it has checksums. */
  static Weights of(Weights file, String place) {
    try (NativeMemory memory = new NativeMemory(HEADER_BYTES)) {
      byte[] header = new byte[HEADER_BYTES];
      file.read(0, memory.span());
      memory.span().buffer(0, HEADER_BYTES).get(header);
      OptionalLong end = WeightFormat.checksumsOffset(header, place);
      return end.isPresent() ? new CheckedWeights(file, place, end.getAsLong()) : file;
    } catch (RuntimeException failure) {
      file.close();
      throw failure;
    }
  }

  /** Returns the CRC-32 of the checksums, which stands for all weights without reading them. */
  long identity() {
    return identity;
  }

  @Override
  public long length() {
    return end;
  }

  @Override
  public void read(long offset, Span target) {
    for (long done = 0; done < target.bytes(); ) {
      long position = offset + done;
      long left = target.bytes() - done;
      int within = (int) ((position - HEADER_BYTES) % CHECKED_BYTES);
      if (within == 0 && left >= CHECKED_BYTES) {
        long bytes = Math.min(RUN_BLOCKS, left / CHECKED_BYTES) * CHECKED_BYTES;
        readBlocks(position, target.slice(done, bytes));
        done += bytes;
      } else {
        int bytes = (int) Math.min(left, CHECKED_BYTES - within);
        readPart(position - within, within, target.buffer(done, bytes));
        done += bytes;
      }
    }
  }

  @Override
  public void close() {
    spare.close();
    file.close();
  }

  /** Fills {@code target} from {@code within} the block at {@code start}. */
  private synchronized void readPart(long start, int within, ByteBuffer target) {
    Span block = spare.span().slice(0, Math.min(CHECKED_BYTES, end - start));
    if (spareStart != start) {
      spareStart = -1;
      readBlocks(start, block);
      spareStart = start;
    }
    target.put(block.buffer(within, target.remaining()));
  }

  private void readBlocks(long start, Span target) {
    file.read(start, target);
    CRC32C sum = new CRC32C();
    ByteBuffer run = target.buffer(0, RUN_BLOCKS * CHECKED_BYTES);
    for (int at = 0; at < run.capacity(); at += CHECKED_BYTES) {
      sum.reset();
      sum.update(run.limit(Math.min(at + CHECKED_BYTES, run.capacity())));
      if ((int) sum.getValue() != checksums[(int) ((start + at - HEADER_BYTES) / CHECKED_BYTES)]) {
        throw new IngotException(
            "%s: is damaged between bytes %d and %d; copy or compile the model again"
                .formatted(place, start + at, start + run.limit()));
      }
    }
  }
}
