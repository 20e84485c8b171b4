/** The driver, which alone changes a graph, and the patches and remarks that pass through it. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.patterns.rewrite;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
