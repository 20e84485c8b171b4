package dev.ingot.tensor.file;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An empty file that one thread of one process holds at a time. The system drops the lock of a
 * process that is killed. The file stays, since removing it would let two hold one name.
 */
public final class LockFile implements AutoCloseable {
  private static final long POLL_MILLIS = 20;

  /** Closing any channel to a file drops the process's lock on it, so no second one is opened. */
  private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

  private final Path file;
  private @Nullable FileChannel channel;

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
      Path folder = Objects.requireNonNull(file.toAbsolutePath().getParent());
      // A link to a folder would be refused.
      Path made = Files.isDirectory(folder) ? folder : Files.createDirectories(folder);
      LockFile lock = new LockFile(made.toRealPath().resolve(file.getFileName()));
      return HELD.add(lock.file) && lock.acquire() ? Optional.of(lock) : Optional.empty();
    } catch (IOException e) {
      throw IngotException.writing(Objects.requireNonNullElse(file.getParent(), file), e);
    }
  }

  /** Waits for the lock, and takes it. */
  public static LockFile take(Path file) {
    try {
      Optional<LockFile> lock = tryTake(file);
      for (; lock.isEmpty(); lock = tryTake(file)) {
        Thread.sleep(POLL_MILLIS);
      }
      return lock.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IngotException(file + ": the wait for this lock was interrupted", e);
    }
  }

  @Override
  public void close() {
    try {
      if (channel != null) {
        channel.close();
      }
    } catch (IOException e) {
      // Nothing was written, and the descriptor is gone with its lock.
    } finally {
      HELD.remove(file);
    }
  }

  private boolean acquire() throws IOException {
    boolean locked = false;
    try {
      channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      locked = channel.tryLock() != null;
      return locked;
    } finally {
      if (!locked) {
        close();
      }
    }
  }
}
