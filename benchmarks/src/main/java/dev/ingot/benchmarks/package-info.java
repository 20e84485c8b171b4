/**
 * The command that compares Ingot with ONNX Runtime: it prepares trials, starts them and reports.
 */
@NullMarked
package dev.ingot.benchmarks;

import org.jspecify.annotations.NullMarked;
