/** What a program sees of a compiled model: loading it, calling it and closing it. */
@NullMarked
package dev.ingot.runtime;

import org.jspecify.annotations.NullMarked;
