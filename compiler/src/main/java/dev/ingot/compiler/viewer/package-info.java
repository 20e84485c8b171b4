/**
 * The graph viewer: one offline page, laid out here and drawn by the scripts beside these classes.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.viewer;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
