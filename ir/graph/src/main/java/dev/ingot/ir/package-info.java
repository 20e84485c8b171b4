/** The stages of a graph. The graph itself is public only as text. */
@NullMarked
package dev.ingot.ir;

import org.jspecify.annotations.NullMarked;
