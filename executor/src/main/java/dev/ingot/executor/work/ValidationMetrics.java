package dev.ingot.executor.work;

import java.util.OptionalDouble;

/**
 * How a model does on held-out data.
 *
 * @param tally has the sum of the loss
 */
public record ValidationMetrics(Tally tally, OptionalDouble accuracy, OptionalDouble auc) {}
