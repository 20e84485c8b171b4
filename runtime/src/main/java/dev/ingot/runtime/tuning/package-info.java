/** Timing the methods that lowering can choose between, and the choices that a jar stores. */
@NullMarked
package dev.ingot.runtime.tuning;

import org.jspecify.annotations.NullMarked;
