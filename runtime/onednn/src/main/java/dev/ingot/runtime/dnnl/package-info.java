/** oneDNN, through JavaCPP, and the OpenMP runtime that it runs on. Both load on first use. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.runtime.dnnl;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
