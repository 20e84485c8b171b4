/**
 * What scoring and training share: a job's options and program, its workers, and how it reports.
 */
@NullMarked
package dev.ingot.executor.work;

import org.jspecify.annotations.NullMarked;
