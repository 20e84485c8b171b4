/**
 * What runs in the process of one engine. Nothing here uses the compiler or the command, which are
 * not on its class path.
 */
@NullMarked
package dev.ingot.benchmarks.trial;

import org.jspecify.annotations.NullMarked;
