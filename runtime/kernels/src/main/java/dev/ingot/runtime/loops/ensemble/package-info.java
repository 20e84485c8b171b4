/** Loops in Java for classical models: decision trees, and an SVM's probabilities. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.loops.ensemble;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
