/**
 * Classical machine learning, in the domain {@code ai.onnx.ml}: trees, linear models, support
 * vector machines and encoders of features.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx.ml;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
