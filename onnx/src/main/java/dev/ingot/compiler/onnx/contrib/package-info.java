/**
 * The fused operators that ONNX Runtime's optimiser writes, in the domain {@code com.microsoft}.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx.contrib;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
