package dev.ingot.compiler.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckpointTest {
  private static final Manifest MANIFEST =
      new Manifest(
          2, 40, "adam", "loss", List.of("../w ü"), List.of("../w ü"), "digest", true, null);
  private static final Graph GRAPH =
      GraphParser.parse(
          """
          graph g(x: f32[n, 70], label: f32[n, 1]) -> (y, loss) {
            trainable param `../w ü`: f32[1, 70] = glorot(seed=1)
            y = linear(x, `../w ü`)
            loss = squared_error(y, label)
          }
          """);

  @TempDir Path folder;
  private Path file;

  @BeforeEach
  void write() {
    file = folder.resolve("m.model");
    write(out -> out.write(7));
  }

  private void write(AtomicFile.Contents optimizer) {
    try (TableStore store = TableStore.embedded()) {
      Checkpoint.write(file, MANIFEST, GRAPH, optimizer, store);
    }
  }

  private void assertWhole() {
    Checkpoint read = Checkpoint.read(file);
    assertThat(read.manifest()).isEqualTo(MANIFEST);
    assertThat(read.graph().node("../w ü").orElseThrow().load())
        .isEqualTo(GRAPH.node("../w ü").orElseThrow().load());
    read.readOptimizer(in -> assertThat(in.readAllBytes()).containsExactly(7));
  }

  @Test
  void servesWithFrozenWeightsAndWithoutTheLoss() {
    Graph serving = Checkpoint.read(file).servingGraph();
    assertThat(serving.inputs()).map(Node::name).containsExactly("x");
    assertThat(serving.outputs()).map(Node::name).containsExactly("y");
    assertThat(serving.node("../w ü").orElseThrow().isConstant()).isTrue();
  }

  @Test
  void staysWholeIfWritingItAgainFails() {
    assertThatThrownBy(
            () ->
                write(
                    out -> {
                      throw new IOException("No space left on device");
                    }))
        .hasMessageContaining("No space left");
    assertWhole();
  }

  @Test
  void isWholeOrRefusedAfterAnyByteHasChanged() throws IOException {
    byte[] sound = Files.readAllBytes(file);
    int refused = 0;
    for (int i = 0; i < sound.length; i++) {
      byte[] changed = sound.clone();
      changed[i] ^= 0x14;
      Files.write(file, changed);
      try {
        assertWhole();
      } catch (IngotException e) {
        assertThat(e).hasMessageStartingWith(file + ": is damaged");
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(sound.length / 2);
  }

  @Test
  void tellsOfANewerFormat() throws IOException {
    try (FileSystem zip = FileSystems.newFileSystem(file)) {
      Files.writeString(zip.getPath("checkpoint.json"), "{\"format\": 2}");
    }
    assertThatThrownBy(() -> Checkpoint.read(file))
        .hasMessageEndingWith("has checkpoint format 2, but this Ingot reads format 1");
  }
}
