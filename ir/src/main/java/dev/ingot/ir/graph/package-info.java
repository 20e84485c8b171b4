/**
 * The graph of nodes that every stage of the compiler shares, with its verifier and reference
 * evaluator.
 */
@NullMarked
package dev.ingot.ir.graph;

import org.jspecify.annotations.NullMarked;
