/**
 * A model's pulls and pushes, which run around its plan. A plan sees a bag's result as one more
 * input, and its gradient as an output, so it never depends on how many keys a batch has.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lookup;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
