package dev.ingot.maven;

import org.jspecify.annotations.Nullable;

/**
 * An {@code <input>} element. It can name an input such as {@code 0} or {@code x:0}, which cannot
 * be an element of {@code <shapes>}. Maven sets the fields.
 */
public final class InputShape {
  @Nullable String name;

  /** Sizes such as {@code 1,3,224,224}. */
  @Nullable String shape;
}
