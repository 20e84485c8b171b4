/**
 * The graph of nodes that every stage of the compiler shares, with its verifier and reference
 * evaluator.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.graph;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
