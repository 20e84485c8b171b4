/** Keeps a class for each model in a folder up to date, for the Maven and Gradle plugins. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.compiler.folder;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
