/** Evaluates a model's shape arithmetic in symbols while it is imported. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx.shape;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
