package dev.ingot.compiler.onnx;

import dev.ingot.compiler.onnx.model.ErrorLocation;
import dev.ingot.compiler.onnx.proto.TensorProto;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;

/**
 * A tensor in a file of its own, as the {@code input_K.pb} of a test folder is.
 *
 * <pre>{@code
 * Tensor x = OnnxTensor.read(Path.of("test_data_set_0/input_0.pb")).tensor();
 * }</pre>
 *
 * @param name the name that the file gives it, which may be empty
 */
public record OnnxTensor(String name, Tensor tensor) {
  /** Reads a tensor. */
  public static OnnxTensor read(Path file) {
    return ErrorLocation.reading(
        file,
        () -> {
          TensorProto proto = TensorProto.read(file);
          return new OnnxTensor(proto.name(), proto.load());
        });
  }
}
