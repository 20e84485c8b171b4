/** Embeddings, scores and text for LangChain4j from compiled models, with nothing to download. */
@NullMarked
package dev.ingot.langchain4j;

import org.jspecify.annotations.NullMarked;
