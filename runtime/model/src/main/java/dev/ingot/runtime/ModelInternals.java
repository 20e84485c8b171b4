package dev.ingot.runtime;

import dev.ingot.runtime.aot.PlanPrecompiler;
import dev.ingot.runtime.lookup.RowAccess;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.tuning.Tuning;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import org.jetbrains.annotations.ApiStatus;

/**
 * What the compiler and training jobs ask of a loaded model, beyond its API.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class ModelInternals {
  private ModelInternals() {}

  /**
   * As {@link Model#run(Map, Map)}, for a step of training. The last {@code padding} examples only
   * fill up the batch, so nothing is pushed for them.
   */
  public static void runTrainingStep(
      Model model,
      Map<String, Tensor> inputs,
      Map<String, Tensor> outputs,
      int padding,
      RowAccess rows) {
    try (Call call = model.begin()) {
      call.inputs(inputs);
      call.outputs(outputs);
      call.forTrainingStep(padding, rows);
      call.runInto();
    }
  }

  /**
   * Times the ways to run a model on these inputs, which takes seconds. The compiler stores the
   * resulting choices in a jar; the loaded model goes on as before.
   *
   * @param progress is told the share that is done, from 0 to 1, on the model's thread
   * @throws IngotException if the model runs on a GPU, or has control flow
   */
  public static Tuning tune(Model model, Map<String, Tensor> inputs, DoubleConsumer progress) {
    try (Call call = model.begin()) {
      call.inputs(inputs);
      return model.session().queries().tune(call, progress);
    }
  }

  /**
   * Plans ahead of time for the likeliest machines, and returns resources by their names beside the
   * class. The model runs on the CPU, without tables or offload.
   *
   * @param shapes the shape of each input, in their order
   * @param budget the most bytes that the resources may have together
   */
  public static Map<String, byte[]> precompile(Model model, List<long[]> shapes, long budget) {
    return precompiled(model, shapes, planner -> planner.resources(model.getClass(), budget));
  }

  /** As {@link #precompile}, for what plans of any size need to know about the weights. */
  public static Map<String, byte[]> survey(Model model, List<long[]> shapes, long budget) {
    return precompiled(model, shapes, planner -> planner.surveys(model.getClass(), budget));
  }

  private static Map<String, byte[]> precompiled(
      Model model, List<long[]> shapes, Function<PlanPrecompiler, Map<String, byte[]>> resources) {
    try {
      Program program = Recorder.record(model.signature().inputTypes(shapes), model::record);
      return resources.apply(model.session().queries().precompiler(program));
    } catch (IngotException | ArithmeticException refusedSizes) {
      // A call of these sizes will say why, and other sizes may well run.
      return Map.of();
    }
  }
}
