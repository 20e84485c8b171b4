/** A model's nodes with its functions inlined, its names unique and its dead nodes set apart. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx.model;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
