package dev.ingot.runtime.tiling.conv;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.conv.Winograd;
import dev.ingot.runtime.jit.conv.WinogradRedo;
import dev.ingot.runtime.jit.gemm.GemmKernel;
import dev.ingot.runtime.jit.rows.Transposition;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.PackingRecipe;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Packing;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.runtime.tiling.WindowAxis;
import dev.ingot.runtime.tiling.gemm.GemmKernels;
import dev.ingot.runtime.tiling.gemm.PanelGemm;
import dev.ingot.runtime.tiling.gemm.Panels;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;

/**
 * The weights of a convolution at each of Winograd's pairs of points, as a matrix in {@link Panels}
 * for each. The plain weights follow, for {@link WinogradRedo}. The source is dense, with the axes
 * {@code [out, in, line, tap]}, where the lines count through all frames.
 *
 * @param frames of a 3-D window, whose channels follow each other along the depth of each matrix,
 *     unless the form transforms along them
 */
public record WinogradWeights(
    Processor processor, Winograd form, long outputs, int frames, long channels)
    implements PackingRecipe {
  /** The outputs that are transformed at once, which fill a cache line of a panel. */
  private static final int GROUP = 16;

  @Override
  public long floats() {
    return transformedFloats() + plainPanels().floats();
  }

  @Override
  public JitWork work(StepOperand source, StepOperand result) {
    return new Packing(
        processor,
        source,
        result,
        GROUP * inputs() * rowFloats() * Float.BYTES,
        () -> tasks(source, result));
  }

  /** Returns the depth of each matrix. */
  long inputs() {
    return stackedFrames() * channels;
  }

  private int stackedFrames() {
    return form.frames() > 1 ? 1 : frames;
  }

  Panels panels() {
    Dims shape = Dims.of(outputs, 1, 1, inputs());
    return new Panels(processor, shape, Panels.of(processor, shape).width(), inputs());
  }

  /** Returns the offset of a panel in bytes. */
  long offset(long pair, Range panel) {
    return (pair * Range.roundUp(outputs, processor.isa().lanes()) + panel.start())
        * inputs()
        * Float.BYTES;
  }

  /** Returns the offset of the plain weights in bytes. */
  long plainOffset() {
    return transformedFloats() * Float.BYTES;
  }

  /** Returns the number of floats before the plain weights. */
  long transformedFloats() {
    return form.weightMatrices() * panels().floats();
  }

  private Panels plainPanels() {
    return new Panels(
        processor,
        Dims.of(outputs, (long) frames * form.window(), form.window(), channels),
        WinogradRedo.PANEL_VECTORS * processor.isa().lanes(),
        channels);
  }

  private List<Task> tasks(StepOperand source, StepOperand result) {
    Isa isa = processor.isa();
    StepOperand factors = factors();
    long rowBytes = rowFloats() * Float.BYTES;
    Strides window = new Strides(0, (long) form.taps() * Float.BYTES, Float.BYTES);
    List<Task> tasks = new ArrayList<>();
    for (Range panel : panels().panels()) {
      for (Range group : panel.cutAt(GROUP)) {
        Task task = new Task();
        for (Range some :
            Range.upTo(form.weightMatrices())
                .cutAt((long) GemmKernel.maxVectors(isa) * isa.lanes())) {
          new PanelGemm(
                  isa,
                  some.size(),
                  form.taps(),
                  window,
                  WindowAxis.POINT,
                  factors.at(0, some.start()),
                  rowBytes)
              .add(
                  task,
                  group.size() * inputs(),
                  source.at(group.start(), 0, 0, 0),
                  Scratch.at(some.start() * Float.BYTES),
                  GemmKernels.storing(rowBytes));
        }
        Strides from = new Strides(stackedFrames() * rowBytes, Float.BYTES, inputs() * rowBytes);
        Strides to = new Strides(panels().rowBytes(panel), offset(1, Range.upTo(0)), Float.BYTES);
        Location target = result.at(group.start() - panel.start()).plus(offset(0, panel));
        for (int frame = 0; frame < stackedFrames(); frame++) {
          task.call(
              Transposition.of(form.weightMatrices(), group.size(), from, to),
              channels,
              List.of(target.plus(frame * channels * to.line()), Scratch.at(frame * rowBytes)));
        }
        tasks.add(task);
      }
    }
    Panels plain = plainPanels();
    tasks.addAll(
        plain.tasks(
            source.transposed(Permutation.channelsLast(source.rank())),
            result.sliced(0, transformedFloats(), plain.floats())));
    return tasks;
  }

  /** Returns the matrix that takes the taps to the pairs of points. */
  private StepOperand factors() {
    Tensor matrix = Tensor.zeros(ElementType.F32, form.taps(), rowFloats());
    for (int tap = 0; tap < form.taps(); tap++) {
      for (int pair = 0; pair < form.weightMatrices(); pair++) {
        matrix.setDouble(tap * (int) rowFloats() + pair, form.weightFactor(pair, tap));
      }
    }
    return StepOperand.literal(matrix);
  }

  private long rowFloats() {
    return Range.roundUp(form.weightMatrices(), processor.isa().lanes());
  }
}
