/** Cuts Winograd convolutions, depthwise convolutions and poolings into tasks. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.tiling.conv;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
