package dev.ingot.langchain4j;

import dev.ingot.tensor.IngotException;
import dev.ingot.tokenizer.EncodedText;
import dev.ingot.tokenizer.Tokenizer;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The tokenizer of a sentence encoder. Despite its name it takes any {@code tokenizer.json}, with
 * WordPiece, BPE or Unigram, and gives the ids that Hugging Face gives. It is immutable.
 *
 * <pre>{@code
 * int[] ids = WordPieceTokenizer.read(Path.of("tokenizer.json")).encode("Hello, world");
 * }</pre>
 */
public final class WordPieceTokenizer {
  private final Tokenizer tokenizer;
  private final EncoderSettings settings;
  private final int maxTokens;

  private WordPieceTokenizer(Tokenizer tokenizer, EncoderSettings settings, int maxTokens) {
    int least = tokenizer.specialTokens() + 1;
    if (maxTokens < least) {
      throw new IngotException(
          "a text needs room for at least %d tokens, but has %d".formatted(least, maxTokens));
    }
    this.tokenizer = tokenizer;
    this.settings = settings;
    this.maxTokens = maxTokens;
  }

  /**
   * Reads a {@code tokenizer.json}, or a model's folder that has one. The length and the pooling
   * come from the files of sentence-transformers beside it, where there are any.
   */
  public static WordPieceTokenizer read(Path path) {
    Path file = Files.isDirectory(path) ? path.resolve(Tokenizer.FILE_NAME) : path;
    Tokenizer tokenizer = Tokenizer.read(file);
    EncoderSettings settings = EncoderSettings.beside(file);
    return new WordPieceTokenizer(tokenizer, settings, settings.maxTokens());
  }

  /** Reads a {@code tokenizer.json} alone, such as a resource, and leaves the stream open. */
  public static WordPieceTokenizer read(InputStream in) {
    return new WordPieceTokenizer(
        Tokenizer.read(in), EncoderSettings.NONE, EncoderSettings.NONE.maxTokens());
  }

  /** Sets the most tokens of a text, the special ones at its ends included. */
  public WordPieceTokenizer withMaxTokens(int count) {
    return new WordPieceTokenizer(tokenizer, settings, count);
  }

  /** Returns the most tokens of a text, or {@link Integer#MAX_VALUE} if no file states a length. */
  public int maxTokens() {
    return maxTokens;
  }

  /** Returns the ids of as much of the text as fits, with the special tokens around them. */
  public int[] encode(String text) {
    return tokenizer.encode(text, maxTokens);
  }

  EncodedText encodePair(String first, String second, int most) {
    return tokenizer.encodePair(first, second, most);
  }

  int specialTokens() {
    return tokenizer.specialTokens();
  }

  EncoderSettings settings() {
    return settings;
  }
}
