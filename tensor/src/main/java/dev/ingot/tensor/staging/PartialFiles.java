package dev.ingot.tensor.staging;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Names the files that are being written, and removes those that a dead process has left. A writer
 * locks its file, and the system drops the lock when the writer dies.
 */
public final class PartialFiles {
  /**
   * Some shared mounts keep each machine's locks to itself. So the partial file of another target,
   * which another machine may well be writing, must also be this old.
   */
  private static final Duration ABANDONED_AFTER = Duration.ofMinutes(10);

  /** The hash of the target's name, which 0.1.0 left out, and a UUID. */
  private static final Pattern NAME = Pattern.compile("\\.ingot-[-0-9a-f]{36,45}\\.partial");

  /**
   * The JVM keeps each name that it is to delete until it ends, which a service must not pay for.
   */
  private static final int MAX_DELETED_ON_EXIT = 10_000;

  /**
   * A folder is listed at every write, or if it is large, so that a write pays for so many names.
   */
  private static final int NAMES_PER_WRITE = 256;

  /**
   * This process's files. Closing any channel to one would drop its lock, so a sweep opens none.
   */
  private static final Set<String> OWN = ConcurrentHashMap.newKeySet();

  private static final AtomicLong CLAIMS = new AtomicLong();

  private static @Nullable Path lastSwept;
  private static long namesOwed;

  private PartialFiles() {}

  /** Returns a name in {@code folder} that no other writer of {@code target} has. */
  public static Path name(Path folder, Path target) {
    return folder.resolve(prefix(target) + UUID.randomUUID() + ".partial");
  }

  /**
   * Marks a new file as in use, until its channel closes and it is {@linkplain #release released}.
   * Returns false if a sweep has come first.
   */
  static boolean claim(Path partial, FileChannel channel) {
    if (!isNative(partial)) {
      return true;
    }
    OWN.add(nameOf(partial));
    if (CLAIMS.incrementAndGet() <= MAX_DELETED_ON_EXIT) {
      // Unlike a shutdown hook, this waits for the application's hooks, which may still be saving.
      partial.toFile().deleteOnExit();
    }
    try {
      return tryLock(channel, /* shared= */ false) && Files.exists(partial);
    } catch (IOException noLocks) {
      // Then no sweep can lock it either.
      return true;
    }
  }

  /** Deletes a file, unless it has been renamed. */
  static void release(Path partial) throws IOException {
    OWN.remove(nameOf(partial));
    Files.deleteIfExists(partial);
  }

  public static boolean isNative(Path file) {
    return file.getFileSystem().equals(FileSystems.getDefault());
  }

  /** Deletes the abandoned files in {@code folder}, as far as it can. */
  static void sweep(Path folder, Path target) {
    if (!isNative(folder) || !isDue(folder)) {
      return;
    }
    long names = 0;
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      for (Path file : files) {
        names++;
        if (NAME.matcher(nameOf(file)).matches() && !OWN.contains(nameOf(file))) {
          deleteIfAbandoned(file, target);
        }
      }
    } catch (IOException | DirectoryIteratorException unlistable) {
      // That does not hinder this write.
    }
    noteSweep(folder, names);
  }

  private static void deleteIfAbandoned(Path partial, Path target) {
    if (!Files.isRegularFile(partial)) {
      return;
    }
    try (FileChannel channel = FileChannel.open(partial)) {
      Instant written = Files.getLastModifiedTime(partial).toInstant();
      if ((nameOf(partial).startsWith(prefix(target))
              || written.isBefore(Instant.now().minus(ABANDONED_AFTER)))
          && tryLock(channel, /* shared= */ true)) {
        Files.delete(partial);
      }
    } catch (IOException ignored) {
      // The file is another user's, or has just been finished.
    }
  }

  /** Locks a byte that no file reaches, since on Windows a lock would keep readers out. */
  private static boolean tryLock(FileChannel channel, boolean shared) throws IOException {
    try {
      return channel.tryLock(Long.MAX_VALUE - 1, 1, shared) != null;
    } catch (OverlappingFileLockException heldInThisJvm) {
      return false;
    }
  }

  private static synchronized boolean isDue(Path folder) {
    namesOwed -= NAMES_PER_WRITE;
    return !folder.equals(lastSwept) || namesOwed <= 0;
  }

  private static synchronized void noteSweep(Path folder, long names) {
    lastSwept = folder;
    namesOwed = names;
  }

  private static String prefix(Path target) {
    return ".ingot-" + Integer.toHexString(nameOf(target).hashCode()) + "-";
  }

  private static String nameOf(Path file) {
    return String.valueOf(file.getFileName());
  }
}
