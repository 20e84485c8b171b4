package dev.ingot.runtime.disk;

import static dev.ingot.runtime.offheap.PageMemory.PAGE_BYTES;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class ScratchFileTest {
  private static final int BYTES = 3 * PAGE_BYTES;

  @TempDir Path folder;

  @Test
  @EnabledOnOs({OS.LINUX, OS.MAC})
  void givesBackAnyPagesAndHasNoName() {
    byte[] bytes = new byte[(9 << 20) + 5];
    new Random(1).nextBytes(bytes);
    try (ScratchFile file = ScratchFile.create(folder.resolve("new"));
        PageMemory written = new PageMemory(bytes.length);
        PageMemory read = new PageMemory(bytes.length)) {
      written.window(0, bytes.length).put(bytes);
      file.reserve(100).write(0, written, PAGE_BYTES, 100);
      ScratchFile.Region region = file.reserve(bytes.length);
      region.write(0, written, 0, bytes.length);
      int rest = bytes.length - PAGE_BYTES;
      region.read(PAGE_BYTES, read, 0, rest);

      assertThat(read.window(0, rest)).isEqualTo(ByteBuffer.wrap(bytes, PAGE_BYTES, rest));
      assertThat(folder.resolve("new")).isEmptyDirectory();
    }
  }

  @Test
  void noticesAChangedByteAndAnEarlyEnd() throws IOException {
    FileChannel channel = FileChannel.open(folder.resolve("named"), CREATE, READ, WRITE);
    try (ScratchFile file = new ScratchFile(folder, channel);
        PageMemory memory = new PageMemory(BYTES)) {
      memory.window(0, BYTES).put(new byte[BYTES]);
      ScratchFile.Region region = file.reserve(BYTES);
      region.write(0, memory, 0, BYTES);

      channel.write(ByteBuffer.wrap(new byte[] {1}), PAGE_BYTES + 7);
      assertThatThrownBy(() -> region.read(0, memory, 0, BYTES))
          .isInstanceOf(IngotException.class)
          .hasMessage(folder + ": a scratch file is damaged: the page at byte 4096 has changed");
      channel.truncate(PAGE_BYTES);
      assertThatThrownBy(() -> region.read(0, memory, 0, BYTES))
          .hasMessage(folder + ": a scratch file is damaged: it ends before byte 12288");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void tellsOfAFullDisk() throws IOException {
    try (ScratchFile file = new ScratchFile(folder, FileChannel.open(Path.of("/dev/full"), WRITE));
        PageMemory memory = new PageMemory(BYTES)) {
      assertThatThrownBy(() -> file.reserve(BYTES).write(0, memory, 0, BYTES))
          .isInstanceOf(IngotException.class)
          .hasMessageStartingWith(folder + ": a scratch file cannot be written up to 12288 bytes: ")
          .hasMessageEndingWith("choose another nvme_path");
    }
  }

  @Test
  void tellsOfAFileInTheFoldersPlace() throws IOException {
    Path taken = Files.createFile(folder.resolve("taken"));

    assertThatThrownBy(() -> ScratchFile.create(taken))
        .hasMessage(taken + ": cannot be written: the file " + taken + " is in the way");
  }
}
