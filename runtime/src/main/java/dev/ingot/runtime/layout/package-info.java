/** Where the elements of a tensor lie in memory. */
@NullMarked
package dev.ingot.runtime.layout;

import org.jspecify.annotations.NullMarked;
