/**
 * What generated code calls between the plans of a model that branches, loops, or learns sizes from
 * its data.
 */
@NullMarked
package dev.ingot.runtime.flow;

import org.jspecify.annotations.NullMarked;
