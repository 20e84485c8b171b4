/**
 * What the generated code of a GPU model calls. It only takes down copies and launches, and needs
 * neither a GPU nor JCuda.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.gpu;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
