/** Test folders in the ONNX layout, and the comparison of a compiled model with their results. */
@NullMarked
package dev.ingot.compiler.check;

import org.jspecify.annotations.NullMarked;
