/**
 * The graph of nodes that every stage of the compiler shares, with its verifier and reference
 * evaluator.
 *
 * <p>A node has one result, so a split is slices, and a top-k is an {@code arg_sort} and a gather.
 * Edges carry the operand's index, since {@code x * x} has two. A patch is a few detached nodes
 * over old ones, which the driver can type, evaluate and drop without touching the graph.
 *
 * <p>Each node has a step that is no earlier than its operands', and a replacement inherits the
 * step of what it replaces. A patch makes no cycle if all that it reads is ready by then. Ties are
 * settled by creation, so output is deterministic. No walk over a graph recurses.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.graph;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
