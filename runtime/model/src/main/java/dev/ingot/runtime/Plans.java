package dev.ingot.runtime;

import dev.ingot.runtime.program.ValueType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.Nullable;

/**
 * The plans of one stream, by the shapes of their inputs. A plan is made when first needed.
 *
 * @hidden
 */
@ApiStatus.Internal
public interface Plans extends AutoCloseable {
  /**
   * Runs the plan for {@code inputs}.
   *
   * @param outputs where the results go. A null becomes a new tensor.
   * @param nanos takes the time of each step, if it is given
   */
  void run(Tensor[] inputs, Tensor[] outputs, long @Nullable [] nanos);

  /** Returns the steps that {@link #run} would take. */
  List<PlanStep> steps(Tensor[] inputs);

  /** Returns the types of the results that {@link #run} would give. */
  List<ValueType> outputTypes(Tensor[] inputs);

  /**
   * Gives back memory that recent calls have not needed. It is cheap, and is called after each
   * call.
   *
   * @return the nanoseconds after which to call it again, or {@link Long#MAX_VALUE} for no need
   */
  long releaseIdleMemory();

  @Override
  void close();
}
