/**
 * The rewrites for attention that are no single pattern: its many exported forms, the masks that
 * are computed from positions, and the rotary embeddings of queries and keys.
 */
@ApiStatus.Internal
@NullMarked
package dev.ingot.patterns.attention;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
