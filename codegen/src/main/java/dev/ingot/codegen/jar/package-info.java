/** Compiles a model's class, and loads it from memory or packs it into a jar. */
@NullMarked
package dev.ingot.codegen.jar;

import org.jspecify.annotations.NullMarked;
