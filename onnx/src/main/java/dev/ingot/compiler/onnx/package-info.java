/**
 * Imports ONNX models. {@link dev.ingot.compiler.onnx.OnnxModel} is the way in, and {@code
 * Operators} lists the families of operators. Each family is a table in a sub-package, which states
 * them in the IR's ops.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
