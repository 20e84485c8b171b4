/**
 * What generated code calls. It records kernels for one set of input shapes, and knows no back end.
 */
@NullMarked
package dev.ingot.runtime.program;

import org.jspecify.annotations.NullMarked;
