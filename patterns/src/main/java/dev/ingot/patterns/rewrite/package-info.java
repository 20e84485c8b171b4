/** The driver, which alone changes a graph, and the patches and remarks that pass through it. */
@NullMarked
package dev.ingot.patterns.rewrite;

import org.jspecify.annotations.NullMarked;
