package dev.ingot.tokenizer;

import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import dev.ingot.tensor.IngotException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Any {@code tokenizer.json}, with the ids that Hugging Face gives. It is immutable, and its native
 * memory is freed with it. The file's padding and length are not applied, since they are only what
 * its last user had set.
 */
public final class Tokenizer {
  private static final Cleaner CLEANER = Cleaner.create();

  private final TokenizersLibrary library;
  private final long handle;
  private final boolean cutsStart;
  private final int specialTokens;

  private Tokenizer(TokenizersLibrary library, long handle, boolean cutsStart) {
    this.library = library;
    this.handle = handle;
    this.cutsStart = cutsStart;
    CLEANER.register(this, () -> library.deleteTokenizer(handle));
    library.disablePadding(handle);
    library.disableTruncation(handle);
    this.specialTokens = encode("", Integer.MAX_VALUE).length;
  }

  /** Parses the text of a file, which messages call {@code name}. */
  public static Tokenizer parse(String json, String name) {
    TokenizerFile file = TokenizerFile.parse(json, name);
    TokenizersLibrary library = NativeLibrary.get();
    try {
      return new Tokenizer(library, library.createTokenizerFromString(json), file.cutsStart());
    } catch (RuntimeException e) {
      throw TokenizerFile.invalid(name, String.valueOf(e.getMessage()));
    }
  }

  /** Counts the tokens that the post-processor puts around every text. */
  public int specialTokens() {
    return specialTokens;
  }

  /** Returns the ids of the special tokens, and of as much of the text as fits beside them. */
  public int[] encode(String text, int maxTokens) {
    long encoding = 0;
    try {
      encoding = library.encode(handle, wellFormed(text), true);
      long[] ids = library.getTokenIds(encoding);
      return ids.length <= maxTokens
          ? Arrays.stream(ids).mapToInt(Math::toIntExact).toArray()
          : truncated(ids, library.getSpecialTokenMask(encoding), maxTokens);
    } catch (RuntimeException e) {
      throw new IngotException("a text cannot be tokenized: " + e.getMessage(), e);
    } finally {
      if (encoding != 0) {
        library.deleteEncoding(encoding);
      }
      Reference.reachabilityFence(this);
    }
  }

  /** The library's own length is a setting of the handle, which all callers share. */
  private int[] truncated(long[] ids, long[] isSpecial, int maxTokens) {
    int length = ids.length - specialTokens;
    int excess = Math.min(ids.length - maxTokens, length);
    IntStream.Builder kept = IntStream.builder();
    int firstCut = cutsStart ? 0 : length - excess;
    int inText = 0;
    for (int i = 0; i < ids.length; i++) {
      boolean cut = isSpecial[i] == 0 && inText >= firstCut && inText < firstCut + excess;
      inText += isSpecial[i] == 0 ? 1 : 0;
      if (!cut) {
        kept.add(Math.toIntExact(ids[i]));
      }
    }
    return kept.build().toArray();
  }

  /** Given half a surrogate pair, the binding would garble the whole pairs in the text too. */
  private static String wellFormed(String text) {
    int[] points =
        text.codePoints()
            .map(point -> Character.getType(point) == Character.SURROGATE ? 0xFFFD : point)
            .toArray();
    return new String(points, 0, points.length);
  }
}
