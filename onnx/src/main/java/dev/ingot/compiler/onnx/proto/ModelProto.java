package dev.ingot.compiler.onnx.proto;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/**
 * An ONNX file.
 *
 * @param opset the version of ONNX's own operators, if the model states one
 */
public record ModelProto(OptionalLong opset, GraphProto graph, List<FunctionProto> functions) {

  /** Reads a model. Messages leave it to the caller to name the file. */
  public static ModelProto read(Path file) throws IOException {
    return new Decoder(new ModelFolder(file)).model(ProtoMessage.of(MappedFile.open(file)));
  }
}
