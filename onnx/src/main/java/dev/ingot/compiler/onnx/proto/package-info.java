/**
 * The messages of an ONNX file, decoded in place from a mapping. Nothing here knows what an
 * operator means.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx.proto;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
