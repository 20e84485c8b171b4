/** Reads a model's weights by position, from a jar, a file or any other resource. */
@NullMarked
package dev.ingot.runtime.weights;

import org.jspecify.annotations.NullMarked;
