/** Writes the Java class of a placed graph. A user's names reach it only as escaped text. */
@NullMarked
package dev.ingot.codegen.source;

import org.jspecify.annotations.NullMarked;
