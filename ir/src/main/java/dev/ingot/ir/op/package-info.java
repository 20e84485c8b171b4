/**
 * The ops. Each is defined in one place: its attributes, traits, type inference and reference
 * evaluation.
 */
@NullMarked
package dev.ingot.ir.op;

import org.jspecify.annotations.NullMarked;
