package dev.ingot.langchain4j;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import com.google.gson.annotations.SerializedName;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The tokenizer of BERT and its kin, such as MiniLM, BGE and E5, read from a {@code
 * tokenizer.json}. It is immutable. Text that spells a special token, such as {@code [SEP]}, stays
 * text.
 *
 * <pre>{@code
 * int[] ids = WordPieceTokenizer.read(Path.of("tokenizer.json")).encode("Hello, world");
 * }</pre>
 */
public final class WordPieceTokenizer {
  private static final int DEFAULT_MAX_TOKENS = 512;

  private final Words words;
  private final Pieces pieces;
  private final int maxTokens;

  private record Pieces(
      Map<String, Integer> ids, String prefix, int longestWord, int unknown, int first, int last) {}

  // These four are the parts of the file that matter.

  private record Json(
      @Nullable JsonModel model,
      @Nullable JsonNormalizer normalizer,
      @Nullable JsonTruncation truncation) {}

  private record JsonModel(
      @Nullable Map<String, Integer> vocab,
      @SerializedName("unk_token") String unknown,
      @SerializedName("continuing_subword_prefix") @Nullable String prefix,
      @SerializedName("max_input_chars_per_word") int longestWord) {}

  private record JsonNormalizer(
      @Nullable String type,
      @SerializedName("clean_text") boolean cleans,
      @SerializedName("handle_chinese_chars") boolean splitsIdeographs,
      @SerializedName("strip_accents") @Nullable Boolean stripsAccents,
      boolean lowercase) {}

  private record JsonTruncation(@SerializedName("max_length") int maxTokens) {}

  private WordPieceTokenizer(Words words, Pieces pieces, int maxTokens) {
    if (maxTokens < 3) {
      throw new IngotException("a text needs room for at least 3 tokens, but has " + maxTokens);
    }
    this.words = words;
    this.pieces = pieces;
    this.maxTokens = maxTokens;
  }

  /** Reads a {@code tokenizer.json}. */
  public static WordPieceTokenizer read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return read(in);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    } catch (IngotException e) {
      throw new IngotException(file + ": " + e.getMessage(), e);
    }
  }

  /** Reads a {@code tokenizer.json}, such as a resource, and leaves the stream open. */
  public static WordPieceTokenizer read(InputStream in) {
    Json json;
    try {
      json = new Gson().fromJson(TextFile.read(in), Json.class);
    } catch (IOException e) {
      throw new IngotException("the tokenizer cannot be read: " + e.getMessage(), e);
    } catch (JsonParseException e) {
      // Gson's message wraps its cause's, and ends in a path that is as long as the nesting is
      // deep.
      String cause =
          String.valueOf(e.getMessage()).replaceAll("(?s)^[\\w.]+Exception: | path \\$.*", "");
      throw new IngotException("this is no tokenizer.json for WordPiece: " + cause, e);
    }
    if (json == null
        || json.model == null
        || json.model.vocab == null
        || json.model.prefix == null
        || json.model.longestWord < 1) {
      throw new IngotException(
          "this tokenizer has no WordPiece model, the only kind that Ingot reads");
    }
    JsonNormalizer steps = json.normalizer;
    if (steps == null || !"BertNormalizer".equals(steps.type)) {
      throw new IngotException(
          "this tokenizer has no BertNormalizer, the only kind that Ingot reads");
    }
    Map<String, Integer> ids = json.model.vocab;
    return new WordPieceTokenizer(
        new Words(
            steps.cleans,
            steps.splitsIdeographs,
            Objects.requireNonNullElse(steps.stripsAccents, steps.lowercase),
            steps.lowercase),
        new Pieces(
            ids,
            json.model.prefix,
            json.model.longestWord,
            id(ids, json.model.unknown),
            id(ids, "[CLS]"),
            id(ids, "[SEP]")),
        json.truncation == null ? DEFAULT_MAX_TOKENS : json.truncation.maxTokens);
  }

  /**
   * Sets the most tokens of a text, its two ends included. By default the file says, or it is 512.
   */
  public WordPieceTokenizer withMaxTokens(int count) {
    return new WordPieceTokenizer(words, pieces, count);
  }

  public int maxTokens() {
    return maxTokens;
  }

  /** Returns the ids of {@code [CLS]}, as much of the text as fits, and {@code [SEP]}. */
  public int[] encode(String text) {
    IntStream body = words.of(text).flatMapToInt(this::split).limit(maxTokens - 2L);
    return IntStream.concat(
            IntStream.concat(IntStream.of(pieces.first), body), IntStream.of(pieces.last))
        .toArray();
  }

  /** Takes the longest known piece again and again. A word that cannot be spelled is unknown. */
  private IntStream split(String word) {
    if (word.codePointCount(0, word.length()) > pieces.longestWord) {
      return IntStream.of(pieces.unknown);
    }
    IntStream.Builder ids = IntStream.builder();
    int start = 0;
    int end = word.length();
    while (start < end) {
      Integer id = pieces.ids.get((start == 0 ? "" : pieces.prefix) + word.substring(start, end));
      if (id == null) {
        end--;
      } else {
        ids.add(id);
        start = end;
        end = word.length();
      }
    }
    return start == word.length() ? ids.build() : IntStream.of(pieces.unknown);
  }

  private static int id(Map<String, Integer> ids, String token) {
    Integer id = ids.get(token);
    if (id == null) {
      throw new IngotException("the vocabulary lacks the token " + token);
    }
    return id;
  }
}
