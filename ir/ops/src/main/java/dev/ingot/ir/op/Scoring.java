package dev.ingot.ir.op;

/**
 * How an attention turns the products of queries and keys into weights. The queries are the last of
 * the positions that the keys have, as they are after a KV cache.
 *
 * @param scale multiplies each product
 * @param softcap if above zero, a score {@code s} becomes {@code softcap * tanh(s / softcap)}
 * @param causal whether the keys after a query's own position are hidden
 * @param window if above zero, the keys that are so many positions from a query or more are hidden
 * @param fill the score of a key that is hidden by its position, or by a {@code bool} mask
 * @param nanToZero whether weights that would be NaN are zero, as for a query that sees no key
 */
public record Scoring(
    float scale, float softcap, boolean causal, int window, float fill, boolean nanToZero) {

  /**
   * A score this low absorbs any ordinary one that is added to it, and gets no weight beside one.
   */
  public static final float OVERWHELMING = -1e30f;

  public static final Attribute<Float> SOFTCAP = Attribute.optional("softcap", Codec.REAL, 0f);
  public static final Attribute<Boolean> CAUSAL = Attribute.optional("causal", Codec.FLAG, false);
  public static final Attribute<Integer> WINDOW = Attribute.optional("window", Codec.INTEGER, 0);
  public static final Attribute<Boolean> NAN_TO_ZERO =
      Attribute.optional("nan_to_zero", Codec.FLAG, false);

  public static Scoring of(OpCall attention) {
    return new Scoring(
        attention.get(Matmul.SCALE),
        attention.get(SOFTCAP),
        attention.get(CAUSAL),
        attention.get(WINDOW),
        attention.get(Matmul.FILL),
        attention.get(NAN_TO_ZERO));
  }

  /** Tells whether positions hide keys, so that the visible scores are a band of their matrix. */
  public boolean isBanded() {
    return causal || window > 0;
  }

  /** Tells whether it is no more than a scale, a mask and a softmax. */
  public boolean isPlain() {
    return !isBanded() && softcap == 0 && !nanToZero;
  }

  /** Returns the first key in the band of the query at {@code position}, which may be negative. */
  public long firstKey(long position) {
    return window > 0 ? position - window + 1 : 0;
  }

  /** Returns the key after the band of the query at {@code position}, which may not exist. */
  public long endKey(long position) {
    return causal ? position + 1 : window > 0 ? position + window : Long.MAX_VALUE;
  }
}
