package dev.ingot.samples.search;

import dev.ingot.compiler.Ingot;
import dev.ingot.langchain4j.IngotEmbeddingModel;
import dev.ingot.langchain4j.WordPieceTokenizer;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Compiles the MiniLM that lies on the class path, and searches text files with it. */
@Command(
    name = "search",
    description = "Finds the passages that are nearest in meaning to a question.")
public final class SearchCommand implements Callable<Integer> {
  @Spec private CommandSpec command;

  @Parameters(
      index = "0",
      paramLabel = "PATH",
      description = "A text file, or a folder with .txt, .md, .rst or .adoc files.")
  private Path path;

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "QUESTION",
      description = "Each is searched for by itself.")
  private List<String> questions;

  @Option(
      names = "--top",
      paramLabel = "N",
      description = "How many passages to show; 3 by default.")
  private int top = 3;

  @Override
  public Integer call() throws IOException {
    if (top < 1 || questions.stream().anyMatch(String::isBlank)) {
      throw new IngotException(top < 1 ? "--top must be at least 1" : "a question is empty");
    }
    List<Passage> passages = Passage.readAll(path);
    if (passages.isEmpty()) {
      throw new IngotException(
          path + ": holds no text; in a folder, .txt, .md, .rst and .adoc files are read");
    }
    command
        .commandLine()
        .getErr()
        .println("compiling MiniLM and embedding " + passages.size() + " passages");
    try (Model encoder = compileMiniLm();
        InputStream json = resource("all-minilm-l6-v2-tokenizer.json")) {
      Index index =
          new Index(new IngotEmbeddingModel(encoder, WordPieceTokenizer.read(json)), passages);
      PrintWriter out = command.commandLine().getOut();
      for (String question : questions) {
        out.println(question);
        for (Index.Hit hit : index.search(question, top)) {
          Passage found = hit.passage();
          out.printf(
              Locale.ROOT,
              "  %.2f %s:%d%n       %s%n",
              hit.similarity(),
              found.file(),
              found.line(),
              found.text());
        }
      }
    }
    return 0;
  }

  /** The compiler maps its model, so the resource has to become a file. */
  private static Model compileMiniLm() throws IOException {
    Path file = Files.createTempFile("minilm", ".onnx");
    file.toFile().deleteOnExit();
    try (InputStream weights = resource("all-minilm-l6-v2.onnx")) {
      Files.copy(weights, file, StandardCopyOption.REPLACE_EXISTING);
    }
    return Ingot.compile(file).load();
  }

  private static InputStream resource(String name) {
    return Objects.requireNonNull(SearchCommand.class.getResourceAsStream("/" + name), name);
  }
}
