/** The Maven plugin, which turns a folder of models into sources and resources. */
@NullMarked
package dev.ingot.maven;

import org.jspecify.annotations.NullMarked;
