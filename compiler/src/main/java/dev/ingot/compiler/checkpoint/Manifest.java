package dev.ingot.compiler.checkpoint;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a checkpoint says about the training that made it.
 *
 * @param epoch the number of the epoch after which it was written, from 0
 * @param steps how many updates the optimiser has made
 * @param optimizer the kind of the optimiser's state, which only the same kind can go on from
 * @param loss the value that was minimised
 * @param trained the parameters that were trained, in the order of the optimiser's state
 * @param learnt those, and the ones that an earlier checkpoint had learnt
 * @param job a digest of what the result depends on, but for the number of epochs and the order
 * @param shuffled whether the job shuffles. It is null for one that Ingot 0.1.0 began, which keeps
 *     the files' order without having asked for it.
 * @param classes the names of the labels, if those were text
 */
public record Manifest(
    int epoch,
    long steps,
    String optimizer,
    String loss,
    List<String> trained,
    List<String> learnt,
    String job,
    @Nullable Boolean shuffled,
    @Nullable ClassNames classes) {
  public Manifest {
    // JSON gives null for what it lacks.
    Objects.requireNonNull(optimizer);
    Objects.requireNonNull(loss);
    Objects.requireNonNull(job);
    trained = List.copyOf(trained);
    learnt = List.copyOf(learnt);
  }
}
