/** The text IR: its parser, its printer, and errors that point into a source file. */
@NullMarked
package dev.ingot.ir.text;

import org.jspecify.annotations.NullMarked;
