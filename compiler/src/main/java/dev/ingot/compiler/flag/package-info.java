/** Compile options as text, which the command, golden files and build plugins write alike. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.flag;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
