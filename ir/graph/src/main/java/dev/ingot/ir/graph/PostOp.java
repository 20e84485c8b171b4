package dev.ingot.ir.graph;

import dev.ingot.ir.op.Call;

/**
 * One step after {@code |>}.
 *
 * @param arity how many operands the step has, the value so far included
 * @param position which of them is the value so far
 */
public record PostOp(Call call, int arity, int position) {}
