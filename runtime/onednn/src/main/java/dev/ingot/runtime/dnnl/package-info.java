/** Calls oneDNN and OpenMP, and asks the host what processor it has. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.dnnl;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
