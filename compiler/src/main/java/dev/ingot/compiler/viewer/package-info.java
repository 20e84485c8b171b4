/**
 * The graph viewer: one offline page, laid out here and drawn by the scripts beside these classes.
 */
@NullMarked
package dev.ingot.compiler.viewer;

import org.jspecify.annotations.NullMarked;
