package dev.ingot.runtime.lowering.passes;

import dev.ingot.runtime.program.Convolution;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Product;
import dev.ingot.runtime.program.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A way to cut a product or a convolution into parts, each of which reads a part of its weight.
 *
 * @param axis the axis of the result along which the parts lie, or {@link #SUMMED}
 * @param unit parts are multiples of this, to which packing would pad them anyway
 */
record Cut(int axis, long size, long unit, Function<Cut.Portion, Operation> part) {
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

    default @Nullable Value ofBias(@Nullable Value bias, long width) {
      return bias == null ? null : of(bias, 0, width);
    }

    /** Returns {@code bias} for one part of a sum. */
    default @Nullable Value once(@Nullable Value bias) {
      return start() == 0 ? bias : null;
    }
  }

  /** Lists the cuts through {@code weight}, the best first. A sum is last, as it rounds anew. */
  static List<Cut> through(Value weight, Operation operation) {
    if (operation instanceof Product.Linear linear && weight.equals(linear.w())) {
      return of(linear);
    }
    if (operation instanceof Product.Batched product) {
      return of(product, weight);
    }
    if (operation instanceof Product.Quantized product
        && (weight.equals(product.a()) || weight.equals(product.b()))) {
      return of(product, weight);
    }
    if (operation instanceof Convolution.Forward conv && weight.equals(conv.w())) {
      return of(conv);
    }
    if (operation instanceof Convolution.Transposed conv && weight.equals(conv.w())) {
      return of(conv);
    }
    if (operation instanceof Convolution.Quantized conv && weight.equals(conv.w())) {
      return List.of(of(conv));
    }
    return List.of();
  }

  private static List<Cut> of(Product.Linear linear) {
    Value x = linear.x();
    Value w = linear.w();
    int last = x.rank() - 1;
    return List.of(
        new Cut(
            last,
            w.size(0),
            LANES,
            some -> new Product.Linear(x, some.of(w, 0), some.ofBias(linear.bias(), 1))),
        new Cut(
            SUMMED,
            w.size(1),
            LANES,
            some -> new Product.Linear(some.of(x, last), some.of(w, 1), some.once(linear.bias()))));
  }

  private static List<Cut> of(Product.Batched product, Value weight) {
    Value a = product.a();
    Value b = product.b();
    List<Cut> cuts = new ArrayList<>();
    for (int fromEnd : unsummedAxes(weight, b)) {
      cuts.add(
          ofProduct(
              product,
              weight,
              fromEnd,
              some -> new Product.Batched(left(some, a, fromEnd), right(some, b, fromEnd))));
    }
    cuts.add(
        new Cut(
            SUMMED,
            a.shape().fromEnd(1),
            LANES,
            some -> new Product.Batched(some.of(a, a.rank() - 1), some.of(b, b.rank() - 2))));
    return cuts;
  }

  private static List<Cut> of(Product.Quantized product, Value weight) {
    return unsummedAxes(weight, product.b()).stream()
        .map(
            fromEnd ->
                ofProduct(
                    product,
                    weight,
                    fromEnd,
                    some ->
                        new Product.Quantized(
                            left(some, product.a(), fromEnd),
                            right(some, product.b(), fromEnd),
                            left(some, product.aZero(), fromEnd),
                            right(some, product.bZero(), fromEnd))))
        .toList();
  }

  /** Lists a factor's batch axes and then its rows or its columns, counted from the end. */
  private static List<Integer> unsummedAxes(Value factor, Value right) {
    List<Integer> axes = new ArrayList<>();
    for (int fromEnd = factor.rank(); fromEnd > 2; fromEnd--) {
      axes.add(fromEnd);
    }
    axes.add(factor.equals(right) ? 1 : 2);
    return axes;
  }

  private static Cut ofProduct(
      Product product, Value weight, int fromEnd, Function<Portion, Operation> part) {
    int axis = product.resultType().shape().rank() - fromEnd;
    return new Cut(axis, weight.shape().fromEnd(fromEnd), fromEnd == 1 ? LANES : 1, part);
  }

  private static Value left(Portion some, Value value, int fromEnd) {
    return fromEnd == 1 ? value : some.ofBroadcast(value, fromEnd);
  }

  private static Value right(Portion some, Value value, int fromEnd) {
    return fromEnd == 2 ? value : some.ofBroadcast(value, fromEnd);
  }

  private static List<Cut> of(Convolution.Forward conv) {
    Value x = conv.x();
    Value w = conv.w();
    long outputs = w.size(0) / conv.groups();
    if (conv.groups() > 1) {
      return List.of(
          ofGroups(
              conv.groups(),
              outputs,
              some ->
                  new Convolution.Forward(
                      some.of(x, 1, w.size(1)),
                      some.of(w, 0, outputs),
                      some.ofBias(conv.bias(), outputs),
                      conv.window(),
                      (int) some.count())));
    }
    return List.of(
        new Cut(
            1,
            outputs,
            LANES,
            some ->
                new Convolution.Forward(
                    x, some.of(w, 0), some.ofBias(conv.bias(), 1), conv.window(), 1)),
        new Cut(
            SUMMED,
            w.size(1),
            LANES,
            some ->
                new Convolution.Forward(
                    some.of(x, 1), some.of(w, 1), some.once(conv.bias()), conv.window(), 1)));
  }

  private static List<Cut> of(Convolution.Transposed conv) {
    Value x = conv.x();
    Value w = conv.w();
    long inputs = w.size(0) / conv.groups();
    if (conv.groups() > 1) {
      return List.of(
          ofGroups(
              conv.groups(),
              w.size(1),
              some ->
                  new Convolution.Transposed(
                      some.of(x, 1, inputs),
                      some.of(w, 0, inputs),
                      some.ofBias(conv.bias(), w.size(1)),
                      conv.window(),
                      (int) some.count())));
    }
    return List.of(
        new Cut(
            1,
            w.size(1),
            LANES,
            some ->
                new Convolution.Transposed(
                    x, some.of(w, 1), some.ofBias(conv.bias(), 1), conv.window(), 1)),
        new Cut(
            SUMMED,
            inputs,
            LANES,
            some ->
                new Convolution.Transposed(
                    some.of(x, 1), some.of(w, 0), some.once(conv.bias()), conv.window(), 1)));
  }

  private static Cut of(Convolution.Quantized conv) {
    Value w = conv.w();
    Value zero = conv.wZero();
    boolean grouped = conv.groups() > 1;
    long outputs = grouped ? w.size(0) / conv.groups() : 1;
    Function<Portion, Operation> part =
        some ->
            new Convolution.Quantized(
                grouped ? some.of(conv.x(), 1, w.size(1)) : conv.x(),
                some.of(w, 0, outputs),
                conv.xZero(),
                zero.shape().product() == 1 ? zero : some.of(zero, 0, outputs),
                conv.window(),
                grouped ? (int) some.count() : 1);
    return grouped ? ofGroups(conv.groups(), outputs, part) : new Cut(1, w.size(0), LANES, part);
  }

  private static Cut ofGroups(int groups, long outputsEach, Function<Portion, Operation> part) {
    return new Cut(1, groups, outputsEach == 1 ? LANES : 1, part);
  }
}
