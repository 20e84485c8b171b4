package dev.ingot.runtime.schedule;

import dev.ingot.runtime.shape.SizeValues;

/**
 * Makes the work of a step for the sizes of any call that its plan serves. It resolves each operand
 * that it hands on, so tiling sees only constants, and may depend on them in any way. The recipe
 * itself decides nothing by sizes: its work has the same class and storages for all of them. It
 * lives as long as the plan, and so should not capture the planner.
 */
@FunctionalInterface
public interface WorkRecipe {
  JitWork make(SizeValues sizes);
}
