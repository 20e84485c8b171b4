/** Branches, loops, and the sequences that they carry. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx.control;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
