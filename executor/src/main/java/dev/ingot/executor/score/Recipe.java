package dev.ingot.executor.score;

import dev.ingot.executor.conf.OnBadLine;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How examples become results.
 *
 * @param padded whether the model takes only full batches, so that a short one is filled up
 * @param outputs the names of the values to write, which are outputs of the model or its inputs
 * @param inspected the name of the value whose mean is wanted
 */
record Recipe(
    int batchSize,
    boolean padded,
    OnBadLine onBadLine,
    List<String> outputs,
    @Nullable String inspected)
    implements Serializable {}
