/** What the compiler did, told to people and to tools: graphs, stories and summaries. */
@NullMarked
package dev.ingot.compiler.inspect;

import org.jspecify.annotations.NullMarked;
