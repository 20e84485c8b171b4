package dev.ingot.executor.feed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.executor.Folder;
import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NpyFeedTest {
  private static final String PAIR =
      "npy_desc { inputs { name: 'x' suffix: '-x.npy' } inputs { name: 'label' suffix: '-y.npy.gz' } }";

  private Folder folder;

  @BeforeEach
  void start(@TempDir Path root) {
    folder = new Folder(root);
    folder.job("datafeed_class: 'NpyDataFeed'", "");
    folder.write("feed.conf", "");
    folder.data("a", "");
  }

  @Test
  void feedsImagesAndTheirLabelsAcrossBlocks() throws IOException {
    folder.write("feed.conf", PAIR);
    Tensor pixels = new RandomTensors(1).next(ElementType.U8, 50, 28, 28);
    Path images = save("a-x.npy", pixels);
    Path labels = save("a-y.npy.gz", Tensor.of(IntStream.range(0, 50).toArray(), 50));
    Files.write(labels, Folder.gzip(Files.readAllBytes(labels)));
    Feed feed = Reading.feed(folder, "x: f32[n, 1, 28, 28], label: i64[n]");
    long bytes = 0;
    try (Batches batches = Batches.open(feed, images, 32, OnBadLine.STOP)) {
      for (int first : new int[] {0, 32}) {
        Batch batch = batches.next();
        int size = Math.min(32, 50 - first);
        assertThat(batch.tensors())
            .containsEntry(
                "x",
                Tensor.of(pixels.range(784 * first, 784 * size).toFloatArray(), size, 1, 28, 28))
            .containsEntry(
                "label", Tensor.of(LongStream.range(first, first + size).toArray(), size));
        bytes += batch.bytes();
      }
      assertThat(batches.next()).isNull();
    }
    assertThat(bytes).isEqualTo(feed.bytes(images));
  }

  @Test
  void readsFortranOrder() throws IOException {
    Path file = save("a", Tensor.of(new float[] {1, 2, 3, 4, 5, 6}, 3, 2));
    String text = Files.readString(file, StandardCharsets.ISO_8859_1);
    Files.writeString(file, text.replace("False", "True "), StandardCharsets.ISO_8859_1);
    assertThat(read("x: f32[n, k]", file)).containsExactly("x=1.0,4.0", "x=2.0,5.0", "x=3.0,6.0");
  }

  @Test
  void aValueThatWouldChangeIsABadLine() {
    assertThat(read("x: u8[n]", save("a", Tensor.of(new float[] {1, 2.5f, 256}, 3))))
        .containsExactly(
            "x=1",
            "2: the float 2.5 does not fit the input x: u8[n]",
            "3: 256 does not fit the input x: u8[n]");
  }

  @Test
  void refusesArraysThatDoNotFit() throws IOException {
    Path file = save("a-x.npy", Tensor.zeros(ElementType.F32, 2, 4, 4, 3));
    assertThat(folder.failure(() -> read("x: f32[n, 3, 4, 4]", file)))
        .isEqualTo("a-x.npy: its shape [2, 4, 4, 3] does not fit the input x: f32[n, 3, 4, 4]");
    assertThat(folder.failure(() -> read("x: f32[n, 48], label: i64[n]", file)))
        .startsWith("feed.conf: the feed file must say where the input x: f32[n, 48] lies");
    byte[] whole = Files.readAllBytes(file);
    Files.write(file, Arrays.copyOf(whole, whole.length + 1));
    assertThat(folder.failure(() -> read("x: f32[n, 48]", file)))
        .isEqualTo("a-x.npy: it has more data than its shape [2, 4, 4, 3]");
    Files.write(file, Arrays.copyOf(whole, whole.length - 1));
    assertThat(folder.failure(() -> read("x: f32[n, 48]", file)))
        .isEqualTo("a-x.npy: cannot be read: it is cut short");
    folder.write("feed.conf", PAIR);
    save("a-y.npy.gz", Tensor.zeros(ElementType.I64, 3));
    assertThat(folder.failure(() -> read("x: f32[n, 48], label: i64[n]", file)))
        .isEqualTo("a-y.npy.gz: has 3 examples, but a-x.npy has 2");
  }

  private Path save(String name, Tensor tensor) {
    Npy.write(folder.path(name), tensor);
    return folder.path(name);
  }

  private List<String> read(String inputs, Path file) {
    return Reading.lines(Reading.feed(folder, inputs), file, OnBadLine.SET_ASIDE);
  }
}
