/** An assembler for the few dozen x86-64 instructions that Ingot's own routines are made of. */
@NullMarked
package dev.ingot.runtime.x86;

import org.jspecify.annotations.NullMarked;
