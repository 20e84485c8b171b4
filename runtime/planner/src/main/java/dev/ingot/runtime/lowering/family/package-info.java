/**
 * Lowers each {@link KernelFamily} to oneDNN's primitives and to loops in Java. Recurrent layers,
 * trees and resizes also find their JIT kernels here.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.lowering.family;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
