package dev.ingot.tokenizer;

import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Applies a file's normalizer alone, through a native tokenizer whose ids are the bytes of UTF-8.
 */
final class NormalizerProbe implements AutoCloseable {
  private static final String BYTES =
      IntStream.range(0, 256)
          .mapToObj(value -> String.format(Locale.ROOT, "\"<0x%02X>\": %1$d", value))
          .collect(Collectors.joining(", "));

  private final TokenizersLibrary library;
  private final long handle;

  NormalizerProbe(TokenizersLibrary library, JsonPart normalizer) {
    this.library = library;
    this.handle =
        library.createTokenizerFromString(
            """
            {"normalizer": %s, "model": {"type": "BPE", "byte_fallback": true, "merges": [], "vocab": {%s}}}
            """
                .formatted(normalizer.value(), BYTES));
  }

  String normalize(String text) {
    long encoding = library.encode(handle, text, false);
    try {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      LongStream.of(library.getTokenIds(encoding)).forEach(id -> bytes.write((int) id));
      return bytes.toString(StandardCharsets.UTF_8);
    } finally {
      library.deleteEncoding(encoding);
    }
  }

  @Override
  public void close() {
    library.deleteTokenizer(handle);
  }
}
