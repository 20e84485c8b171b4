/** The rewrites that no one-line rule can state, such as constant folding. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.patterns.pass;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
