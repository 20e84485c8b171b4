package dev.ingot.tokenizer;

import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/**
 * Any {@code tokenizer.json}, with the ids that Hugging Face gives. It is immutable, and its native
 * memory is freed with it. The file's padding and length are not applied, since they are only what
 * its last user had set.
 */
public final class Tokenizer {
  public static final String FILE_NAME = "tokenizer.json";

  private static final int LONGEST_CAUSE = 300;

  /**
   * Gson's messages name a class, advise a programmer, and end in a path as long as the nesting.
   */
  private static final String GSON_CLUTTER =
      "(?s)^[\\w.]+Exception: |Use JsonReader.* to accept | path \\$.*";

  private static final Cleaner CLEANER = Cleaner.create();

  private final TokenizersLibrary library;
  private final long handle;
  private final TokenizerFile file;
  private final int specialTokens;

  private Tokenizer(TokenizersLibrary library, long handle, TokenizerFile file) {
    this.library = library;
    this.handle = handle;
    this.file = file;
    CLEANER.register(this, () -> library.deleteTokenizer(handle));
    library.disablePadding(handle);
    library.disableTruncation(handle);
    this.specialTokens = encode("", Integer.MAX_VALUE).length;
  }

  /** Parses the text of a file, which messages call {@code name}. */
  public static Tokenizer parse(String json, String name) {
    TextFile.withoutBadBytes(json, name);
    TokenizersLibrary library = NativeLibrary.get();
    try {
      TokenizerFile file = TokenizerFile.parse(json, library);
      return new Tokenizer(library, library.createTokenizerFromString(json), file);
    } catch (RuntimeException e) {
      String cause = String.valueOf(e.getMessage()).replaceAll(GSON_CLUTTER, "");
      throw new IngotException(
          name
              + ": this is no tokenizer.json that can be used: "
              + cause.substring(0, Math.min(cause.length(), LONGEST_CAUSE)),
          e);
    }
  }

  /** Reads a {@code tokenizer.json}, and leaves the stream open. */
  public static Tokenizer read(InputStream in) {
    try {
      return parse(TextFile.read(in), "<stream>");
    } catch (IOException e) {
      throw new IngotException("the tokenizer cannot be read: " + e.getMessage(), e);
    }
  }

  /** Reads a {@code tokenizer.json}, or a folder that has one. */
  public static Tokenizer read(Path path) {
    Path file = Files.isDirectory(path) ? path.resolve(FILE_NAME) : path;
    return parse(TextFile.read(file), file.toString());
  }

  /** Counts the tokens that the post-processor puts around every text. */
  public int specialTokens() {
    return specialTokens;
  }

  /** Returns the ids of the special tokens, and of as much of the text as fits beside them. */
  public int[] encode(String text, int maxTokens) {
    return withEncoding(
        () -> library.encode(handle, checked(text), true),
        encoding -> {
          long[] ids = library.getTokenIds(encoding);
          return ids.length <= maxTokens ? ints(ids) : pick(ids, kept(encoding, maxTokens));
        });
  }

  /** As {@link #encode}, for two texts. The longer loses tokens first. */
  public EncodedText encodePair(String first, String second, int maxTokens) {
    if (!file.joinsPairs()) {
      throw new IngotException("the tokenizer's post_processor has no sound template for a pair");
    }
    return withEncoding(
        () -> library.encodeDual(handle, checked(first), checked(second), true),
        encoding -> {
          int[] kept = kept(encoding, maxTokens);
          return new EncodedText(
              pick(library.getTokenIds(encoding), kept), pick(library.getTypeIds(encoding), kept));
        });
  }

  /** Returns the ids of the text alone, without the post-processor's special tokens. */
  public int[] encodeBare(String text) {
    return withEncoding(
        () -> library.encode(handle, checked(text), false),
        encoding -> ints(library.getTokenIds(encoding)));
  }

  /** Returns the text of some ids, without special tokens. Part of a character is U+FFFD. */
  public String decode(int[] ids) {
    try {
      return library.decode(handle, Arrays.stream(ids).asLongStream().toArray(), true);
    } catch (RuntimeException e) {
      throw new IngotException("tokens cannot be turned into text: " + e.getMessage(), e);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private static int[] ints(long[] values) {
    return Arrays.stream(values).mapToInt(Math::toIntExact).toArray();
  }

  private <T> T withEncoding(LongSupplier encoder, LongFunction<T> reader) {
    long encoding = 0;
    try {
      encoding = encoder.getAsLong();
      return reader.apply(encoding);
    } catch (RuntimeException e) {
      throw new IngotException("a text cannot be tokenized: " + e.getMessage(), e);
    } finally {
      if (encoding != 0) {
        library.deleteEncoding(encoding);
      }
      Reference.reachabilityFence(this);
    }
  }

  /**
   * Returns the positions of the tokens that fit. The library's own length is a setting of the
   * handle, which all callers share.
   */
  private int[] kept(long encoding, int maxTokens) {
    long[] isSpecial = library.getSpecialTokenMask(encoding);
    long[] texts = library.getSequenceIds(encoding);
    int[] lengths = new int[2];
    for (int i = 0; i < texts.length; i++) {
      lengths[texts[i] == 1 ? 1 : 0] += isSpecial[i] == 0 ? 1 : 0;
    }
    int room = Math.max(0, maxTokens - (texts.length - lengths[0] - lengths[1]));
    int shorter = lengths[0] > lengths[1] ? 1 : 0;
    int[] shares = new int[2];
    shares[shorter] = Math.min(lengths[shorter], room / 2);
    shares[1 - shorter] = Math.min(lengths[1 - shorter], room - shares[shorter]);

    IntStream.Builder kept = IntStream.builder();
    int[] seen = new int[2];
    for (int i = 0; i < texts.length; i++) {
      int text = texts[i] == 1 ? 1 : 0;
      int place = isSpecial[i] == 0 ? seen[text]++ : -1;
      if (place < 0 || (file.cutsStart() ? lengths[text] - 1 - place : place) < shares[text]) {
        kept.add(i);
      }
    }
    return kept.build().toArray();
  }

  private static int[] pick(long[] values, int[] positions) {
    return Arrays.stream(positions).map(i -> Math.toIntExact(values[i])).toArray();
  }

  /**
   * Makes a text safe for the binding, which would garble all surrogate pairs beside half a one.
   */
  private String checked(String text) {
    if (file.hasRegex()) {
      PanicChecks.checkRuns(text);
    }
    int[] points =
        text.codePoints()
            .map(point -> Character.getType(point) == Character.SURROGATE ? 0xFFFD : point)
            .toArray();
    return new String(points, 0, points.length);
  }
}
