/** The steps that run a program for one set of shapes, and the memory that they work on. */
@NullMarked
package dev.ingot.runtime.plan;

import org.jspecify.annotations.NullMarked;
