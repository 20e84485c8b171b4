/** Compiles a model's class, and loads it from memory or packs it into a jar. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.codegen.jar;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
