package dev.ingot.compiler.onnx.export;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.PlainCalls;
import dev.ingot.ir.op.Compression;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;

/**
 * Encodes graphs and tensors in ONNX's format, with standard operators, and ONNX Runtime's for
 * compressed weights.
 *
 * <pre>{@code
 * AtomicFile.write(Path.of("net.onnx"), OnnxWriter.model(graph));
 * }</pre>
 */
public final class OnnxWriter {
  /** The first opset with GELU, and the version of the file format that goes with it. */
  private static final int OPSET = 20;

  private static final int FORMAT = 9;

  private OnnxWriter() {}

  /**
   * Encodes a graph of any stage.
   *
   * @throws UnsupportedException if it has something that ONNX cannot say
   */
  public static AtomicFile.Contents model(Graph source) {
    if (source.precision() != Precision.F32) {
      throw new UnsupportedException("ONNX cannot state the precision " + source.precision());
    }
    Graph graph = PlainCalls.withoutComposites(source);
    graph.removeUnused();
    Fields model =
        new Fields()
            .integer(1, FORMAT)
            .text(2, "Ingot")
            .message(7, GraphEmitter.emit(graph))
            .message(8, new Fields().text(1, "").integer(2, OPSET));
    if (graph.allNodes().stream()
        .anyMatch(
            node -> node.is(Compression.COMPRESSED_LINEAR) || node.is(Compression.DECOMPRESS))) {
      model.message(8, new Fields().text(1, Body.CONTRIB_DOMAIN).integer(2, 1));
    }
    return model.encoded()::writeTo;
  }

  /** Encodes a tensor, as the files of a test folder hold one. */
  public static AtomicFile.Contents tensor(String name, Tensor tensor) {
    return Fields.ofTensor(name, tensor).encoded()::writeTo;
  }
}
