package dev.ingot.compiler.onnx.export;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.PlainCalls;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;

/**
 * Encodes graphs and tensors in ONNX's format, with standard operators alone.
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
    if (source.hasSubgraphs()) {
      throw new UnsupportedException("branches and loops cannot be exported");
    }
    Graph graph = PlainCalls.withoutComposites(source);
    graph.removeUnused();
    Fields fields = new Fields().text(2, graph.name());
    Body body = new Body(graph, fields);
    graph.inputs().forEach(input -> fields.message(11, declaration(input)));
    for (Node node : graph.nodes()) {
      if (node.computation().isPresent()) {
        body.workFor(node);
        new CallEmitter(body, node).operator().write(node.name(), node.label());
      }
    }
    for (Node output : graph.outputs()) {
      body.name(output);
      fields.message(12, declaration(output));
    }
    return new Fields()
            .integer(1, FORMAT)
            .text(2, "Ingot")
            .message(7, fields)
            .message(8, new Fields().text(1, "").integer(2, OPSET))
            .encoded()
        ::writeTo;
  }

  /** Encodes a tensor, as the files of a test folder hold one. */
  public static AtomicFile.Contents tensor(String name, Tensor tensor) {
    return Fields.ofTensor(name, tensor).encoded()::writeTo;
  }

  private static Fields declaration(Node node) {
    if (node.type().isRagged()) {
      throw new UnsupportedException(node.place() + ": ONNX has no rows of varying length");
    }
    Fields shape = new Fields();
    for (Dim size : node.type().shape()) {
      shape.message(
          1,
          size.isConstant()
              ? new Fields().integer(1, size.value())
              : new Fields().text(2, size.symbolName().orElseGet(size::toString)));
    }
    Fields tensor = new Fields().integer(1, Fields.code(node.type().element())).message(2, shape);
    return new Fields().text(1, node.name()).message(2, new Fields().message(1, tensor));
  }
}
