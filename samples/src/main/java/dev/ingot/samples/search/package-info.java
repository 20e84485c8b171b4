/** Semantic search over text files, with MiniLM. */
@NullMarked
package dev.ingot.samples.search;

import org.jspecify.annotations.NullMarked;
