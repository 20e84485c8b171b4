/** Runs the commands of a GPU model: its parameters, its plans and their replay. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.cuda;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
