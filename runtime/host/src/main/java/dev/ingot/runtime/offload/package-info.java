/** Settings for where parameters and an optimiser's state live, if not where they are used. */
@NullMarked
package dev.ingot.runtime.offload;

import org.jspecify.annotations.NullMarked;
