/** What holds tables must offer, and the arithmetic on rows that every such storage shares. */
@NullMarked
package dev.ingot.runtime.table.storage;

import org.jspecify.annotations.NullMarked;
