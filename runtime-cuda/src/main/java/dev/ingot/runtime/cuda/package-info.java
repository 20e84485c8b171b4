/** Runs the commands of a GPU model: its parameters, its plans and their replay. */
@NullMarked
package dev.ingot.runtime.cuda;

import org.jspecify.annotations.NullMarked;
