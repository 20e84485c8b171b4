/** The planned stage: the steps that the runtime's planner makes of a placed graph. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.plan;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
