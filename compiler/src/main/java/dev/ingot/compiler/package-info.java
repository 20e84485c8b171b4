/** The compiler as a library. Start at {@link dev.ingot.compiler.Ingot}. */
@NullMarked
package dev.ingot.compiler;

import org.jspecify.annotations.NullMarked;
