package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.util.Objects;
import org.jetbrains.annotations.ApiStatus;

/**
 * A rule that moves dense values against their gradients, as PyTorch's of the same name does.
 *
 * <pre>{@code
 * new TableSpec.Dense("layers", parts, Optimizer.adam(1e-3f), TableSettings.defaults())
 * }</pre>
 */
public sealed interface Optimizer {
  /** Returns stochastic gradient descent, with a momentum from 0 up to 1. */
  static Optimizer sgd(float learningRate, float momentum) {
    return new Sgd(learningRate, momentum);
  }

  /** Returns AdaGrad with an epsilon of 1e-10. */
  static Optimizer adaGrad(float learningRate) {
    return new AdaGrad(learningRate, 1e-10f);
  }

  /** Returns Adam with betas of 0.9 and 0.999, and an epsilon of 1e-8. */
  static Optimizer adam(float learningRate) {
    return new Adam(learningRate, 0.9f, 0.999f, 1e-8f);
  }

  /**
   * Returns how many floats of state each value has. They start at zero.
   *
   * @hidden
   */
  @ApiStatus.Internal
  int stateArrays();

  /**
   * Updates the elements from {@code from} up to {@code to}, which are the same in all the arrays.
   * An element's result does not depend on how the values are cut into ranges.
   *
   * @param step counts the updates of these elements, from 1 for the first
   * @hidden
   */
  @ApiStatus.Internal
  void update(long step, float[] values, float[] gradients, float[][] state, int from, int to);

  /**
   * {@code v = momentum·v + g}, then {@code w −= learningRate·v}. No momentum, no state.
   *
   * @param learningRate a positive number
   * @param momentum at least 0 and below 1
   */
  record Sgd(float learningRate, float momentum) implements Optimizer {
    /** Checks the ranges. */
    public Sgd {
      checkPositive("the learning rate", learningRate);
      checkShare("the momentum", momentum);
    }

    /**
     * @hidden
     */
    @ApiStatus.Internal
    @Override
    public int stateArrays() {
      return momentum == 0 ? 0 : 1;
    }

    /**
     * @hidden
     */
    @ApiStatus.Internal
    @Override
    public void update(
        long step, float[] values, float[] gradients, float[][] state, int from, int to) {
      Objects.checkFromToIndex(from, to, values.length);
      if (momentum != 0) {
        OptimizerLoops.average(state[0], momentum, gradients, 1, from, to);
      }
      OptimizerLoops.descend(values, momentum == 0 ? gradients : state[0], learningRate, from, to);
    }
  }

  /**
   * {@code s += g²}, then {@code w −= learningRate·g / (√s + epsilon)}.
   *
   * @param learningRate a positive number
   * @param epsilon a positive number
   */
  record AdaGrad(float learningRate, float epsilon) implements Optimizer {
    /** Checks the ranges. */
    public AdaGrad {
      checkPositive("the learning rate", learningRate);
      checkPositive("epsilon", epsilon);
    }

    /**
     * @hidden
     */
    @ApiStatus.Internal
    @Override
    public int stateArrays() {
      return 1;
    }

    /**
     * @hidden
     */
    @ApiStatus.Internal
    @Override
    public void update(
        long step, float[] values, float[] gradients, float[][] state, int from, int to) {
      Objects.checkFromToIndex(from, to, values.length);
      for (int start = from, end; start < to; start = end) {
        end = OptimizerLoops.end(start, to);
        OptimizerLoops.averageSquares(state[0], 1, gradients, 1, start, end);
        OptimizerLoops.descendScaled(
            values, gradients, state[0], learningRate, epsilon, start, end);
      }
    }
  }

  /**
   * Kingma and Ba's rule, with both corrections of bias.
   *
   * @param learningRate a positive number
   * @param beta1 what the gradients' mean keeps in a step, at least 0 and below 1
   * @param beta2 the same for their squares' mean
   * @param epsilon a positive number
   */
  record Adam(float learningRate, float beta1, float beta2, float epsilon) implements Optimizer {
    /** Checks the ranges. */
    public Adam {
      checkPositive("the learning rate", learningRate);
      checkShare("beta1", beta1);
      checkShare("beta2", beta2);
      checkPositive("epsilon", epsilon);
    }

    /**
     * @hidden
     */
    @ApiStatus.Internal
    @Override
    public int stateArrays() {
      return 2;
    }

    /**
     * @hidden
     */
    @ApiStatus.Internal
    @Override
    public void update(
        long step, float[] values, float[] gradients, float[][] state, int from, int to) {
      Objects.checkFromToIndex(from, to, values.length);
      if (step < 1) {
        throw new IllegalArgumentException("steps count from 1, but this is " + step);
      }
      // Both corrections move out of the loop, into the rate and the epsilon.
      double root = Math.sqrt(1 - StrictMath.pow(beta2, (double) step));
      float rate = (float) (learningRate * root / (1 - StrictMath.pow(beta1, (double) step)));
      float floor = (float) (epsilon * root);
      for (int start = from, end; start < to; start = end) {
        end = OptimizerLoops.end(start, to);
        OptimizerLoops.average(state[0], beta1, gradients, 1 - beta1, start, end);
        OptimizerLoops.averageSquares(state[1], beta2, gradients, 1 - beta2, start, end);
        OptimizerLoops.descendScaled(values, state[0], state[1], rate, floor, start, end);
      }
    }
  }

  private static void checkPositive(String what, float value) {
    if (!(value > 0 && Float.isFinite(value))) {
      throw new IngotException(what + " must be a positive number, but is " + value);
    }
  }

  private static void checkShare(String what, float value) {
    if (!(value >= 0 && value < 1)) {
      throw new IngotException(what + " must be at least 0 and below 1, but is " + value);
    }
  }
}
