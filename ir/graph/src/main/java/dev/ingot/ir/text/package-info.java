/** The text IR: its parser, its printer, and errors that point into a source file. */
@ApiStatus.Internal
@NullMarked
package dev.ingot.ir.text;

import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.NullMarked;
