/** The seam between a model and what runs it, and the back end of the CPU. */
@NullMarked
package dev.ingot.runtime.backend;

import org.jspecify.annotations.NullMarked;
