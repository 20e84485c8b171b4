/** Pins what Ingot does with a model, from JUnit 5. */
@NullMarked
package dev.ingot.junit;

import org.jspecify.annotations.NullMarked;
