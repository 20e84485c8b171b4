package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.Engine;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.text.SourceText;
import dev.ingot.langchain4j.IngotEmbeddingModel;
import dev.ingot.langchain4j.WordPieceTokenizer;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import dev.langchain4j.data.embedding.Embedding;
import dev.langchain4j.data.segment.TextSegment;
import dev.langchain4j.model.embedding.EmbeddingModel;
import dev.langchain4j.model.embedding.onnx.allminilml6v2.AllMiniLmL6V2EmbeddingModel;
import dev.langchain4j.store.embedding.CosineSimilarity;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "embeddings",
    description =
        "Embeds paragraphs with all-MiniLM-L6-v2, on Ingot and with LangChain4j's own model.")
final class EmbeddingsCommand implements Callable<Integer> {
  private static final double MIN_COSINE = 0.9999;
  private static final int ROUNDS = 3;

  @Spec private CommandSpec spec;

  @Parameters(
      arity = "1..*",
      paramLabel = "FILE",
      description = "Text, with blank lines between paragraphs.")
  private List<Path> files = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    // Otherwise the peer's tokenizer reports its use over the network.
    System.setProperty("ai.djl.offline", "true");
    System.setProperty("OPT_OUT_TRACKING", "true");
    List<TextSegment> texts =
        files.stream()
            .flatMap(file -> Stream.of(SourceText.read(file).text().split("\\n\\s*\\n")))
            .filter(paragraph -> !paragraph.isBlank())
            .map(TextSegment::from)
            .toList();
    if (texts.isEmpty()) {
      throw new IngotException("there is no text in " + files);
    }
    // The peer cuts texts at the length that its tokenizer.json was last saved with.
    WordPieceTokenizer tokenizer =
        fromPeer("-tokenizer.json", WordPieceTokenizer::read).withMaxTokens(128);
    try (Model encoder = fromPeer(".onnx", file -> Ingot.compile(file).load())) {
      return compare(
          new IngotEmbeddingModel(encoder, tokenizer), new AllMiniLmL6V2EmbeddingModel(), texts);
    }
  }

  /** Comparing the values first is also the warm-up. */
  private int compare(EmbeddingModel own, EmbeddingModel peer, List<TextSegment> texts) {
    List<Embedding> expected = peer.embedAll(texts).content();
    List<Embedding> together = own.embedAll(texts).content();
    double least = 1;
    for (int i = 0; i < texts.size(); i++) {
      for (Embedding actual : List.of(together.get(i), own.embed(texts.get(i)).content())) {
        least = Math.min(least, CosineSimilarity.between(expected.get(i), actual));
      }
    }
    out().printf(Locale.ROOT, "%d paragraphs, least cosine %.8f%n", texts.size(), least);
    time("one at a time", own, peer, model -> texts.forEach(model::embed));
    time("all at once", own, peer, model -> model.embedAll(texts));
    return least >= MIN_COSINE ? Main.SUCCESS : Main.MISMATCH;
  }

  private void time(
      String title, EmbeddingModel own, EmbeddingModel peer, Consumer<EmbeddingModel> work) {
    Series millis = new Series();
    for (int turn = 0; turn < 2 * ROUNDS; turn++) {
      boolean isOwn = turn % 2 == turn / 2 % 2;
      long start = System.nanoTime();
      work.accept(isOwn ? own : peer);
      millis.add(
          isOwn ? Engine.INGOT : Engine.ONNX_RUNTIME, (double) (System.nanoTime() - start) / 1e6);
    }
    Series.Spread ratio = millis.ratio();
    out()
        .printf(
            Locale.ROOT,
            "%-14s Ingot %.0f ms, LangChain4j %.0f ms, ratio %.2f (%.2f to %.2f)%n",
            title,
            millis.of(Engine.INGOT).median(),
            millis.of(Engine.ONNX_RUNTIME).median(),
            ratio.median(),
            ratio.least(),
            ratio.most());
  }

  private PrintWriter out() {
    return spec.commandLine().getOut();
  }

  private static <T> T fromPeer(String suffix, Function<Path, T> reader) throws IOException {
    Path file = Files.createTempFile("minilm", suffix);
    try (InputStream in =
        AllMiniLmL6V2EmbeddingModel.class.getResourceAsStream("/all-minilm-l6-v2" + suffix)) {
      Files.copy(in, file, StandardCopyOption.REPLACE_EXISTING);
      return reader.apply(file);
    } finally {
      Files.delete(file);
    }
  }
}
