/**
 * What generated code calls. It records kernels for one set of input shapes, and knows no back end.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.program;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
