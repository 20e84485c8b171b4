package dev.ingot.runtime.schedule;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/** What the planner may ask about a model's weights, and the constants that are made of them. */
public interface ConstantStore {
  /**
   * Returns a weight.
   *
   * @throws IngotException if the weights end before it does
   */
  StepOperand stored(String name, long offset, Layout layout);

  /** Returns some nested {@code elements} of a weight, dense and in the order that they have. */
  StepOperand excerpt(String name, long offset, Layout elements);

  /**
   * Returns the elements of a small constant, for a decision that depends on them. Callers must not
   * change them.
   */
  Tensor read(StepOperand constant);

  /** Returns the size of all weights. */
  long weightBytes();

  /** Lists the layouts in which earlier plans have had {@code source} packed. */
  List<Descriptor.Packed> packings(StepOperand source);

  /** Returns the weights that are offloaded, if the model may have any. */
  Optional<? extends OffloadedWeights> disk();
}
