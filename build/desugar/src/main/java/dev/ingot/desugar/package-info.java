/**
 * A step of Ingot's build that replaces {@code invokedynamic} with plain bytecode in the modules
 * that a compiled model runs on.
 */
@NullMarked
package dev.ingot.desugar;

import org.jspecify.annotations.NullMarked;
