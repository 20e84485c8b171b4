package dev.ingot.tensor.staging;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.nio.file.attribute.PosixFilePermission.OWNER_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;

/** The POSIX mode, group and owner of a file, to hand on to the file that replaces it. */
record Permissions(PosixFileAttributes former) {
  /** Returns those of {@code file}, if it exists and its file system has any. */
  static Optional<Permissions> of(Path file) throws IOException {
    try {
      return Optional.of(new Permissions(Files.readAttributes(file, PosixFileAttributes.class)));
    } catch (NoSuchFileException | UnsupportedOperationException none) {
      return Optional.empty();
    }
  }

  /**
   * Creates a file. One that is to get permissions starts private, so that nobody opens it early.
   */
  static FileChannel create(Path file, Optional<Permissions> coming) throws IOException {
    return coming.isEmpty()
        ? FileChannel.open(file, CREATE_NEW, READ, WRITE)
        : FileChannel.open(
            file,
            Set.of(CREATE_NEW, READ, WRITE),
            PosixFilePermissions.asFileAttribute(Set.of(OWNER_READ, OWNER_WRITE)));
  }

  /** Gives a private file as much of these as the process may, and never opens it wider. */
  void applyTo(Path file) {
    var view = Files.getFileAttributeView(file, PosixFileAttributeView.class);
    String mode = PosixFilePermissions.toString(former.permissions());
    try {
      view.setGroup(former.group());
    } catch (IOException notAMember) {
      // The writer's own group gets what all others had.
      mode = mode.substring(0, 3) + mode.substring(6).repeat(2);
    }
    try {
      view.setPermissions(PosixFilePermissions.fromString(mode));
      view.setOwner(former.owner());
    } catch (IOException refused) {
      // Only root gives a file away, and a FAT or SMB mount has one mode for all its files.
    }
  }
}
