/** Text generation with a compiled decoder or encoder-decoder. It starts at {@link Generator}. */
@NullMarked
package dev.ingot.generation;

import org.jspecify.annotations.NullMarked;
