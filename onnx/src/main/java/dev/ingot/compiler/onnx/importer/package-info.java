/**
 * Builds a graph from a model's nodes, given a table of operators. An operator's lowering reads a
 * {@code NodeContext} and writes through an {@code Emitter}.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.onnx.importer;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
