/**
 * What generated code calls between the plans of a model that branches, loops, or learns sizes from
 * its data.
 *
 * <p>Each node runs in the earliest segment that it can. Within a loop, appending to a carried
 * value and gathering from a large outer one need no plan.
 */
@NullMarked
package dev.ingot.runtime.flow;

import org.jspecify.annotations.NullMarked;
