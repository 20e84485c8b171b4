/** Gets the settings for offload: from DeepSpeed's JSON, or from a budget of memory. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.offload;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
