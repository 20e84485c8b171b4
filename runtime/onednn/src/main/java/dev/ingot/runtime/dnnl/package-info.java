/** The only package that touches native code: oneDNN's primitives, OpenMP and raw memory. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.dnnl;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
