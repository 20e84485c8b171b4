/** A model as its file has it, in any source format, and sample inputs for it. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.source;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
