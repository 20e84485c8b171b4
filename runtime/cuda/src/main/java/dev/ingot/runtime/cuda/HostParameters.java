package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.GpuQueue;
import dev.ingot.runtime.cuda.driver.PinnedMemory;
import dev.ingot.runtime.cuda.driver.Transfer;
import dev.ingot.runtime.disk.Residency;
import dev.ingot.runtime.disk.ScratchFile;
import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.runtime.offload.ParameterOffload;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The packed parameters of an offloaded GPU model, in the host's memory or on disk. */
final class HostParameters implements AutoCloseable {
  private final ParameterOffload settings;
  private final Residency residency;
  private final Map<String, Home> homes = new HashMap<>();
  private final Holdings holdings = new Holdings();
  private @Nullable ScratchFile file;

  private sealed interface Home {
    long bytes();
  }

  /** The GPU copies from it directly. */
  private record Pinned(long bytes, PinnedMemory memory) implements Home {}

  /** It passes through pinned memory, a part at a time. */
  private sealed interface Staged extends Home {
    /** Returns what fills the start of {@code staging} with a part. */
    Runnable reader(long offset, long count, PageMemory staging);

    void write(long offset, long count, PageMemory staging);
  }

  private record Pageable(long bytes, PageMemory memory) implements Staged {
    @Override
    public Runnable reader(long offset, long count, PageMemory staging) {
      return memory.span().slice(offset, count).copier(staging.span().slice(0, count));
    }

    @Override
    public void write(long offset, long count, PageMemory staging) {
      staging.span().copier(memory.span().slice(offset, count)).run();
    }
  }

  private record OnDisk(long bytes, ScratchFile.Region region) implements Staged {
    @Override
    public Runnable reader(long offset, long count, PageMemory staging) {
      return () -> region.read(offset, staging, 0, count);
    }

    @Override
    public void write(long offset, long count, PageMemory staging) {
      region.write(offset, staging, 0, count);
    }
  }

  /** Holds no parameter yet. */
  HostParameters(ParameterOffload settings, Residency residency) {
    this.settings = settings;
    this.residency = residency;
  }

  ParameterOffload settings() {
    return settings;
  }

  Residency residency() {
    return residency;
  }

  long bytes(String name) {
    return home(name).bytes();
  }

  /** Copies a buffer that was made from the weight at {@code weightOffset} to its home. */
  void take(
      String name,
      long weightOffset,
      DeviceMemory buffer,
      long bytes,
      GpuQueue queue,
      Staging staging) {
    Home home = newHome(weightOffset, bytes);
    homes.put(name, home);
    if (home instanceof Pinned pinned) {
      queue.download(new Transfer(pinned.memory(), 0, buffer, 0, bytes));
      queue.await();
      return;
    }
    for (long done = 0; done < bytes; done += staging.bytes()) {
      long count = Math.min(staging.bytes(), bytes - done);
      queue.download(staging.with(buffer, done, count));
      queue.await();
      ((Staged) home).write(done, count, staging.pages());
    }
  }

  /** Lists the actions that bring a parameter to {@code offset} in {@code target}, and wait. */
  List<Runnable> upload(
      String name, DeviceMemory target, long offset, GpuQueue queue, Staging staging) {
    Home home = home(name);
    List<Runnable> actions = new ArrayList<>();
    long most = home instanceof Pinned ? settings.bufferBytes() : staging.bytes();
    for (long done = 0; done < home.bytes(); done += most) {
      long count = Math.min(most, home.bytes() - done);
      Transfer part;
      if (home instanceof Staged staged) {
        actions.add(staged.reader(done, count, staging.pages()));
        part = staging.with(target, offset + done, count);
      } else {
        part = new Transfer(((Pinned) home).memory(), done, target, offset + done, count);
      }
      actions.add(() -> queue.upload(part));
      actions.add(queue::await);
    }
    return actions;
  }

  @Override
  public void close() {
    holdings.close();
  }

  private Home home(String name) {
    return Objects.requireNonNull(homes.get(name), name);
  }

  private Home newHome(long weightOffset, long bytes) {
    if (residency.isOnDisk(weightOffset)) {
      if (file == null) {
        file =
            holdings.add(ScratchFile.create(settings.nvmePath().orElseThrow()), ScratchFile::close);
      }
      return new OnDisk(bytes, file.reserve(bytes));
    }
    return settings.pinMemory()
        ? new Pinned(bytes, holdings.add(new PinnedMemory(bytes), PinnedMemory::close))
        : new Pageable(bytes, holdings.add(new PageMemory(bytes), PageMemory::close));
  }
}
