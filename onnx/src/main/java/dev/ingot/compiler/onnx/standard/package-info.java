/** The operators on tensors in ONNX's default domain, in a class for each family. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx.standard;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
