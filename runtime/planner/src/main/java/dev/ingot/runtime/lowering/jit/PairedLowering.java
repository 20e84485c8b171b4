package dev.ingot.runtime.lowering.jit;

import static java.util.Objects.requireNonNull;

import dev.ingot.runtime.jit.gemm.BalancedTile;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.numeric.ChannelPairs;
import dev.ingot.runtime.loops.numeric.MatrixSurvey;
import dev.ingot.runtime.loops.numeric.MatrixSurvey.Suitability;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.gemm.PairedGemm;
import dev.ingot.runtime.tiling.gemm.Panels;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Multiplies by {@link ChannelPairs} where that is faster, and its rounding does not show. */
final class PairedLowering {
  /** With fewer channels or columns, balancing the rows costs what pairs save. */
  private static final int MIN_SIDE = 96;

  /** With fewer columns, copying the rows together would cost what pairs save. */
  private static final int MIN_COLUMNS_TO_COPY = 256;

  /** Longer rows would not lie within one piece of memory, as the survey reads them. */
  private static final int MAX_DEPTH = 1 << 16;

  private static final long MAX_MODEL_BYTES = 1L << 30;

  private final Processor processor;
  private final StepEmitter emitter;

  PairedLowering(Processor processor, StepEmitter emitter) {
    this.processor = processor;
    this.emitter = emitter;
  }

  /**
   * Returns the factory of the GEMMs of {@code x} by some {@code matrices}, each {@code [out, in]}.
   * They take pairs all or none, as those of a gated layer share their tasks.
   */
  GemmFactory factory(StepOperand x, List<StepOperand> matrices) {
    GemmFactory plain = GemmFactory.ofFloats(processor, emitter);
    Map<Storage, Tensor> surveys = surveysIfSuited(x, matrices);
    if (surveys.isEmpty()) {
      return plain;
    }
    return (source, slides, weights, output) ->
        paired(plain.make(source, slides, weights, output), source, weights, surveys);
  }

  /**
   * Returns the work of a 1 × 1 convolution without groups, if pairs suit it. Small weights stay
   * plain, as a paired layer cannot join a depth-first group.
   *
   * @param images the source with channels last, as the output has them
   */
  Optional<WorkRecipe> pointwise(Operation conv, StepOperand images, StepOperand w, Output output) {
    if (!processor.hasSpareAdders()
        || conv.window().pads().stream().anyMatch(pad -> pad != 0)
        || w.layout().bytes() < processor.cacheBytes() / 4
        || !w.layout().is(MemoryFormat.rowMajor(w.rank()))
        || !output.views().stream().allMatch(PairedLowering::isMatrix)) {
      return Optional.empty();
    }
    StepOperand pixels = pixelsRead(conv, images);
    if (!isMatrix(pixels) && w.size(0) < MIN_COLUMNS_TO_COPY) {
      return Optional.empty();
    }
    Map<Storage, Tensor> surveys =
        surveysIfSuited(pixels, List.of(emitter.layouts().reshaped(w, w.shape().range(0, 2))));
    if (surveys.isEmpty()) {
      return Optional.empty();
    }
    StepOperand rows = asMatrix(pixels);
    StepOperand taps = emitter.layouts().reshaped(w, Dims.of(w.size(0), 1, 1, w.size(1)));
    WorkRecipe plain =
        GemmFactory.ofFloats(processor, emitter)
            .make(rows, WindowAxes.POINT, taps, output.viewed(this::asMatrix));
    return Optional.of(paired(plain, rows, taps, surveys));
  }

  /** Returns a view without the pixels that the strides skip. */
  private static StepOperand pixelsRead(Operation conv, StepOperand images) {
    Dims strides = conv.window().strides();
    Layout layout = images.layout();
    for (int fromEnd = 1; fromEnd <= strides.rank(); fromEnd++) {
      if (strides.fromEnd(fromEnd) > 1) {
        layout =
            layout.sliced(
                layout.rank() - 1 - fromEnd,
                SymInt.of(0),
                conv.shape().symFromEnd(fromEnd),
                strides.fromEnd(fromEnd));
      }
    }
    return images.with(layout);
  }

  /** Tells whether all pixels are evenly spaced. */
  private static boolean isMatrix(StepOperand images) {
    return images.layout().reshaped(matrixShape(images)).isPresent();
  }

  /** Returns a row for each pixel, which takes a copy unless they are evenly spaced. */
  private StepOperand asMatrix(StepOperand images) {
    return emitter.layouts().reshaped(images, matrixShape(images));
  }

  private static Dims matrixShape(StepOperand images) {
    Dims shape = images.shape();
    return Dims.symbolic(1, 1, shape.dropLast(1).symProduct(), shape.fromEnd(1));
  }

  /** Returns the survey of each of {@code matrices} if pairs suit them all, and else none. */
  private Map<Storage, Tensor> surveysIfSuited(StepOperand x, List<StepOperand> matrices) {
    if (!processor.hasSpareAdders() || !isLarge(x, matrices.get(0))) {
      return Map.of();
    }
    Map<Storage, Tensor> surveys = new HashMap<>();
    for (StepOperand w : matrices) {
      Optional<String> obstacle = obstacleToSurvey(w);
      if (obstacle.isPresent()) {
        return declined(obstacle.get());
      }
      Tensor survey = survey(w);
      Suitability suitability = MatrixSurvey.suitability(survey);
      if (suitability != Suitability.SUITS) {
        return declined(suitability.toString());
      }
      surveys.put(w.storage(), survey);
    }
    emitter
        .journal()
        .remark(
            Topic.ALGORITHM,
            "paired from %s rows on, as this processor has spare adders and %s",
            PairedGemm.MIN_ROWS,
            Suitability.SUITS);
    return surveys;
  }

  private Map<Storage, Tensor> declined(String reason) {
    emitter.journal().remark(Topic.ALGORITHM, "not paired, as %s", reason);
    return Map.of();
  }

  /** A number of rows that may change is not compared with the least, which would split plans. */
  private static boolean isLarge(StepOperand x, StepOperand w) {
    SymInt rows = x.shape().dropLast(1).symProduct();
    return Math.min(w.size(0), w.size(1)) >= MIN_SIDE
        && (rows.isConstant() ? !rows.isLessThan(PairedGemm.MIN_ROWS) : !rows.is(1));
  }

  private Optional<String> obstacleToSurvey(StepOperand w) {
    if (w.size(1) % BalancedTile.LINE != 0 || w.size(1) > MAX_DEPTH) {
      return Optional.of("its depth is no multiple of 16 up to 65,536");
    }
    if (emitter.weightBytes() > MAX_MODEL_BYTES) {
      return Optional.of("a survey of over 1 GiB of weights would take seconds");
    }
    if (emitter.isOnDisk(w) || !w.layout().is(MemoryFormat.rowMajor(2))) {
      return Optional.of("its weights come from disk or are transposed");
    }
    return Optional.empty();
  }

  private WorkRecipe paired(
      WorkRecipe plain, StepOperand source, StepOperand taps, Map<Storage, Tensor> surveys) {
    if (!source.shape().dropLast(2).symProduct().is(1) || !source.layout().strides().has(3, 1)) {
      emitter
          .journal()
          .remark(Topic.ALGORITHM, "not paired after all, as its operands are no plain matrices");
      return plain;
    }
    Panels panels = ConvolutionPanels.of(processor, taps, 1);
    StepOperand survey =
        StepOperand.literal(forPanels(requireNonNull(surveys.get(taps.storage())), panels));
    Temporary balanced = new Temporary(PairedGemm.balancedBytes(panels, source.symSize(2)));
    return sizes -> new PairedGemm((EpilogueWork) plain.make(sizes), panels, survey, balanced);
  }

  /** Keeps the norm, and for each column the surplus that it has in its place in a panel. */
  private Tensor forPanels(Tensor survey, Panels panels) {
    int columns = (int) panels.shape().get(0);
    float[] kept = new float[columns + 1];
    for (int column = 0; column < columns; column++) {
      int vector = column % panels.width() / processor.isa().lanes();
      kept[column] = (float) survey.getDouble(2 * column + vector % 2);
    }
    kept[columns] = (float) survey.getDouble(2 * columns);
    return Tensor.of(kept, kept.length);
  }

  private Tensor survey(StepOperand w) {
    StepOperand matrix = w.with(Layout.rowMajor(w.type(), w.shape()));
    Layout layout = Layout.rowMajor(ElementType.F32, Dims.of(2 * w.size(0) + 2));
    return emitter
        .known(emitter.derive("survey", new MatrixSurvey(), layout, List.of(matrix)))
        .orElseThrow();
  }
}
