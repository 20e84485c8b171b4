package dev.ingot.compiler.onnx.quantized;

import static dev.ingot.compiler.onnx.model.Domains.CONTRIB;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.OnnxValue;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.compressed.CompressedMatrix;
import dev.ingot.ir.compressed.ConstantRows;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Operators on constant weights that have a scale for each block. They stay compressed. */
public final class BlockQuantizedOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.of(CONTRIB + "MatMulNBits", BlockQuantizedOperators::matMul)
              .inputs(6)
              .constants(1, 2, 3, 4)
              .attributes("K N bits block_size accuracy_level"),
          Operator.of(CONTRIB + "GatherBlockQuantized", BlockQuantizedOperators::gather)
              .inputs(4)
              .constants(0, 2, 3)
              .attributes("bits block_size gather_axis quantize_axis"));

  /** The {@code accuracy_level} at which activations are rounded to 8 bits. */
  private static final int INT8_ACCURACY = 4;

  private static final int DEFAULT_BITS = 4;
  private static final int DEFAULT_GATHER_BLOCK = 128;

  private BlockQuantizedOperators() {}

  /**
   * Lowers a DequantizeLinear by blocks, if its operands are constants that can stay compressed.
   */
  static Optional<Node> dequantize(NodeContext node, Emitter ir) {
    int block = node.integer("block_size", 0);
    Node levels = node.quantized(0);
    if (block <= 0
        || block % CompressedFormat.UNIT != 0
        || levels.type().element().bytes() != 1
        || levels.type().rank() == 0
        || !IntStream.range(0, 3)
            .allMatch(
                i ->
                    node.optionalQuantized(i).stream()
                        .allMatch(BlockQuantizedOperators::isReadable))) {
      return Optional.empty();
    }
    Blocked weights = new Blocked(node, node.axis(node.integer("axis", 1), levels.type().rank()));
    return node.input(1).type().elementCount().is(1)
        ? Optional.empty()
        : Optional.of(weights.decompress(ir, 0, 1, 2, Byte.SIZE, block, 0));
  }

  private static boolean isReadable(Node constant) {
    return ConstantRows.of(constant, 1).isPresent();
  }

  private static Node matMul(NodeContext node, Emitter ir) {
    int channels = node.positive("K");
    int rows = node.positive("N");
    int bits = bits(node);
    int block = block(node, node.positive("block_size"));
    long blocks = ceilDiv(channels, block);
    Node x = node.input(0, 1);
    node.check(
        !x.type().size(-1).isConstant() || x.type().size(-1).is(channels),
        "expects " + channels + " input features, as K says, but " + NodeContext.describe(x));
    node.check(node.input(1).type().element() == ElementType.U8, "expects weights of uint8");
    checkOrder(node, block);
    ConstantRows zeros = ConstantRows.filled((float) (1 << (bits - 1)));
    if (node.optionalInput(3).isPresent()) {
      zeros =
          node.input(3).type().element() == ElementType.U8
              ? matrix(node, 3, node.input(3), rows, ceilDiv(blocks * bits, Byte.SIZE))
                  .unpacked(bits)
              : floats(node, 3, node.input(3), rows, blocks);
    }
    return CompressedMatrix.ofLevels(
            matrix(node, 1, node.input(1), rows, blocks * block * bits / Byte.SIZE).unpacked(bits),
            floats(node, 2, node.input(2), rows, blocks),
            zeros,
            channels,
            block)
        .linear(
            x,
            node.optionalInput(5).stream().toList(),
            node.integer("accuracy_level", 0) == INT8_ACCURACY);
  }

  /** Accepts a {@code g_idx} that assigns the channels to the blocks in order. */
  private static void checkOrder(NodeContext node, int block) {
    if (node.optionalInput(4).isPresent()) {
      if (!node.input(4).isConstant()) {
        throw node.notKnown(4, "with a g_idx that varies");
      }
      Tensor groups = node.input(4).load();
      if (IntStream.range(0, groups.elementCount()).anyMatch(i -> groups.getLong(i) != i / block)) {
        throw node.unsupported("with a g_idx that reorders the channels");
      }
    }
  }

  /** Bytes may hold several levels, and then the zero point is their middle if it is left out. */
  private static Node gather(NodeContext node, Emitter ir) {
    int rank = node.quantized(0).type().rank();
    int gathered = node.axis(node.integer("gather_axis", 0), rank);
    int quantized = node.axis(node.integer("quantize_axis", 1), rank);
    int block = block(node, node.integer("block_size", DEFAULT_GATHER_BLOCK));
    boolean packed = node.value(0) instanceof OnnxValue.Single;
    int bits = packed ? bits(node) : Byte.SIZE;
    node.check(
        !packed || (node.input(0).type().element() == ElementType.U8 && quantized == rank - 1),
        "expects data of int4 or uint4, or of uint8 with its blocks along the last axis");
    Node table =
        new Blocked(node, quantized)
            .decompress(ir, 0, 2, 3, bits, block, packed ? 1 << (bits - 1) : 0);
    return ir.gather(table, node.input(1), gathered);
  }

  /** The inputs of a node whose blocks lie along one axis. */
  private record Blocked(NodeContext node, int axis) {
    /** Returns all weights as floats, given the positions of the three inputs. */
    Node decompress(
        Emitter ir, int levels, int scales, int zeros, int bits, int block, int usualZero) {
      Node turned = turned(levels);
      if (!isReadable(turned)) {
        throw node.notKnown(levels, "with weights that vary");
      }
      List<Dim> leading = Lists.dropLast(turned.type().shape(), 1);
      long rows = Dim.product(leading).value();
      long length = turned.type().size(-1).value();
      int channels = Math.toIntExact(length * Byte.SIZE / bits);
      long blocks = ceilDiv(channels, block);
      ConstantRows zeroPoints = ConstantRows.filled((float) usualZero);
      if (node.optionalQuantized(zeros).isPresent()) {
        node.check(
            node.quantized(zeros).type().element() == turned.type().element(),
            "expects zero points of the weights' type");
        zeroPoints =
            matrix(node, zeros, turned(zeros), rows, ceilDiv(blocks * bits, Byte.SIZE))
                .unpacked(bits);
      }
      Node weights =
          CompressedMatrix.ofLevels(
                  matrix(node, levels, turned, rows, length).unpacked(bits),
                  floats(node, scales, turned(scales), rows, blocks),
                  zeroPoints,
                  channels,
                  block)
              .decompressed();
      return ir.moveAxis(
          ir.reshape(weights, Lists.concat(leading, List.of(Dim.of(channels)))),
          leading.size(),
          axis);
    }

    /** Returns an input with the axis of the blocks last. */
    private Node turned(int input) {
      Node x = node.quantized(input);
      int rank = node.quantized(0).type().rank();
      node.check(
          x.type().rank() == rank, "expects rank " + rank + ", but " + NodeContext.describe(x));
      return axis == rank - 1
          ? x
          : Node.call(OpCall.transpose(Permutation.moving(rank, axis, rank - 1).toList()), x);
    }
  }

  private static ConstantRows floats(
      NodeContext node, int input, Node value, long rows, long length) {
    node.check(
        value.type().element() == ElementType.F32,
        "expects floats, but " + NodeContext.describe(node.quantized(input)));
    return matrix(node, input, value, rows, length);
  }

  /** Reads {@code value}, which stands for an input, as so many rows. */
  private static ConstantRows matrix(
      NodeContext node, int input, Node value, long rows, long length) {
    if (!isReadable(value)) {
      throw node.notKnown(input, "with weights that vary");
    }
    node.check(
        value.type().elementCount().is(rows * length),
        "expects %d rows of %d elements, but %s"
            .formatted(rows, length, NodeContext.describe(node.quantized(input))));
    return ConstantRows.of(value, rows).orElseThrow();
  }

  private static int bits(NodeContext node) {
    int bits = node.integer("bits", DEFAULT_BITS);
    if (bits != 2 && bits != 4 && bits != Byte.SIZE) {
      throw node.unsupported("with " + bits + " bits");
    }
    return bits;
  }

  private static int block(NodeContext node, int block) {
    node.check(
        block >= CompressedFormat.ROUNDING_UNIT && Integer.bitCount(block) == 1,
        "expects block_size to be a power of two from 16 on, but it is " + block);
    return block;
  }

  private static long ceilDiv(long dividend, long divisor) {
    return -Math.floorDiv(-dividend, divisor);
  }
}
