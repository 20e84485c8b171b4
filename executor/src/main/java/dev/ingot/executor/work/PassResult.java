package dev.ingot.executor.work;

import java.time.Duration;
import java.util.Optional;

/**
 * What one pass over all the data has come to.
 *
 * @param resumed how many of the files an earlier run had finished
 * @param inspected the name of the value that the tally has summed, if any
 * @param heldOut how the model does after an epoch, if the job has held-out data
 */
public record PassResult(
    String pass,
    Tally tally,
    int files,
    int resumed,
    Optional<String> inspected,
    Duration elapsed,
    Optional<ValidationMetrics> heldOut) {}
