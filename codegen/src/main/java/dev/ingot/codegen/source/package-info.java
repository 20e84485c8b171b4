/** Writes the Java class of a placed graph. A user's names reach it only as escaped text. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.codegen.source;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
