/** The file that training writes after each epoch, which later jobs and the compiler read. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.checkpoint;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
