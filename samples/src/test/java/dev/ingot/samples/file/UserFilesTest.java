package dev.ingot.samples.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UserFilesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16", "x-UTF-16LE-BOM"})
  void readsTextAsEditorsSaveIt(String encoding) throws IOException {
    assertThat(UserFiles.text(Files.write(folder.resolve("a.txt"), "Café".getBytes(encoding))))
        .isEqualTo("Café");
  }

  @Test
  void aBadByteSpoilsOnlyItself() throws IOException {
    byte[] bytes = {(byte) 0xC3, (byte) 0xA9, ' ', (byte) 0xE9};
    assertThat(UserFiles.text(Files.write(folder.resolve("a.txt"), bytes))).isEqualTo("é \uFFFD");
  }
}
