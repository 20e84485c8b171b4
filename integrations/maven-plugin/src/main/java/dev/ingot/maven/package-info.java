/** The Maven plugin, which turns a folder of models into sources and resources. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.maven;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
