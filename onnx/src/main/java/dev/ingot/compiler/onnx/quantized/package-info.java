/** Operators on quantised values, both ONNX's and ONNX Runtime's. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx.quantized;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
