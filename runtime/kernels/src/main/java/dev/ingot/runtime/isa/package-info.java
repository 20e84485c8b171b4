/**
 * The small instruction set that JIT kernels are written in, so that each is written once. Every
 * processor family implements its two emitters, one for scalars and one for vectors.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.isa;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
