package dev.ingot.ir.compressed;

import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Encoding;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A matrix {@code [rows, channels]} of compressed weights, and the nodes that read it. Each of its
 * numbers is stored in the narrowest encoding that holds all of their kind exactly.
 *
 * @param channels those that count. The format may have more, to fill its last block.
 */
public record CompressedMatrix(Node words, CompressedFormat format, int channels) {
  /** Longer blocks are halved, so that the floats of a few of them fit a core's cache. */
  private static final int LONG_BLOCK = 512;

  private static final long MIN_ELEMENTS = 1 << 10;

  /** Up to so many words are computed at once. */
  private static final long HELD_WORDS = 1 << 14;

  /**
   * Compresses the weights {@code (levels - zeros) * scales}.
   *
   * @param block the channels that share a scale and a zero point: a multiple of {@link
   *     CompressedFormat#UNIT}
   */
  public static CompressedMatrix ofLevels(
      ConstantRows levels, ConstantRows scales, ConstantRows zeros, int channels, int block) {
    boolean signed = levels.type().element() == ElementType.I8;
    int narrowOffset = signed ? Encoding.U4.middle() : 0;
    Encoding encoding =
        levels.perElement() > 1
            ? Encoding.U4
            : narrowest(levels, narrowOffset, Encoding.U4).orElse(Encoding.U8);
    int offset = signed ? encoding.middle() : 0;
    int blocks = -Math.floorDiv(-channels, block);
    int shorter = block;
    while (shorter > LONG_BLOCK && shorter % (2 * CompressedFormat.ROUNDING_UNIT) == 0) {
      shorter /= 2;
    }
    CompressedFormat format =
        new CompressedFormat(
            encoding,
            Math.multiplyExact(blocks, block),
            shorter,
            narrowest(scales, 0, Encoding.F16, Encoding.BF16).orElse(Encoding.F32),
            zeroEncoding(zeros, blocks, encoding.middle(), offset));
    return of(new RowCompressor(format, levels, scales, zeros, offset, block), channels);
  }

  /**
   * Tells, without reading it, whether {@code matrix} is a constant of floats that is worth
   * compressing, and whose rows fill whole words.
   */
  public static boolean mayBeHalves(Node matrix) {
    return matrix.isConstant()
        && isWorthwhile(matrix)
        && matrix.type().element() == ElementType.F32
        && matrix.type().size(1).value() % CompressedFormat.UNIT == 0
        && !(matrix.initializer() instanceof Initializer.Filled);
  }

  /** Compresses a matrix that {@link #mayBeHalves}, if one 16-bit type holds all its elements. */
  public static Optional<CompressedMatrix> ofHalves(Node matrix) {
    if (!mayBeHalves(matrix)) {
      return Optional.empty();
    }
    ConstantRows floats = ConstantRows.of(matrix, matrix.type().size(0).value()).orElseThrow();
    ConstantRows unused = ConstantRows.filled(0);
    int channels = floats.length();
    return narrowest(floats, 0, Encoding.BF16, Encoding.F16)
        .map(half -> CompressedFormat.ofHalves(half, channels))
        .map(
            format -> of(new RowCompressor(format, floats, unused, unused, 0, channels), channels));
  }

  /**
   * Tells whether {@code weights} are a matrix that saves more memory than a kernel's code takes.
   */
  public static boolean isWorthwhile(Node weights) {
    TensorType type = weights.type();
    return type.rank() == 2 && type.isStatic() && type.elementCount().value() >= MIN_ELEMENTS;
  }

  /** Returns the matrix whose {@link #decompressed} weights {@code node} is, if there is one. */
  public static Optional<CompressedMatrix> behind(Node node) {
    Node all = cutsPadding(node) ? node.operand(0) : node;
    return all.is(Compression.DECOMPRESS) && all.type().rank() == 2
        ? Optional.of(
            new CompressedMatrix(
                all.operand(0),
                CompressedFormat.of(all.plainCall().orElseThrow()),
                (int) node.type().size(1).value()))
        : Optional.empty();
  }

  /** Returns all weights as floats. */
  public Node decompressed() {
    return decompress(words);
  }

  /** Returns the weights of the rows that {@code indices} name. */
  public Node gathered(Node indices) {
    return decompress(
        Node.call(OpCall.of(Indexing.GATHER).with(Attributes.AXIS, 0), words, indices));
  }

  /**
   * Returns the linear layer of these weights.
   *
   * @param bias one vector, or none
   * @param rounds whether {@code x} is rounded to 8 bits
   */
  public Node linear(Node x, List<Node> bias, boolean rounds) {
    return Node.call(
        format.call(Compression.COMPRESSED_LINEAR).with(Compression.ROUND, rounds),
        Lists.concat(List.of(padded(x), words), bias));
  }

  private Node padded(Node x) {
    if (channels == format.channels()) {
      return x;
    }
    List<Dim> pads = new ArrayList<>(Collections.nCopies(2 * x.type().rank(), Dim.ZERO));
    pads.set(pads.size() - 1, Dim.of(format.channels() - channels));
    return Node.call(OpCall.of(Assembly.PAD).with(Attributes.PADS, pads), x);
  }

  private Node decompress(Node rows) {
    Node all = Node.call(format.call(Compression.DECOMPRESS), rows);
    return channels == format.channels()
        ? all
        : Node.call(
            OpCall.of(Movement.SLICE)
                .with(Attributes.AXIS, -1)
                .with(Attributes.SIZE, Dim.of(channels)),
            all);
  }

  private static boolean cutsPadding(Node node) {
    return node.is(Movement.SLICE)
        && node.type().isStatic()
        && node.plainCall()
            .filter(slice -> slice.get(Attributes.AXIS) == 1)
            .filter(slice -> slice.get(Movement.START).is(0) && slice.get(Movement.STEP) == 1)
            .isPresent();
  }

  private static CompressedMatrix of(RowCompressor compressor, int channels) {
    Node words =
        compressor.type().elementCount().value() <= HELD_WORDS
            ? Node.constant(compressor.get().whole())
            : Node.parameter(compressor.type(), new Initializer.Recoded(compressor), false);
    return new CompressedMatrix(words, compressor.format(), channels);
  }

  private static Encoding zeroEncoding(ConstantRows zeros, int blocks, int middle, int offset) {
    boolean implied =
        zeros.allRows(
            row -> {
              for (int i = 0; i < Math.min(blocks, row.length); i++) {
                if (row[i] + (float) offset != (float) middle) {
                  return false;
                }
              }
              return true;
            });
    return implied
        ? Encoding.NONE
        : narrowest(zeros, offset, Encoding.U8, Encoding.F16, Encoding.BF16).orElse(Encoding.F32);
  }

  /** Returns the first of the {@code candidates} that holds each number plus {@code offset}. */
  private static Optional<Encoding> narrowest(
      ConstantRows numbers, int offset, Encoding... candidates) {
    Set<Encoding> left = EnumSet.copyOf(List.of(candidates));
    numbers.allRows(
        row -> {
          left.removeIf(encoding -> !holdsAll(encoding, row, offset));
          return !left.isEmpty();
        });
    return List.of(candidates).stream().filter(left::contains).findFirst();
  }

  private static boolean holdsAll(Encoding encoding, float[] row, int offset) {
    for (float number : row) {
      if (!encoding.holds(number + (float) offset)) {
        return false;
      }
    }
    return true;
  }
}
