package dev.ingot.runtime.loops.image;

/** The share that the source's element at {@code index} has in one interpolated element. */
public record Tap(long index, float weight) {}
