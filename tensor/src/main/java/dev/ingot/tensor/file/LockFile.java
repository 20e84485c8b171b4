package dev.ingot.tensor.file;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.staging.Links;
import dev.ingot.tensor.staging.PartialFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * An empty file that one thread of one process holds at a time, and deletes when it is done. The
 * system drops the lock of a process that is killed, and the next holder takes over its file.
 */
public final class LockFile implements AutoCloseable {
  private static final long POLL_MILLIS = 20;

  /** Closing any channel to a file drops the process's lock on it, so only its holder opens one. */
  private static final Map<Path, Thread> HOLDERS = new ConcurrentHashMap<>();

  private final Path file;
  private final List<FileChannel> channels = new ArrayList<>();

  private LockFile(Path file) {
    this.file = file;
  }

  /**
   * Returns the name of the hidden lock that guards a file, or all whose names start as it does.
   */
  public static Path beside(Path guarded) {
    return guarded.resolveSibling("." + guarded.getFileName() + ".lock");
  }

  /** Takes the lock unless another has it. It makes the file and its folder if need be. */
  public static Optional<LockFile> tryTake(Path file) {
    try {
      return tryTakeAt(canonical(file));
    } catch (IOException e) {
      throw IngotException.writing(Objects.requireNonNullElse(file.getParent(), file), e);
    }
  }

  /**
   * Does some work while nobody else does this for the same file, by whatever link. It waits for
   * one who does. The work may nest another such call.
   */
  public static void holding(Path guarded, Runnable work) {
    try {
      Path file = canonical(beside(Links.follow(guarded)));
      if (!PartialFiles.isNative(file) || Thread.currentThread().equals(HOLDERS.get(file))) {
        work.run();
        return;
      }
      Optional<LockFile> taken = tryTakeAt(file);
      for (; taken.isEmpty(); taken = tryTakeAt(file)) {
        Thread.sleep(POLL_MILLIS);
      }
      LockFile lock = taken.get();
      try (lock) {
        work.run();
      }
    } catch (IOException e) {
      throw IngotException.writing(guarded, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IngotException(guarded + ": the wait for another writer was interrupted", e);
    }
  }

  @Override
  public void close() {
    if (channels.isEmpty()) {
      return;
    }
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      // The next holder takes it over.
    } finally {
      closeChannels();
      HOLDERS.remove(file);
    }
  }

  private static Path canonical(Path file) throws IOException {
    return Links.createFolderOf(file).toRealPath().resolve(file.getFileName());
  }

  private static Optional<LockFile> tryTakeAt(Path file) throws IOException {
    if (HOLDERS.putIfAbsent(file, Thread.currentThread()) != null) {
      return Optional.empty();
    }
    LockFile lock = new LockFile(file);
    boolean held = false;
    try {
      held = lock.acquire();
      return held ? Optional.of(lock) : Optional.empty();
    } finally {
      if (!held) {
        lock.closeChannels();
        HOLDERS.remove(file);
      }
    }
  }

  private boolean acquire() throws IOException {
    while (tryLock(open(StandardOpenOption.CREATE))) {
      if (isStillNamed()) {
        return true;
      }
      closeChannels();
    }
    return false;
  }

  private static boolean tryLock(FileChannel channel) throws IOException {
    try {
      return channel.tryLock() != null;
    } catch (OverlappingFileLockException heldUnderAnotherClassLoader) {
      return false;
    }
  }

  /**
   * Tells whether the name still leads to the file that was locked, which its last holder may have
   * deleted meanwhile. Java shows no channel's inode, but it refuses to lock one file twice.
   */
  private boolean isStillNamed() throws IOException {
    try {
      open(StandardOpenOption.WRITE).tryLock();
      return false;
    } catch (NoSuchFileException deleted) {
      return false;
    } catch (OverlappingFileLockException sameFile) {
      return true;
    }
  }

  private FileChannel open(StandardOpenOption option) throws IOException {
    FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE, option);
    channels.add(channel);
    return channel;
  }

  private void closeChannels() {
    for (FileChannel channel : channels) {
      try {
        channel.close();
      } catch (IOException e) {
        // Nothing was written, and the descriptor is gone with its lock.
      }
    }
    channels.clear();
  }
}
