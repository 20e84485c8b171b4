package dev.ingot.samples.search;

import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.store.embedding.CosineSimilarity;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Passages with their embeddings, to be searched by meaning. */
final class Index {
  /** A passage, and the cosine between it and a question. */
  record Hit(Passage passage, double similarity) {}

  private final EmbeddingModel model;
  private final List<Passage> passages;
  private final List<Embedding> embeddings;

  Index(EmbeddingModel model, List<Passage> passages) {
    this.model = model;
    this.passages = passages;
    this.embeddings =
        model
            .embedAll(passages.stream().map(passage -> TextSegment.from(passage.text())).toList())
            .content();
  }

  /** Returns the {@code count} passages nearest to a question, best first. */
  List<Hit> search(String question, int count) {
    Embedding wanted = model.embed(question).content();
    return IntStream.range(0, passages.size())
        .mapToObj(
            i -> new Hit(passages.get(i), CosineSimilarity.between(wanted, embeddings.get(i))))
        .sorted(Comparator.comparingDouble(Hit::similarity).reversed())
        .limit(count)
        .toList();
  }
}
