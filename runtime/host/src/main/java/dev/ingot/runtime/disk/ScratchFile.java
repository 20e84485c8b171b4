package dev.ingot.runtime.disk;

import static dev.ingot.runtime.offheap.PageMemory.PAGE_BYTES;

import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * A file that lasts as long as it is open, and is read and written by position in whole pages.
 *
 * <ul>
 *   <li>It has no name once it is open, so even a killed process leaves nothing behind.
 *   <li>Transfers bypass the page cache where the file system allows it, so the file costs no
 *       memory but a checksum for each page. A read checks those.
 *   <li>Any number of threads may transfer at once, each with its own memory. A transfer allocates
 *       nothing. Interrupting a thread that is in one closes the file.
 * </ul>
 *
 * <pre>{@code
 * try (ScratchFile file = ScratchFile.create(folder);
 *     PageMemory memory = new PageMemory(bytes)) {
 *   ScratchFile.Region region = file.reserve(bytes);
 *   region.write(0, memory, 0, bytes);
 *   region.read(0, memory, 0, bytes);
 * }
 * }</pre>
 */
public final class ScratchFile implements AutoCloseable {
  /** Transfers go in runs of this size, each summed as it comes. Smaller ones cost more time. */
  private static final int RUN_BYTES = 8 << 20;

  private static final ThreadLocal<PageSums> SUMS = ThreadLocal.withInitial(PageSums::new);

  private final Path folder;
  private final FileChannel channel;
  private long length;

  ScratchFile(Path folder, FileChannel channel) {
    this.folder = folder;
    this.channel = channel;
  }

  /**
   * Makes an empty file in {@code folder}, and the folder if need be.
   *
   * @throws IngotException if that fails
   */
  public static ScratchFile create(Path folder) {
    try {
      if (!Files.isDirectory(folder)) {
        Files.createDirectories(folder);
      }
      return new ScratchFile(folder, open(folder));
    } catch (IOException failure) {
      throw IngotException.writing(folder, failure);
    }
  }

  /**
   * Sets aside {@code bytes}, rounded up to whole pages. The disk is taken when they are written.
   */
  public synchronized Region reserve(long bytes) {
    Region region = new Region(length, PageMemory.wholePages(bytes));
    length += region.bytes();
    return region;
  }

  @Override
  public void close() {
    try {
      channel.close();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  private static FileChannel open(Path folder) throws IOException {
    Optional<OpenOption> direct = directOption();
    if (direct.isPresent()) {
      try {
        if (PAGE_BYTES % Files.getFileStore(folder).getBlockSize() == 0) {
          return open(folder, Set.of(direct.get()));
        }
      } catch (IOException | UnsupportedOperationException notHere) {
        // Some file systems only work through the page cache. Any other fault will come again.
      }
    }
    return open(folder, Set.of());
  }

  private static FileChannel open(Path folder, Set<OpenOption> further) throws IOException {
    Path path = folder.resolve("ingot-" + UUID.randomUUID() + ".scratch");
    Set<OpenOption> options = new HashSet<>(further);
    options.add(StandardOpenOption.CREATE_NEW);
    options.add(StandardOpenOption.READ);
    options.add(StandardOpenOption.WRITE);
    // On Unix this unlinks the file at once, and Windows deletes it when the process ends.
    options.add(StandardOpenOption.DELETE_ON_CLOSE);
    try {
      return FileChannel.open(path, options);
    } catch (IOException | RuntimeException failure) {
      // Linux makes the file before it finds that it cannot be used directly.
      Files.deleteIfExists(path);
      throw failure;
    }
  }

  /** Finds the JDK's name for {@code O_DIRECT}, whose module a trimmed Java runtime may lack. */
  private static Optional<OpenOption> directOption() {
    try {
      Class<?> options = Class.forName("com.sun.nio.file.ExtendedOpenOption");
      return Optional.of((OpenOption) options.getField("DIRECT").get(null));
    } catch (ReflectiveOperationException absent) {
      return Optional.empty();
    }
  }

  /**
   * Some pages of the file. In a transfer, both offsets are multiples of {@link
   * PageMemory#PAGE_BYTES}, and the length is rounded up to one.
   */
  public final class Region {
    private final long start;
    private final int[] checksums;

    private Region(long start, long bytes) {
      this.start = start;
      this.checksums = new int[Math.toIntExact(bytes / PAGE_BYTES)];
    }

    public long bytes() {
      return (long) checksums.length * PAGE_BYTES;
    }

    /**
     * Writes {@code count} bytes from {@code offset} on, which {@code memory} has from {@code at}.
     *
     * @throws IngotException if the disk is full or fails
     */
    public void write(long offset, PageMemory memory, long at, long count) {
      long total = checked(offset, memory, at, count);
      try {
        transfer(offset, memory, at, total, /* writing= */ true);
      } catch (IOException failure) {
        throw new IngotException(
            "%s: a scratch file cannot be written up to %d bytes: %s. Free some space there, or choose another nvme_path"
                .formatted(folder, start + offset + total, cause(failure)),
            failure);
      }
    }

    /**
     * Reads {@code count} bytes from {@code offset} on into {@code memory}, from {@code at}.
     *
     * @throws IngotException if the disk fails, or gives anything but what was written there last
     */
    public void read(long offset, PageMemory memory, long at, long count) {
      try {
        transfer(offset, memory, at, checked(offset, memory, at, count), /* writing= */ false);
      } catch (IOException failure) {
        throw new IngotException(
            folder + ": a scratch file cannot be read: " + cause(failure), failure);
      }
    }

    private void transfer(long offset, PageMemory memory, long at, long total, boolean writing)
        throws IOException {
      for (long done = 0; done < total; ) {
        ByteBuffer run = memory.window(at + done, Math.min(RUN_BYTES, total - done));
        int first = run.position();
        int pages = run.remaining() / PAGE_BYTES;
        while (run.hasRemaining()) {
          long position = start + offset + done + run.position() - first;
          if (writing) {
            channel.write(run, position);
          } else if (channel.read(run, position) < 0 || run.position() % PAGE_BYTES != 0) {
            throw damaged("it ends before byte " + (start + offset + total));
          }
        }
        int[] sums = SUMS.get().of(run, first, pages);
        if (writing) {
          System.arraycopy(sums, 0, checksums, page(offset + done), pages);
        } else {
          check(sums, pages, offset + done);
        }
        done += (long) pages * PAGE_BYTES;
      }
    }

    private void check(int[] found, int pages, long offset) {
      int changed = Arrays.mismatch(found, 0, pages, checksums, page(offset), page(offset) + pages);
      if (changed >= 0) {
        long position = start + offset + (long) changed * PAGE_BYTES;
        throw damaged("the page at byte " + position + " has changed");
      }
    }

    private static int page(long offset) {
      return (int) (offset / PAGE_BYTES);
    }

    /** Returns the length of a transfer in whole pages. */
    private long checked(long offset, PageMemory memory, long at, long count) {
      long total = PageMemory.wholePages(count);
      if ((offset | at) % PAGE_BYTES != 0
          || (offset | at | count) < 0
          || offset > bytes() - total
          || at > memory.span().bytes() - total) {
        throw new IllegalArgumentException(
            "no whole pages: %d bytes at %d of %d in the file, and at %d of %d in memory"
                .formatted(count, offset, bytes(), at, memory.span().bytes()));
      }
      return total;
    }

    private IngotException damaged(String how) {
      return new IngotException(folder + ": a scratch file is damaged: " + how);
    }

    private static String cause(IOException failure) {
      return failure.getMessage() == null ? failure.toString() : failure.getMessage();
    }
  }
}
