/** The file that training writes after each epoch, which later jobs and the compiler read. */
@NullMarked
package dev.ingot.compiler.checkpoint;

import org.jspecify.annotations.NullMarked;
