/**
 * Kernels in plain Java, for index work and for whatever oneDNN lacks. A loop allocates when it is
 * made, and never when it runs.
 */
@NullMarked
package dev.ingot.runtime.loops;

import org.jspecify.annotations.NullMarked;
