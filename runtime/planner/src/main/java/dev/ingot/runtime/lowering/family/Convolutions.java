package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.Argument;
import dev.ingot.runtime.lowering.epilogue.Head;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOpSequence;
import dev.ingot.runtime.lowering.epilogue.Target;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lowers convolutions, and picks the formats that the layers around them inherit. */
public final class Convolutions {
  /** The channels of a vector on any processor, widest first. oneDNN tells which it has. */
  private static final List<Integer> BLOCKS = List.of(16, 8, 4);

  /** The most channels that oneDNN's code for a first layer takes. */
  private static final int IMAGE_CHANNELS = 3;

  /** With fewer output channels than this, a transposed convolution leaves its vectors empty. */
  public static final int NARROW = 8;

  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;
  private final Matmuls matmuls;
  private final CoveredWindows windows;
  private final boolean prefersBlocks;

  public Convolutions(
      StepEmitter emitter,
      PostOpLowering postOpLowering,
      Matmuls matmuls,
      CoveredWindows windows,
      boolean prefersBlocks) {

    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
    this.matmuls = matmuls;
    this.windows = windows;
    this.prefersBlocks = prefersBlocks;
  }

  public StepOperand lower(Operation conv, List<StepOperand> all, PostOpSequence sequence) {
    Dims shape = conv.shape();
    StepOperand x = all.get(0);
    Dims kernel = all.get(1).shape().from(2);
    StepOperand bias = all.size() > 2 ? all.get(2) : null;
    List<BoundPostOp<StepOperand>> withBias =
        Lists.concat(postOpLowering.adding(bias, shape.rank(), 1), sequence.postOps());
    if (x.count() == 0) {
      return postOpLowering.apply(StepOperand.scalar(ElementType.F32, 0).expanded(shape), withBias);
    }
    if (conv.op() == Convolution.CONV) {
      CoveredWindows.WindowSource source =
          windows.restate(x, StepOperand.scalar(ElementType.F32, 0), conv.window(), kernel);
      PrimitiveOp computation = new PrimitiveOp.Convolve(source.window(), kernel, false);
      return postOpLowering.run(
          head(
              computation,
              source.data(),
              grouped(all.get(1), conv.groups()),
              Role.BIAS,
              bias,
              shape),
          sequence.postOps());
    }

    if (shape.get(1) < NARROW && tiles(conv)) {
      BinaryOperator<StepOperand> multiply =
          (a, b) -> matmuls.multiply(a, b, null, List.of(), Permutation.identity(x.rank()));
      return postOpLowering.apply(tiled(emitter, x, all.get(1), shape, multiply), withBias);
    }
    StepOperand inputMajor = grouped(all.get(1), conv.groups());
    int in = inputMajor.rank() - x.rank();
    StepOperand weights = inputMajor.transposed(Permutation.moving(inputMajor.rank(), in, in + 1));
    if (conv.window().pads().stream().anyMatch(pad -> pad < 0)) {
      return postOpLowering.apply(enlarged(x, weights, conv.window(), shape), withBias);
    }
    return postOpLowering.run(
        head(
            new PrimitiveOp.Convolve(conv.window(), kernel, true),
            x,
            weights,
            Role.BIAS,
            bias,
            shape),
        sequence.postOps());
  }

  /**
   * Returns the convolution of {@code u8} by {@code i8}, with an {@code i32} zero point or none.
   */
  Head integerHead(
      StepOperand x,
      StepOperand w,
      @Nullable StepOperand zeroPoint,
      WindowGeometry window,
      int groups) {
    Dims shape =
        Dims.of(x.size(0), w.size(0))
            .append(window.positions(x.shape().from(2), w.shape().from(2)));
    return head(
        new PrimitiveOp.Convolve(window, w.shape().from(2), false),
        x,
        grouped(w, groups),
        Role.ZERO_POINT,
        zeroPoint,
        shape);
  }

  /** oneDNN wants the groups as an axis of their own, if there are several. */
  StepOperand grouped(StepOperand w, int groups) {
    return groups == 1
        ? emitter.layouts().strided(w)
        : emitter
            .layouts()
            .reshaped(w, Dims.of(groups, w.size(0) / groups).append(w.shape().from(1)));
  }

  /** Tells whether each pixel becomes a tile of its own, as in an upsampling layer. */
  public static boolean tiles(Operation conv) {
    Dims kernel = conv.kernel();
    return conv.groups() == 1
        && conv.window().equals(WindowGeometry.of(kernel.rank()).strides(kernel.toArray()));
  }

  /** Computes all of a tile in one matmul, and then interleaves the rows of the tiles. */
  public static StepOperand tiled(
      StepEmitter emitter,
      StepOperand x,
      StepOperand w,
      Dims shape,
      BinaryOperator<StepOperand> multiply) {
    emitter
        .journal()
        .remark(
            Topic.ALGORITHM,
            "one GEMM for all taps, as its few output channels would leave vectors empty");
    int spatial = x.rank() - 2;
    Permutation channelsLast = Permutation.channelsLast(x.rank());
    StepOperand pixels = emitter.layouts().transposed(x, channelsLast);
    StepOperand tile = emitter.layouts().transposed(w, channelsLast);
    StepOperand matrix =
        emitter.layouts().reshaped(tile, Dims.of(w.size(0), w.count() / w.size(0)));
    StepOperand product = multiply.apply(pixels, matrix);
    // From [n, pixel..., tap..., c] to [n, (pixel, tap)..., c].
    StepOperand tiles =
        emitter
            .layouts()
            .reshaped(product, pixels.shape().dropLast(1).append(tile.shape().from(1)));
    int[] order = new int[tiles.rank()];
    Arrays.setAll(
        order, i -> i == 0 || i > 2 * spatial ? i : (i + 1) / 2 + (i % 2 == 0 ? spatial : 0));
    return emitter
        .layouts()
        .reshaped(tiles.transposed(Permutation.of(order)), shape.permuted(channelsLast))
        .transposed(channelsLast.inverse());
  }

  /** Computes a transposed convolution without pads, and places it in a result of zeros. */
  private StepOperand enlarged(
      StepOperand x, StepOperand weights, WindowGeometry window, Dims shape) {
    WindowGeometry unpadded = window.withoutPads();
    Dims kernel = weights.shape().from(weights.rank() - window.rank());
    Dims whole = shape.range(0, 2).append(unpadded.spread(x.shape().from(2), kernel));
    StepOperand from =
        emitter
            .layouts()
            .strided(
                postOpLowering.run(
                    head(
                        new PrimitiveOp.Convolve(unpadded, kernel, true),
                        x,
                        weights,
                        Role.BIAS,
                        null,
                        whole),
                    List.of()));
    StepOperand result = emitter.allocate(from.layout().format().of(ElementType.F32, shape));
    emitter.fill(StepOperand.scalar(ElementType.F32, 0), result);
    StepOperand to = result;
    for (int axis = 2; axis < shape.rank(); axis++) {
      long cropped = window.pads().get(axis - 2);
      long start = Math.max(0, cropped);
      long count = Math.max(0, Math.min(whole.get(axis), cropped + shape.get(axis)) - start);
      from = from.sliced(axis, start, count);
      to = to.sliced(axis, start - cropped, count);
    }
    emitter.copy(
        from,
        to,
        PlanRemark.of(
            Topic.LAYOUT,
            "the result is copied into a larger one, as oneDNN has no negative padding"));
    return result;
  }

  /** Returns the primitive in the first pair of formats for which oneDNN has its best code. */
  private Head head(
      PrimitiveOp computation,
      StepOperand x,
      StepOperand weights,
      Role role,
      @Nullable StepOperand vector,
      Dims shape) {
    Map<Role, Argument> arguments = new HashMap<>(Map.of(Role.WEIGHTS, Argument.packed(weights)));
    if (vector != null) {
      arguments.put(role, Argument.arranged(emitter, vector, MemoryFormat.rowMajor(1)));
    }
    ElementType type = x.type() == ElementType.F32 ? ElementType.F32 : ElementType.I32;
    Head best = null;
    for (Formats formats : candidates(x)) {
      arguments.put(Role.SOURCE, Argument.arranged(emitter, x, formats.source()));
      Head head =
          new Head(
              computation,
              Map.copyOf(arguments),
              Target.direct(formats.result().of(type, shape), 1));
      if (postOpLowering.isFast(head)) {
        return head;
      }
      if (best == null || postOpLowering.grade(head).compareTo(postOpLowering.grade(best)) < 0) {
        best = head;
      }
    }
    return Objects.requireNonNull(best);
  }

  private List<Formats> candidates(StepOperand x) {
    int rank = x.rank();
    List<Formats> channelsLast = List.of(Formats.both(MemoryFormat.channelsLast(rank)));
    if (x.type() != ElementType.F32) {
      return channelsLast;
    }
    List<Formats> blocked = new ArrayList<>();
    for (int block : BLOCKS) {
      // A first layer's few channels are read as they are, rather than padded to a block.
      if (x.layout().is(MemoryFormat.rowMajor(rank)) && x.size(1) <= IMAGE_CHANNELS) {
        blocked.add(new Formats(MemoryFormat.rowMajor(rank), MemoryFormat.blocked(rank, block)));
      }
      blocked.add(Formats.both(MemoryFormat.blocked(rank, block)));
    }
    return Stream.of(
            prefersBlocks ? blocked : channelsLast,
            prefersBlocks ? channelsLast : blocked,
            List.of(Formats.both(MemoryFormat.rowMajor(rank))))
        .flatMap(List::stream)
        .toList();
  }

  private record Formats(MemoryFormat source, MemoryFormat result) {
    static Formats both(MemoryFormat format) {
      return new Formats(format, format);
    }
  }
}
