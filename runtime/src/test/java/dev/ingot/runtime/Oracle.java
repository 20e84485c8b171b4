package dev.ingot.runtime;

import dev.ingot.runtime.program.AlongAxes;
import dev.ingot.runtime.program.Assembly;
import dev.ingot.runtime.program.Convolution;
import dev.ingot.runtime.program.Coordinates;
import dev.ingot.runtime.program.Indexing;
import dev.ingot.runtime.program.Interpolation;
import dev.ingot.runtime.program.Node;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Origin;
import dev.ingot.runtime.program.PadMode;
import dev.ingot.runtime.program.Pointwise;
import dev.ingot.runtime.program.Pooling;
import dev.ingot.runtime.program.PostOp;
import dev.ingot.runtime.program.Product;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Resampling;
import dev.ingot.runtime.program.Rounding;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.program.Window;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongToDoubleFunction;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Evaluates a program one element at a time, straight from the definitions. */
final class Oracle {
  /** The one way to resize that it knows. */
  static final Resampling REPEATING =
      Resampling.of(Interpolation.NEAREST, Coordinates.ASYMMETRIC).rounding(Rounding.FLOOR);

  private final List<Tensor> inputs;
  private final byte[] weights;
  private final Map<Value, Node> nodes = new HashMap<>();
  private final Map<Value, Tensor> values = new HashMap<>();

  /** What all elements of a row have in common, by operation and row. */
  private final Map<List<Object>, double[]> rows = new HashMap<>();

  Oracle(List<Tensor> inputs, byte[] weights) {
    this.inputs = inputs;
    this.weights = weights;
  }

  List<Tensor> outputs(Program program) {
    program.nodes().forEach(node -> nodes.put(node.result(), node));
    return program.outputs().stream().map(this::value).toList();
  }

  private Tensor evaluate(Node node) {
    ValueType type = node.operation().resultType();
    Tensor running = tabulate(type, at -> element(node.operation(), at));
    for (PostOp postOp : node.postOps()) {
      Tensor before = running;
      type = postOp.resultType(type);
      running = tabulate(type, at -> element(postOp, before, at));
    }
    return running;
  }

  private Tensor value(Value value) {
    if (!values.containsKey(value)) {
      values.put(value, nodes.containsKey(value) ? evaluate(nodes.get(value)) : evaluate(value));
    }
    return values.get(value);
  }

  private Tensor evaluate(Value value) {
    Origin origin = value.origin();
    if (origin instanceof Origin.Input input) {
      return inputs.get(input.index());
    } else if (origin instanceof Origin.Literal literal) {
      return literal.elements();
    } else if (origin instanceof Origin.Weight weight) {
      ByteBuffer bytes =
          ByteBuffer.wrap(
              weights,
              (int) weight.offset(),
              (int) value.shape().product() * value.elementType().bytes());
      return Tensor.wrap(
          value.elementType(), bytes.order(ByteOrder.LITTLE_ENDIAN), value.shape().toArray());
    } else if (origin instanceof Origin.Reshaped view) {
      return value(view.base()).reshape(value.shape().toArray());
    } else if (origin instanceof Origin.Transposed view) {
      return tabulate(value.type(), at -> get(view.base(), view.order().inverse().apply(at)));
    } else if (origin instanceof Origin.Sliced view) {
      return tabulate(
          value.type(),
          at ->
              get(
                  view.base(),
                  at.with(view.axis(), view.start() + at.get(view.axis()) * view.step())));
    }
    return tabulate(value.type(), at -> get(((Origin.Expanded) origin).base(), at));
  }

  private double element(PostOp postOp, Tensor running, Dims at) {
    if (postOp instanceof PostOp.Transpose transpose) {
      return get(running, transpose.order().inverse().apply(at));
    }
    double x = get(running, at);
    if (postOp instanceof PostOp.Apply apply) {
      return Formulas.unary(apply, x);
    } else if (postOp instanceof PostOp.Evaluate evaluate) {
      return Formulas.evaluate(evaluate.formula(), x);
    } else if (postOp instanceof PostOp.Combine combine) {
      double other = get(combine.other(), at);
      return combine.reversed()
          ? Formulas.binary(combine.function(), other, x)
          : Formulas.binary(combine.function(), x, other);
    } else if (postOp instanceof PostOp.Quantize quantize) {
      double low = quantize.zeroPoint().elementType() == ElementType.U8 ? 0 : -128;
      double whole =
          Math.rint((float) (x / get(quantize.scale(), at))) + get(quantize.zeroPoint(), at);
      return Math.max(low, Math.min(low + 255, whole));
    }
    return x;
  }

  private double element(Operation operation, Dims at) {
    if (operation instanceof Pointwise.Identity op) {
      return get(op.x(), at);
    } else if (operation instanceof Pointwise.Combine op) {
      return Formulas.binary(op.function(), get(op.a(), at), get(op.b(), at));
    } else if (operation instanceof Pointwise.Where op) {
      return get(get(op.condition(), at) != 0 ? op.a() : op.b(), at);
    } else if (operation instanceof Pointwise.Dequantize op) {
      return (get(op.x(), at) - get(op.zeroPoint(), at)) * get(op.scale(), at);
    } else if (operation instanceof Convolution.Forward op) {
      return get(op.bias(), Dims.of(at.get(1)))
          + convolve(op.x(), op.w(), null, null, op.window(), op.groups(), at);
    } else if (operation instanceof Convolution.Quantized op) {
      return convolve(op.x(), op.w(), op.xZero(), op.wZero(), op.window(), op.groups(), at);
    } else if (operation instanceof Convolution.Transposed op) {
      return get(op.bias(), Dims.of(at.get(1))) + deconvolve(op, at);
    } else if (operation instanceof Product.Linear op) {
      return get(op.bias(), at) + dot(op.x(), at.dropLast(1), op.w(), Dims.of(at.fromEnd(1)));
    } else if (operation instanceof Product.Batched op) {
      return multiply(op.a(), op.b(), null, null, at);
    } else if (operation instanceof Product.Quantized op) {
      return multiply(op.a(), op.b(), op.aZero(), op.bZero(), at);
    } else if (operation instanceof Product.Attention op) {
      return attend(op, at);
    } else if (operation instanceof Pooling op) {
      return pool(op, at);
    } else if (operation instanceof AlongAxes op) {
      return alongAxes(op, at);
    } else if (operation instanceof Assembly.Concat op) {
      long position = at.get(op.axis());
      for (Value part : op.operands()) {
        if (position < part.size(op.axis())) {
          return get(part, at.with(op.axis(), position));
        }
        position -= part.size(op.axis());
      }
    } else if (operation instanceof Assembly.Pad op) {
      Dims from =
          Dims.generate(
              at.rank(),
              axis -> padded(op.mode(), at.get(axis) - op.pads().get(axis), op.x().size(axis)));
      return inside(from, op.x().shape()) ? get(op.x(), from) : get(op.fill(), at);
    } else if (operation instanceof Assembly.Resize op && op.resampling().equals(REPEATING)) {
      Dims shape = op.resultType().shape();
      return get(
          op.x(),
          Dims.generate(at.rank(), axis -> at.get(axis) * op.x().size(axis) / shape.get(axis)));
    } else if (operation instanceof Indexing.Gather op) {
      int end = op.axis() + op.indices().rank();
      long index =
          Math.floorMod((long) get(op.indices(), at.range(op.axis(), end)), op.x().size(op.axis()));
      return get(op.x(), at.range(0, op.axis()).append(index).append(at.from(end)));
    } else if (operation instanceof Indexing.GatherElements op) {
      return get(
          op.x(),
          at.with(op.axis(), Math.floorMod((long) get(op.indices(), at), op.x().size(op.axis()))));
    }
    throw new UnsupportedOperationException(operation.toString());
  }

  private double convolve(
      Value x, Value w, Value xZero, Value wZero, Window window, int groups, Dims at) {
    long firstChannel = at.get(1) / (w.size(0) / groups) * w.size(1);
    double xShift = get(xZero, Dims.filled(x.rank(), 0));
    double wShift = get(wZero, Dims.filled(w.rank(), 0).with(0, at.get(1)));
    return positions(w.shape().from(2))
        .mapToDouble(
            tap -> {
              Dims from = Dims.of(at.get(0), firstChannel).append(under(window, at.from(2), tap));
              if (!inside(from.from(2), x.shape().from(2))) {
                return 0;
              }
              LongToDoubleFunction data = along(x, from, 1);
              LongToDoubleFunction weight = along(w, Dims.of(at.get(1), 0).append(tap), 1);
              return sum(
                  w.size(1),
                  i -> (data.applyAsDouble(i) - xShift) * (weight.applyAsDouble(i) - wShift));
            })
        .sum();
  }

  private double deconvolve(Convolution.Transposed op, Dims at) {
    Window window = op.window();
    long perGroup = op.w().size(0) / op.groups();
    long firstChannel = at.get(1) / op.w().size(1) * perGroup;
    return positions(op.w().shape().from(2))
        .mapToDouble(
            tap -> {
              Dims pixel =
                  Dims.generate(
                      window.rank(),
                      axis ->
                          (at.get(2 + axis)
                                  + window.pads().get(axis)
                                  - tap.get(axis) * window.dilations().get(axis))
                              / window.strides().get(axis));
              if (!inside(pixel, op.x().shape().from(2))
                  || !under(window, pixel, tap).equals(at.from(2))) {
                return 0;
              }
              return sum(
                  perGroup,
                  i ->
                      get(op.x(), Dims.of(at.get(0), firstChannel + i).append(pixel))
                          * get(
                              op.w(),
                              Dims.of(firstChannel + i, at.get(1) % op.w().size(1)).append(tap)));
            })
        .sum();
  }

  private double multiply(Value a, Value b, Value aZero, Value bZero, Dims at) {
    return sum(
        a.shape().fromEnd(1),
        i -> {
          Dims left = at.with(at.rank() - 1, i);
          Dims right = at.with(at.rank() - 2, i);
          return (get(a, left) - get(aZero, left)) * (get(b, right) - get(bZero, right));
        });
  }

  private double attend(Product.Attention op, Dims at) {
    double[] row = rows.computeIfAbsent(List.of(op, at.dropLast(1)), key -> shares(op, at));
    LongToDoubleFunction values = along(op.v(), at.with(at.rank() - 2, 0), at.rank() - 2);
    return sum(row.length, key -> row[(int) key] * values.applyAsDouble(key));
  }

  private double[] shares(Product.Attention op, Dims at) {
    double[] row = new double[(int) op.k().shape().fromEnd(2)];
    Arrays.setAll(
        row,
        key -> {
          double score = dot(op.q(), at.dropLast(1), op.k(), at.dropLast(2).append(key));
          double mask = get(op.mask(), at.with(at.rank() - 1, key));
          if (op.selects()) {
            return mask != 0 ? score * op.scale() : op.fill();
          }
          return score * op.scale() + mask;
        });
    double peak = Arrays.stream(row).max().orElse(0);
    Arrays.setAll(row, key -> Math.exp(row[key] - peak));
    double total = Arrays.stream(row).sum();
    return Arrays.stream(row).map(share -> share / total).toArray();
  }

  private double dot(Value a, Dims aRow, Value b, Dims bRow) {
    LongToDoubleFunction left = along(a, aRow.append(0), aRow.rank());
    LongToDoubleFunction right = along(b, bRow.append(0), bRow.rank());
    return sum(a.shape().fromEnd(1), i -> left.applyAsDouble(i) * right.applyAsDouble(i));
  }

  /** Returns the elements from {@code start} on along an axis. */
  private LongToDoubleFunction along(Value value, Dims start, int axis) {
    Tensor tensor = value(value);
    long first = index(tensor, start);
    long step = value.shape().from(axis + 1).product();
    return i -> tensor.getDouble((int) (first + i * step));
  }

  private double pool(Pooling op, Dims at) {
    Dims sizes = op.x().shape().from(2);
    List<Dims> pixels =
        positions(op.kernel()).map(tap -> under(op.window(), at.from(2), tap)).toList();
    double[] data =
        pixels.stream()
            .filter(pixel -> inside(pixel, sizes))
            .mapToDouble(pixel -> get(op.x(), at.range(0, 2).append(pixel)))
            .toArray();
    if (!(op instanceof Pooling.Average average)) {
      return Arrays.stream(data).max().orElse(lowest(op.x().elementType()));
    }
    Dims pads = average.countedPads();
    long counted =
        pixels.stream()
            .filter(
                pixel ->
                    IntStream.range(0, sizes.rank())
                        .allMatch(
                            axis ->
                                pixel.get(axis) >= -pads.get(axis)
                                    && pixel.get(axis)
                                        < sizes.get(axis) + pads.get(sizes.rank() + axis)))
            .count();
    return Arrays.stream(data).sum() / Math.max(1, counted);
  }

  private double alongAxes(AlongAxes operation, Dims at) {
    Value x = operation.x();
    if (operation instanceof AlongAxes.Reduce op) {
      Dims folded = Dims.generate(x.rank(), axis -> op.axes().contains(axis) ? x.size(axis) : 1);
      double[] all =
          positions(folded)
              .mapToDouble(
                  offset ->
                      get(x, Dims.generate(x.rank(), axis -> at.get(axis) + offset.get(axis))))
              .toArray();
      return switch (op.reduction()) {
        case SUM -> Arrays.stream(all).sum();
        case MEAN -> Arrays.stream(all).sum() / all.length;
        case PROD -> Arrays.stream(all).reduce(1, (a, b) -> a * b);
        case MAX -> Arrays.stream(all).max().orElse(Double.NEGATIVE_INFINITY);
        case MIN -> Arrays.stream(all).min().orElse(Double.POSITIVE_INFINITY);
      };
    } else if (operation instanceof AlongAxes.Softmax op) {
      double[] total =
          ofRow(op, at, op.axis(), row -> new double[] {Arrays.stream(row).map(Math::exp).sum()});
      double share = Math.exp(get(x, at)) / total[0];
      return op.logarithmic() ? Math.log(share) : share;
    } else if (operation instanceof AlongAxes.CumSum op) {
      return sum(at.get(op.axis()) + 1, i -> get(x, at.with(op.axis(), i)));
    } else if (operation instanceof AlongAxes.ArgSort op) {
      Comparator<Long> order =
          Comparator.comparingDouble(
              i -> (op.descending() ? -1 : 1) * get(x, at.with(op.axis(), i)));
      return LongStream.range(0, x.size(op.axis()))
          .boxed()
          .sorted(order)
          .toList()
          .get((int) at.get(op.axis()));
    }
    AlongAxes.Normalize op = (AlongAxes.Normalize) operation;
    double[] moments = ofRow(op, at, x.rank() - 1, row -> moments(row, op.subtractsMean()));
    return (get(x, at) - moments[0])
            / Math.sqrt(moments[1] + op.epsilon())
            * (op.scale() == null ? 1 : get(op.scale(), at))
        + get(op.shift(), at);
  }

  private double[] ofRow(AlongAxes op, Dims at, int axis, UnaryOperator<double[]> summary) {
    return rows.computeIfAbsent(
        List.of(op, at.with(axis, 0)),
        key ->
            summary.apply(
                LongStream.range(0, op.x().size(axis))
                    .mapToDouble(along(op.x(), at.with(axis, 0), axis))
                    .toArray()));
  }

  private static double[] moments(double[] row, boolean centred) {
    double mean = centred ? Arrays.stream(row).sum() / row.length : 0;
    return new double[] {mean, sum(row.length, i -> Math.pow(row[(int) i] - mean, 2)) / row.length};
  }

  private static double lowest(ElementType type) {
    return type == ElementType.F32 ? Double.NEGATIVE_INFINITY : type == ElementType.I8 ? -128 : 0;
  }

  private static long padded(PadMode mode, long index, long size) {
    long i = index;
    while (mode != PadMode.CONSTANT && (i < 0 || i >= size)) {
      if (mode == PadMode.WRAP) {
        i += i < 0 ? size : -size;
      } else if (mode == PadMode.EDGE || size == 1) {
        i = i < 0 ? 0 : size - 1;
      } else {
        i = i < 0 ? -i : 2 * (size - 1) - i;
      }
    }
    return i;
  }

  private static Dims under(Window window, Dims pixel, Dims tap) {
    return Dims.generate(
        window.rank(),
        axis ->
            pixel.get(axis) * window.strides().get(axis)
                - window.pads().get(axis)
                + tap.get(axis) * window.dilations().get(axis));
  }

  private static boolean inside(Dims at, Dims shape) {
    for (int axis = 0; axis < at.rank(); axis++) {
      if (at.get(axis) < 0 || at.get(axis) >= shape.get(axis)) {
        return false;
      }
    }
    return true;
  }

  /** Reads with broadcasting. An operand that is left out reads as zero. */
  private double get(Value value, Dims at) {
    return value == null ? 0 : get(value(value), at);
  }

  private static double get(Tensor tensor, Dims at) {
    return tensor.getDouble((int) index(tensor, at));
  }

  private static long index(Tensor tensor, Dims at) {
    long index = 0;
    for (int axis = 0; axis < tensor.rank(); axis++) {
      index =
          index * tensor.size(axis)
              + (tensor.size(axis) == 1 ? 0 : at.fromEnd(tensor.rank() - axis));
    }
    return index;
  }

  private static double sum(long count, LongToDoubleFunction term) {
    double sum = 0;
    for (long i = 0; i < count; i++) {
      sum += term.applyAsDouble(i);
    }
    return sum;
  }

  private static Stream<Dims> positions(Dims shape) {
    return LongStream.range(0, shape.product()).mapToObj(index -> position(shape, index));
  }

  private static Dims position(Dims shape, long index) {
    long[] at = new long[shape.rank()];
    long rest = index;
    for (int axis = at.length - 1; axis >= 0; axis--) {
      at[axis] = rest % shape.get(axis);
      rest /= shape.get(axis);
    }
    return Dims.of(at);
  }

  private static Tensor tabulate(ValueType type, ToDoubleFunction<Dims> element) {
    Tensor tensor = Tensor.zeros(type.element(), type.shape().toArray());
    for (int i = 0; i < tensor.elementCount(); i++) {
      tensor.setDouble(i, element.applyAsDouble(position(type.shape(), i)));
    }
    return tensor;
  }
}
