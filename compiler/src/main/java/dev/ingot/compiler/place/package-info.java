/** The place stage for a GPU: a device for each node, and a sync for each crossing. */
@NullMarked
package dev.ingot.compiler.place;

import org.jspecify.annotations.NullMarked;
