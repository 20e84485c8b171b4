/**
 * Sparse and dense tables, in this process or on servers. {@link
 * dev.ingot.runtime.table.TableStore} is the way in. Each operation is written once, over the few
 * that a storage has.
 */
@NullMarked
package dev.ingot.runtime.table;

import org.jspecify.annotations.NullMarked;
