package dev.ingot.tokenizer;

/**
 * The tokens of one text or of a pair.
 *
 * @param types for each token, the segment that BERT's {@code token_type_ids} put it in
 */
@SuppressWarnings("ArrayRecordComponent") // None is compared.
public record EncodedText(int[] ids, int[] types) {
  /** Takes the ids of one text. */
  public static EncodedText of(int[] ids) {
    return new EncodedText(ids, new int[ids.length]);
  }

  public int length() {
    return ids.length;
  }
}
