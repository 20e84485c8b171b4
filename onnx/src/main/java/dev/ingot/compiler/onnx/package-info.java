/**
 * Imports ONNX models. {@link dev.ingot.compiler.onnx.OnnxModel} is the way in, and each family of
 * operators is one table that states them in the IR's ops.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
