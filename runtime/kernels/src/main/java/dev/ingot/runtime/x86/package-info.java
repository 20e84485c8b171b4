/** An assembler for the few dozen x86-64 instructions that JIT kernels are made of. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.x86;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
