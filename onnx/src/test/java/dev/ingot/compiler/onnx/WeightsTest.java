package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.CodedOutputStream;
import dev.ingot.compiler.onnx.importer.Imported;
import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WeightsTest {
  private static final Tensor PAIR = Tensor.of(new float[] {1.5f, -2}, 2);

  @TempDir Path folder;

  private Path model(Wire weight) {
    return new OnnxBuilder(17)
        .initializer(weight)
        .output("w")
        .save(folder.resolve("in/model.onnx"));
  }

  private static Tensor load(Path model) {
    return Agreement.load(model).outputs().get(0).load();
  }

  private static Wire external(String location, long offset) {
    return OnnxBuilder.tensorHeader("w", DataType.FLOAT, 2)
        .integer(14, 1)
        .message(13, new Wire().string(1, "location").string(2, location))
        .message(13, new Wire().string(1, "offset").string(2, Long.toString(offset)));
  }

  /** Writes at an offset. What lies before is a hole, which takes no room on most systems. */
  private static void write(Path file, long offset, byte[] bytes) throws IOException {
    Files.createDirectories(file.getParent());
    try (FileChannel channel =
        FileChannel.open(
            file,
            Files.exists(file) ? StandardOpenOption.WRITE : StandardOpenOption.CREATE_NEW,
            StandardOpenOption.WRITE,
            StandardOpenOption.SPARSE)) {
      channel.write(ByteBuffer.wrap(bytes), offset);
    }
  }

  @ParameterizedTest
  @CsvSource({"FLOAT, 4", "BFLOAT16, 2"})
  void readsALargeWeightByPosition(DataType type, int width) throws IOException {
    int count = 70_000;
    ByteBuffer bytes = ByteBuffer.allocate(count * width).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; i < count; i++) {
      // The upper half of a float is its bfloat16.
      bytes.putShort(i * width + width - 2, (short) (Float.floatToIntBits(i % 251) >> 16));
    }
    write(folder.resolve("in/w.bin"), 24, bytes.array());
    Wire weight =
        OnnxBuilder.tensorHeader("w", type, 700, 100)
            .integer(14, 1)
            .message(13, new Wire().string(1, "location").string(2, "w.bin"))
            .message(13, new Wire().string(1, "offset").string(2, "24"));
    Node w =
        Agreement.load(model(weight)).nodes().stream()
            .filter(Node::isConstant)
            .findFirst()
            .orElseThrow();

    assertThat(w.blocks().range(251 * 200 - 1, 3).toFloatArray()).containsExactly(250, 0, 1);
    assertThat(w.blocks().whole()).isEqualTo(w.load());
    Files.write(folder.resolve("in/w.bin"), new byte[0]);
    assertThatThrownBy(w.blocks()::whole).hasMessageContaining("w.bin: cannot be read");
  }

  @ParameterizedTest
  @ValueSource(strings = {"f32", "i64", "i32", "i8", "u8", "bool"})
  void readsATensorFile(String element) {
    Tensor value = new RandomTensors(1).next(ElementType.named(element).orElseThrow(), 2, 3);

    assertThat(OnnxTensor.read(OnnxBuilder.saveTensor(folder.resolve("t.pb"), "t", value)))
        .isEqualTo(new OnnxTensor("t", value));
  }

  @Test
  void readsFloatsListedOneByOne() {
    assertThat(
            load(model(OnnxBuilder.tensorHeader("w", DataType.FLOAT, 2).real(4, 1.5f).real(4, -2))))
        .isEqualTo(PAIR);
  }

  @Test
  void readsALongPackedListOfIntegers() throws IOException {
    long[] values = new Random(1).longs(10_000).map(value -> value >> (value & 63)).toArray();
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    CodedOutputStream out = CodedOutputStream.newInstance(packed);
    for (long value : values) {
      out.writeInt64NoTag(value);
    }
    out.flush();
    Wire weight =
        OnnxBuilder.tensorHeader("w", DataType.INT64, values.length).bytes(7, packed.toByteArray());

    assertThat(load(model(weight)).toLongArray()).isEqualTo(values);
  }

  @ParameterizedTest
  @CsvSource({
    "FLOAT16, 3e00, 1.5",
    "FLOAT16, 8001, -5.9604645e-8",
    "FLOAT16, 7bff, 65504",
    "FLOAT16, fc00, -Infinity",
    "FLOAT16, 7e00, NaN",
    "BFLOAT16, c020, -2.5",
    "DOUBLE, 3fb999999999999a, 0.1"
  })
  void readsFloatsOfEachWidth(DataType type, String hex, double expected) {
    long bits = Long.parseLong(hex, 16);
    byte[] bytes = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(bits).array();
    Wire raw =
        OnnxBuilder.tensorHeader("w", type, 1).bytes(9, Arrays.copyOf(bytes, hex.length() / 2));
    Wire listed = OnnxBuilder.tensorHeader("w", type, 1);
    listed = type == DataType.DOUBLE ? listed.bytes(10, bytes) : listed.integer(5, bits);

    for (Wire weight : List.of(raw, listed)) {
      Imported imported = OnnxModel.read(model(weight)).toGraph(Bindings.NONE);
      assertThat(Evaluator.constant(imported.graph().outputs().get(0)))
          .isEqualTo(Tensor.of(new double[] {expected}, 1).cast(type.element()));
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 3, (1L << 30) - 4, (1L << 31) - 4, 5L << 30})
  void readsExternalDataAtAnyOffset(long offset) throws IOException {
    write(folder.resolve("in/data/w.bin"), offset, OnnxBuilder.bytes(PAIR));

    assertThat(load(model(external("data/w.bin", offset)))).isEqualTo(PAIR);
  }

  @Test
  void readsAModelFileOfOver2Gigabytes() throws IOException {
    long gap = 3L << 30;
    OnnxBuilder model = new OnnxBuilder(17).initializer("w", PAIR).output("w");
    byte[] start = model.header().header(6, gap).toBytes();
    Path file = folder.resolve("model.onnx");
    write(file, 0, start);
    write(file, start.length + gap, new Wire().message(7, model.graph()).toBytes());

    assertThat(load(file)).isEqualTo(PAIR);
  }

  @Test
  void keepsExternalDataWithinTheFolder() throws IOException {
    Path outside = folder.resolve("outside.bin");
    write(outside, 0, OnnxBuilder.bytes(PAIR));
    Files.createDirectories(folder.resolve("in/sub"));
    Files.createSymbolicLink(folder.resolve("in/link.bin"), outside);

    for (String location :
        List.of("../outside.bin", "sub/../../outside.bin", outside.toString(), "link.bin")) {
      assertThatThrownBy(() -> load(model(external(location, 0))))
          .isExactlyInstanceOf(IngotException.class)
          .hasMessageContainingAll("initializer \"w\"", "outside the model's folder");
    }
  }

  @Test
  void followsAModelAndItsDataThatAreLinkedIntoOneStore() throws IOException {
    Path stored = model(external("w.bin", 0));
    write(stored.resolveSibling("blob"), 0, OnnxBuilder.bytes(PAIR));
    Path view = Files.createDirectory(folder.resolve("view"));
    Files.createSymbolicLink(view.resolve("w.bin"), stored.resolveSibling("blob"));

    assertThat(load(Files.createSymbolicLink(view.resolve("model.onnx"), stored))).isEqualTo(PAIR);
  }

  @ParameterizedTest
  @CsvSource({
    "w.bin, 1, lacks 8 at offset 1",
    "w.bin, -1, lacks 8",
    "gone.bin, 0, no such file",
    "., 0, not a plain file"
  })
  void namesExternalDataThatIsNotThere(String location, long offset, String cause)
      throws IOException {
    write(folder.resolve("in/w.bin"), 0, OnnxBuilder.bytes(PAIR));

    assertThatThrownBy(() -> load(model(external(location, offset))))
        .isExactlyInstanceOf(IngotException.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"FLOAT", "INT64", "FLOAT16"})
  void allocatesNothingForASizeThatIsOnlyDeclared(DataType type) {
    assertThatThrownBy(() -> load(model(OnnxBuilder.tensorHeader("w", type, 40_000, 50_000))))
        .isExactlyInstanceOf(IngotException.class)
        .hasMessageContainingAll("initializer \"w\"", "but the file has 0");
  }
}
