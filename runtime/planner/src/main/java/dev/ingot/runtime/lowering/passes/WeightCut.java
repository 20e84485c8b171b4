package dev.ingot.runtime.lowering.passes;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A way to cut a matmul or a convolution into parts, each of which reads a part of its weight.
 *
 * @param axis the axis of the result along which the parts lie, or {@link #SUMMED}
 * @param unit parts are multiples of this, to which packing would pad them anyway
 * @param groupWidth the output channels of each group, if the positions are groups, and else zero
 * @param operands gives those of one part
 */
record WeightCut(
    int axis,
    long size,
    long unit,
    long groupWidth,
    Function<WeightCut.Portion, List<Value>> operands) {
  /** The parts have the result's shape, and add up to it. */
  static final int SUMMED = -1;

  /** The floats of the widest vector. */
  private static final int LANES = 16;

  /** Some of the positions along a cut. */
  interface Portion {
    long start();

    long count();

    /** Returns these positions of {@code value}, if each is {@code width} elements of an axis. */
    Value of(Value value, int axis, long width);

    default Value of(Value value, int axis) {
      return of(value, axis, 1);
    }

    /** As {@link #of}, for an axis that is counted from the end, and may be broadcast. */
    default Value ofBroadcast(Value value, int fromEnd) {
      return value.rank() < fromEnd || value.shape().fromEnd(fromEnd) == 1
          ? value
          : of(value, value.rank() - fromEnd);
    }
  }

  WeightCut(int axis, long size, long unit, Function<Portion, List<Value>> operands) {
    this(axis, size, unit, 0, operands);
  }

  /** Returns the part of {@code whole} that covers {@code some} positions. */
  Operation part(Operation whole, Portion some) {
    OpCall call =
        groupWidth > 0 ? whole.call().with(Convolution.GROUPS, (int) some.count()) : whole.call();
    Dims shape =
        axis == SUMMED
            ? whole.shape()
            : whole.shape().with(axis, some.count() * Math.max(groupWidth, 1));
    return new Operation(call, operands.apply(some), shape);
  }

  /** Lists the cuts through {@code weight}, the best first. A sum is last, as it rounds anew. */
  static List<WeightCut> through(Value weight, Operation operation) {
    Op op = operation.op();
    if ((op == Matmul.MATMUL || op == Matmul.MATMUL_INTEGER)
        && operation.operands().subList(0, 2).contains(weight)) {
      return ofMatmul(operation, weight);
    }
    if (operation.operands().size() < 2 || !weight.equals(operation.operand(1))) {
      return List.of();
    }
    if (op == Compression.COMPRESSED_LINEAR) {
      // A row of words has no part that stands for some of the inputs.
      return ofLayer(operation, operation.shape().rank() - 1, 0).subList(0, 1);
    }
    if (op == Matmul.LINEAR) {
      return ofLayer(operation, operation.shape().rank() - 1, 0);
    }
    if (op == Convolution.CONV || op == Convolution.CONV_TRANSPOSE) {
      return operation.groups() > 1
          ? List.of(ofGroups(operation))
          : ofLayer(operation, 1, op == Convolution.CONV ? 0 : 1);
    }
    return op == Convolution.CONV_INTEGER ? List.of(ofIntegers(operation)) : List.of();
  }

  /**
   * Cuts a layer of {@code (x, w, bias?)} along its outputs or along its inputs.
   *
   * @param channels the axis of {@code x} and of the result that has them
   * @param outputs the axis of {@code w} that has the outputs, while the other of the first two has
   *     the inputs
   */
  private static List<WeightCut> ofLayer(Operation layer, int channels, int outputs) {
    Value x = layer.operand(0);
    Value w = layer.operand(1);
    List<Value> bias = Lists.from(layer.operands(), 2);
    return List.of(
        new WeightCut(
            channels,
            w.size(outputs),
            LANES,
            some -> Lists.concat(List.of(x, some.of(w, outputs)), ofBias(some, bias, 1))),
        new WeightCut(
            SUMMED,
            w.size(1 - outputs),
            LANES,
            some ->
                Lists.concat(
                    List.of(some.of(x, channels), some.of(w, 1 - outputs)),
                    some.start() == 0 ? bias : List.of())));
  }

  private static WeightCut ofGroups(Operation conv) {
    Value x = conv.operand(0);
    Value w = conv.operand(1);
    long outputs = conv.shape().get(1) / conv.groups();
    return ofGroups(
        conv,
        some ->
            Lists.concat(
                List.of(
                    some.of(x, 1, x.size(1) / conv.groups()),
                    some.of(w, 0, w.size(0) / conv.groups())),
                ofBias(some, Lists.from(conv.operands(), 2), outputs)));
  }

  private static WeightCut ofGroups(Operation conv, Function<Portion, List<Value>> operands) {
    long outputs = conv.shape().get(1) / conv.groups();
    return new WeightCut(1, conv.groups(), outputs == 1 ? LANES : 1, outputs, operands);
  }

  private static List<Value> ofBias(Portion some, List<Value> bias, long width) {
    return bias.stream().map(vector -> some.of(vector, 0, width)).toList();
  }

  private static WeightCut ofIntegers(Operation conv) {
    Value x = conv.operand(0);
    Value w = conv.operand(1);
    Value zero = conv.operand(3);
    boolean grouped = conv.groups() > 1;
    long outputs = grouped ? w.size(0) / conv.groups() : 1;
    Function<Portion, List<Value>> operands =
        some ->
            List.of(
                grouped ? some.of(x, 1, w.size(1)) : x,
                some.of(w, 0, outputs),
                conv.operand(2),
                zero.shape().product() == 1 ? zero : some.of(zero, 0, outputs));
    return grouped ? ofGroups(conv, operands) : new WeightCut(1, w.size(0), LANES, operands);
  }

  /** Cuts along a factor's batch axes, then its rows or its columns, and for floats the sum. */
  private static List<WeightCut> ofMatmul(Operation matmul, Value weight) {
    Value a = matmul.operand(0);
    Value b = matmul.operand(1);
    List<WeightCut> cuts = new ArrayList<>();
    for (int fromEnd = weight.rank(); fromEnd > 2; fromEnd--) {
      cuts.add(ofMatmul(matmul, weight, fromEnd));
    }
    cuts.add(ofMatmul(matmul, weight, weight.equals(b) ? 1 : 2));
    if (matmul.op() == Matmul.MATMUL) {
      cuts.add(
          new WeightCut(
              SUMMED,
              a.shape().fromEnd(1),
              LANES,
              some -> List.of(some.of(a, a.rank() - 1), some.of(b, b.rank() - 2))));
    }
    return cuts;
  }

  /**
   * Left factors have no columns to cut, and right ones no rows. Zero points go with their factors.
   */
  private static WeightCut ofMatmul(Operation matmul, Value weight, int fromEnd) {
    return new WeightCut(
        matmul.shape().rank() - fromEnd,
        weight.shape().fromEnd(fromEnd),
        fromEnd == 1 ? LANES : 1,
        some ->
            IntStream.range(0, matmul.operands().size())
                .mapToObj(
                    i ->
                        fromEnd == (i % 2 == 0 ? 1 : 2)
                            ? matmul.operand(i)
                            : some.ofBroadcast(matmul.operand(i), fromEnd))
                .toList());
  }
}
