/** Owners of the CUDA driver's handles. It is the only package with JCuda types. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.cuda.driver;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
