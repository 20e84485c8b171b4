package dev.ingot.compiler.onnx.export;

import dev.ingot.compiler.onnx.export.Body.PendingNode;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Encoding;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.OpCall;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/**
 * Emits a call on compressed weights as ONNX Runtime's {@code MatMulNBits} or {@code
 * GatherBlockQuantized}. Weights that those cannot state are written as floats.
 */
final class CompressedEmitter {
  private static final int MAX_BLOCK = 256;
  private static final int INT8_ACCURACY = 4;

  private final Body body;
  private final Node node;
  private final OpCall call;
  private final CompressedFormat format;

  /** The operands of ONNX Runtime's operators. Rows of bytes have their low bits first. */
  private record QuantizedParts(Tensor levels, Tensor scales, Optional<Tensor> zeros) {}

  CompressedEmitter(Body body, Node node) {
    this.body = body;
    this.node = node;
    this.call = node.plainCall().orElseThrow();
    this.format = CompressedFormat.of(call);
  }

  /** Tells whether {@code node} gathers compressed rows, which its readers' operators do too. */
  static boolean isAbsorbed(Graph graph, Node node) {
    return gathersRows(node)
        && !graph.isOutput(node)
        && graph.users(node).stream().allMatch(user -> user.is(Compression.DECOMPRESS));
  }

  PendingNode operator() {
    if (call.op() == Compression.COMPRESSED_LINEAR) {
      return linear(constant(node.operand(1)));
    }
    Node rows = node.operand(0);
    return gathersRows(rows)
        ? gather(constant(rows.operand(0)), body.name(rows.operand(1)))
        : body.operator("Identity", floats(constant(rows)));
  }

  private PendingNode linear(Tensor words) {
    String x = body.name(node.operand(0));
    boolean rounds = call.get(Compression.ROUND);
    Optional<QuantizedParts> parts = parts(words);
    if (parts.isEmpty() && rounds) {
      throw CallEmitter.lacking(node, "rounding of activations for weights of this format");
    }
    PendingNode product;
    if (parts.isPresent()) {
      long rows = words.size(0);
      Tensor levels = parts.get().levels();
      product =
          body.contribOperator(
                  "MatMulNBits",
                  List.of(
                      x,
                      body.constant(
                          levels.reshape(rows, format.blocks(), levels.size(1) / format.blocks())),
                      body.constant(parts.get().scales()),
                      parts.get().zeros().map(body::constant).orElse("")))
              .with("K", format.channels())
              .with("N", rows)
              .with("accuracy_level", rounds ? INT8_ACCURACY : 0);
      withFormat(product);
    } else {
      product = body.operator("MatMul", x, body.apply("Transpose", floats(words)));
    }
    return node.operands().size() > 2
        ? body.operator("Add", product.result(), body.name(node.operand(2)))
        : product;
  }

  private PendingNode gather(Tensor words, String indices) {
    Optional<QuantizedParts> parts = parts(words);
    if (parts.isEmpty()) {
      return body.operator("Gather", floats(words), indices);
    }
    return withFormat(
        body.contribOperator(
            "GatherBlockQuantized",
            List.of(
                body.constant(parts.get().levels()),
                indices,
                body.constant(parts.get().scales()),
                parts.get().zeros().map(body::constant).orElse(""))));
  }

  private PendingNode withFormat(PendingNode operator) {
    return operator.with("bits", format.levels().bits()).with("block_size", format.block());
  }

  /** Takes the words apart, if ONNX Runtime has such blocks, and a level holds each zero point. */
  private Optional<QuantizedParts> parts(Tensor words) {
    Encoding encoding = format.levels();
    int block = format.block();
    if (!encoding.isInteger()
        || Integer.bitCount(block) != 1
        || block < CompressedFormat.ROUNDING_UNIT
        || block > MAX_BLOCK) {
      return Optional.empty();
    }
    int rows = (int) words.size(0);
    Bytes levels = new Bytes(rows, format.channels(), encoding.bits());
    Bytes zeros = new Bytes(rows, format.blocks(), encoding.bits());
    float[] scales = new float[rows * format.blocks()];
    int[] row = new int[format.words()];
    for (int r = 0; r < rows; r++) {
      words.copyTo(r * row.length, Tensor.of(row, row.length), 0, row.length);
      for (int b = 0; b < format.blocks(); b++) {
        if (!encoding.holds(format.zero(row, b))) {
          return Optional.empty();
        }
        scales[r * format.blocks() + b] = format.scale(row, b);
        zeros.set(r, b, format.zero(row, b));
        int start = format.levelsStart(b);
        for (int i = 0; i < block; i++) {
          levels.set(r, b * block + i, encoding.read(row, start, i));
        }
      }
    }
    return Optional.of(
        new QuantizedParts(
            levels.tensor(),
            Tensor.of(scales, rows, format.blocks()),
            format.zeros() == Encoding.NONE ? Optional.empty() : Optional.of(zeros.tensor())));
  }

  private String floats(Tensor words) {
    return body.constant(format.call(Compression.DECOMPRESS).evaluate(List.of(words)));
  }

  private Tensor constant(Node words) {
    if (!words.isConstant()) {
      throw CallEmitter.lacking(node, "compressed weights that are not constant");
    }
    return words.load();
  }

  private static boolean gathersRows(Node node) {
    return node.is(Indexing.GATHER)
        && node.operand(0).isConstant()
        && node.operand(0).type().rank() == 2
        && node.plainCall().orElseThrow().get(Attributes.AXIS) == 0;
  }

  /** A matrix of integers of 4 or 8 bits, whose rows begin on a byte. */
  private static final class Bytes {
    private final int bits;
    private final int rowBytes;
    private final byte[] bytes;

    Bytes(int rows, int length, int bits) {
      this.bits = bits;
      this.rowBytes = (length * bits + Byte.SIZE - 1) / Byte.SIZE;
      this.bytes = new byte[Math.multiplyExact(rows, rowBytes)];
    }

    void set(int row, int index, float value) {
      int bit = index * bits;
      bytes[row * rowBytes + bit / Byte.SIZE] |= (byte) ((int) value << (bit % Byte.SIZE));
    }

    Tensor tensor() {
      return Tensor.wrap(ElementType.U8, ByteBuffer.wrap(bytes), bytes.length / rowBytes, rowBytes);
    }
  }
}
