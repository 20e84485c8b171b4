/** Embeddings for LangChain4j from a compiled sentence encoder, with nothing to download. */
@NullMarked
package dev.ingot.langchain4j;

import org.jspecify.annotations.NullMarked;
