/**
 * The driver, which alone changes a graph, and the patches and remarks that pass through it.
 *
 * <p>Kernels take their post-ops first, and pointwise ops and norms take theirs in a later run of
 * the driver. In {@code conv(x) + relu(z)} the sum thus joins the convolution, whichever operand
 * comes first.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.patterns.rewrite;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
