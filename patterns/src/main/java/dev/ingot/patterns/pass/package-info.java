/** The rewrites that no one-line rule can state, such as constant folding. */
@NullMarked
package dev.ingot.patterns.pass;

import org.jspecify.annotations.NullMarked;
