/**
 * Job files, feed files and file lists, read into plain records. No other package has protobuf's
 * types.
 */
@NullMarked
package dev.ingot.executor.conf;

import org.jspecify.annotations.NullMarked;
