package dev.ingot.runtime.jit.attention;

/**
 * How {@link AttentionWeights} finds a mask, whose elements are floats.
 *
 * @param selects whether a zero hides a key, and anything else shows it. Otherwise it is added.
 * @param byQuery whether each key has a row like one of scores, and not one float for all queries
 * @param keyBytes the distance between keys
 */
public record AttentionMask(boolean selects, boolean byQuery, long keyBytes) {}
