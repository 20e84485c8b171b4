/** Writes a graph as an ONNX model, which other engines can read. */
@NullMarked
package dev.ingot.compiler.onnx.export;

import org.jspecify.annotations.NullMarked;
