/**
 * The only package that touches native code: oneDNN's primitives, OpenMP and raw memory. Requests
 * and offers are plain values, so asking what oneDNN would do leaves nothing to free.
 */
@NullMarked
package dev.ingot.runtime.dnnl;

import org.jspecify.annotations.NullMarked;
