package dev.ingot.executor.train.update;

import dev.ingot.runtime.disk.ScratchFile;
import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.OptimizerOffload;
import dev.ingot.tensor.IngotException;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Chunks of bytes that start as zeros and are visited in turn, again and again. On a disk, a chunk
 * always passes through the same buffer, so ordering each buffer's transfers is enough. In memory,
 * each chunk has a buffer of its own.
 */
final class ChunkRing implements AutoCloseable {
  private final int chunks;
  private final long chunkBytes;
  private final OptimizerOffload settings;
  private final List<ChunkBuffer> buffers = new ArrayList<>();
  private final ExecutorService transfers = Executors.newFixedThreadPool(2, ChunkRing::newThread);
  private @Nullable ScratchFile file;

  /** A chunk that is not here has never been written, and is all zeros. */
  private final Map<Integer, ScratchFile.Region> written = new HashMap<>();

  private final class ChunkBuffer {
    final PageMemory memory = new PageMemory(chunkBytes);

    /** The chunk that the buffer holds once its transfers have ended. */
    int chunk = -1;

    CompletableFuture<Void> pending = CompletableFuture.completedFuture(null);

    void transfer(Runnable transfer, boolean pipelined) {
      pending = pending.thenRunAsync(transfer, transfers);
      if (!pipelined) {
        await();
      }
    }

    void load(int wanted, boolean pipelined) {
      ScratchFile.Region region = written.get(wanted);
      chunk = wanted;
      transfer(
          region == null ? this::clear : () -> region.read(0, memory, 0, chunkBytes), pipelined);
    }

    void await() {
      try {
        pending.join();
      } catch (CompletionException e) {
        throw e.getCause() instanceof IngotException failure ? failure : e;
      }
    }

    ByteBuffer bytes() {
      return memory.span().buffer(0, (int) chunkBytes);
    }

    private void clear() {
      LongBuffer words = bytes().asLongBuffer();
      while (words.hasRemaining()) {
        words.put(0);
      }
    }
  }

  ChunkRing(int chunks, long chunkBytes, OptimizerOffload settings, Consumer<String> notices) {
    this.chunks = chunks;
    this.chunkBytes = PageMemory.wholePages(chunkBytes);
    this.settings = settings;
    boolean onDisk = settings.device() == OffloadDevice.NVME;
    try {
      while (buffers.size() < (onDisk ? Math.min(chunks, settings.bufferCount()) : chunks)) {
        buffers.add(new ChunkBuffer());
      }
      if (settings.pinMemory() && !buffers.stream().allMatch(buffer -> buffer.memory.pin())) {
        notices.accept("the system does not let the optimiser's buffers be pinned; see ulimit -l");
      }
      file = onDisk ? ScratchFile.create(settings.nvmePath().orElseThrow()) : null;
      // Writing it all finds a disk that is too small before any training is lost.
      for (int chunk = 0; chunk < chunks && !settings.fastInit(); chunk++) {
        take(chunk);
        release(chunk, true);
      }
    } catch (RuntimeException failure) {
      close();
      throw failure;
    }
  }

  int chunks() {
    return chunks;
  }

  /** Returns a chunk's bytes, which are the caller's until {@link #release}. */
  ByteBuffer take(int chunk) {
    ChunkBuffer buffer = bufferOf(chunk);
    if (buffer.chunk != chunk) {
      buffer.load(chunk, false);
    }
    buffer.await();
    return buffer.bytes();
  }

  void release(int chunk, boolean changed) {
    ScratchFile scratch = file;
    if (scratch == null) {
      return;
    }
    ChunkBuffer buffer = bufferOf(chunk);
    if (changed) {
      ScratchFile.Region region =
          written.computeIfAbsent(chunk, any -> scratch.reserve(chunkBytes));
      buffer.transfer(
          () -> region.write(0, buffer.memory, 0, chunkBytes), settings.pipelineWrite());
    }
    int next = chunk + buffers.size() < chunks ? chunk + buffers.size() : chunk % buffers.size();
    if (settings.pipelineRead() && next != chunk) {
      buffer.load(next, true);
    }
  }

  /** A transfer that fails now concerns nothing that will be read again. */
  @Override
  public void close() {
    for (ChunkBuffer buffer : buffers) {
      buffer.pending.exceptionally(failure -> null).join();
      buffer.memory.close();
    }
    transfers.shutdown();
    if (file != null) {
      file.close();
    }
  }

  private ChunkBuffer bufferOf(int chunk) {
    return buffers.get(chunk % buffers.size());
  }

  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(work, "ingot-optimizer-offload");
    thread.setDaemon(true);
    return thread;
  }
}
