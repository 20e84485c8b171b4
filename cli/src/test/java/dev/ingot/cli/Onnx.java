package dev.ingot.cli;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import com.google.protobuf.UnknownFieldSet.Field;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.TensorStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Writes the smallest test folders: a model {@code y = OP(x)} over {@code f32[n]}, and its data.
 */
final class Onnx {
  private Onnx() {}

  static Path folder(Path path, String op, float[]... inputsAndOutputs) throws IOException {
    UnknownFieldSet shape = message(1, message(2, "n"));
    UnknownFieldSet input = message(1, "x", 2, message(1, message(1, 1, 2, shape)));
    UnknownFieldSet node = message(1, "x", 2, "y", 3, "/only", 4, op);
    UnknownFieldSet graph = message(1, node, 11, input, 12, message(1, "y"));
    Files.createDirectories(path);
    Files.write(
        path.resolve("model.onnx"), message(1, 8, 7, graph, 8, message(2, 17)).toByteArray());
    for (int i = 0; i < inputsAndOutputs.length; i++) {
      float[] values = inputsAndOutputs[i];
      ByteString data = ByteString.readFrom(new TensorStream(Tensor.of(values, values.length)));
      Path set = Files.createDirectories(path.resolve("test_data_set_" + i / 2));
      Files.write(
          set.resolve(i % 2 == 0 ? "input_0.pb" : "output_0.pb"),
          message(1, values.length, 2, 1, 9, data).toByteArray());
    }
    return path;
  }

  /** Builds a protobuf message from field numbers and values in turn. */
  private static UnknownFieldSet message(Object... fields) {
    UnknownFieldSet.Builder message = UnknownFieldSet.newBuilder();
    for (int i = 0; i < fields.length; i += 2) {
      Object value = fields[i + 1];
      Field.Builder field = Field.newBuilder();
      if (value instanceof Integer number) {
        field.addVarint(number);
      } else if (value instanceof UnknownFieldSet nested) {
        field.addLengthDelimited(nested.toByteString());
      } else {
        field.addLengthDelimited(
            value instanceof String text ? ByteString.copyFromUtf8(text) : (ByteString) value);
      }
      message.addField((int) fields[i], field.build());
    }
    return message.build();
  }
}
