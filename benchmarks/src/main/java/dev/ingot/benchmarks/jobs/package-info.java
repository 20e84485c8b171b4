/** A scoring job over made-up click logs, and the plain ways that it is compared with. */
@NullMarked
package dev.ingot.benchmarks.jobs;

import org.jspecify.annotations.NullMarked;
