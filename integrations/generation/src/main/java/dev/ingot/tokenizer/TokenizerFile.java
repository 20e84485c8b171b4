package dev.ingot.tokenizer;

import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;

/**
 * What Ingot needs to know of a {@code tokenizer.json} that is safe to give to the native library.
 *
 * @param cutsStart whether a text that is too long loses its start, and not its end
 * @param joinsPairs whether its post-processor can take two texts
 * @param hasRegex whether it applies a regular expression of its own to a text
 */
record TokenizerFile(boolean cutsStart, boolean joinsPairs, boolean hasRegex) {
  /** Throws a {@link RuntimeException} with the cause if the file is not safe. */
  static TokenizerFile parse(String json, TokenizersLibrary library) {
    JsonPart root = JsonPart.parse(json);
    PanicChecks.checkFile(root);
    try (NormalizerProbe probe = new NormalizerProbe(library, root.get("normalizer"))) {
      PanicChecks.checkAddedTokens(root, probe::normalize);
    }
    return new TokenizerFile(
        root.get("truncation").get("direction").text().equals("Left"),
        PanicChecks.joinsPairs(root.get("post_processor")),
        PanicChecks.regexes(root).findAny().isPresent());
  }
}
