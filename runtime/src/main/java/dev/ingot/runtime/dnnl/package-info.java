/**
 * The only package that touches native code: oneDNN's primitives, OpenMP and raw memory. Requests
 * and offers are plain values, so asking what oneDNN would do leaves nothing to free.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.dnnl;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
