/** Writes a graph as an ONNX model, which other engines can read. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx.export;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
