/**
 * The graph viewer: one offline page, laid out here and drawn by the scripts beside these classes.
 *
 * <p>{@code Page} is the data. It travels as JSON, and {@code model.js} types it again in JSDoc, so
 * a new field goes into both. Scripts put names only into text nodes, since the page's
 * Content-Security-Policy refuses HTML made from strings.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.viewer;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
