/** The decisions that the planner takes by an estimate, and that tuning may overrule. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lowering.choice;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
