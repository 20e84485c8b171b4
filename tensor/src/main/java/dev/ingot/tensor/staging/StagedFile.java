package dev.ingot.tensor.staging;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Optional;

/**
 * The next contents of a file, under a temporary name that no other writer has. A commit forces
 * them to the disk and renames them over the file, so readers and crashes find the old contents or
 * the new. A symbolic link is written through, and the file keeps its permissions and its owners.
 */
public final class StagedFile implements Closeable {
  private final Path target;
  private final Path partial;
  private final FileChannel channel;

  private StagedFile(Path target, Path partial, FileChannel channel) {
    this.target = target;
    this.partial = partial;
    this.channel = channel;
  }

  /**
   * Stages a file in its own folder, which is made if need be, and swept of what killed writers
   * have left.
   *
   * @param template lends its permissions, if it exists and {@code file} does not
   */
  public static StagedFile beside(Path file, Path template) throws IOException {
    Path target = Links.follow(file);
    Path folder = Links.createFolderOf(target);
    PartialFiles.sweep(folder, target);
    return create(folder, target, template);
  }

  /**
   * As {@link #beside}, but in a folder on the same file system that the caller keeps clean. A link
   * may lead to another file system, so that is still staged beside its target.
   */
  public static StagedFile in(Path scratch, Path file, Path template) throws IOException {
    return Files.isSymbolicLink(file) ? beside(file, template) : create(scratch, file, template);
  }

  private static StagedFile create(Path folder, Path target, Path template) throws IOException {
    Optional<Permissions> permissions = Permissions.of(Files.exists(target) ? target : template);
    while (true) {
      Path partial = PartialFiles.name(folder, target);
      StagedFile staged = new StagedFile(target, partial, Permissions.create(partial, permissions));
      permissions.ifPresent(kept -> kept.applyTo(partial));
      if (PartialFiles.claim(partial, staged.channel)) {
        return staged;
      }
      staged.close();
    }
  }

  /** Returns the channel to write to, which the caller leaves open. */
  public FileChannel channel() {
    return channel;
  }

  /** Replaces the file. Once this returns, the new contents survive the machine's failure. */
  public void commit() throws IOException {
    channel.force(true);
    if (!PartialFiles.isNative(partial)) {
      // A ZIP file system makes an entry only when its channel closes.
      channel.close();
    }
    Path folder = Links.createFolderOf(target);
    Files.move(
        partial, target, StandardCopyOption.ATOMIC_MOVE, StandardCopyOption.REPLACE_EXISTING);
    try (FileChannel names = FileChannel.open(folder, StandardOpenOption.READ)) {
      names.force(true);
    } catch (IOException unsupported) {
      // Windows and some mounts cannot force a folder. The file is in place all the same.
    }
  }

  /** Drops the contents, unless they were committed. */
  @Override
  public void close() throws IOException {
    try {
      channel.close();
    } finally {
      PartialFiles.release(partial);
    }
  }
}
