/** Reads the files that a user names. */
@NullMarked
package dev.ingot.samples.file;

import org.jspecify.annotations.NullMarked;
