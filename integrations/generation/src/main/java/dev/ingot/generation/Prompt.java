package dev.ingot.generation;

import dev.ingot.tensor.Tensor;
import dev.ingot.tokenizer.Tokenizer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a generation starts from. It is immutable. An encoder that reads tokens, as T5's does, gets
 * the text or the tokens, and otherwise the decoder does.
 *
 * <pre>{@code
 * Prompt story = Prompt.ofText("Once upon a time");
 * Prompt speech = Prompt.ofText("<|en|><|transcribe|>").withInput("input_features", mel);
 * }</pre>
 */
public final class Prompt {
  private final @Nullable String text;
  private final int[] tokens;
  private final Map<String, Tensor> inputs;

  private Prompt(@Nullable String text, int[] tokens, Map<String, Tensor> inputs) {
    this.text = text;
    this.tokens = tokens;
    this.inputs = Map.copyOf(inputs);
  }

  /** Takes text for the generator's tokenizer. Text that spells a special token becomes it. */
  public static Prompt ofText(String text) {
    return new Prompt(text, new int[0], Map.of());
  }

  /** Takes the ids of tokens. Give none to start an encoder-decoder from its start token. */
  public static Prompt ofTokens(int... tokens) {
    return new Prompt(null, tokens.clone(), Map.of());
  }

  /** Adds an input of the encoder or the decoder that is no token, such as audio features. */
  public Prompt withInput(String name, Tensor value) {
    Map<String, Tensor> more = new HashMap<>(inputs);
    more.put(name, value);
    return new Prompt(text, tokens, more);
  }

  Map<String, Tensor> inputs() {
    return inputs;
  }

  /** Returns its ids. A {@code whole} text gets the special tokens that its tokenizer adds. */
  int[] tokens(Supplier<Tokenizer> tokenizer, boolean whole) {
    if (text == null) {
      return tokens;
    }
    return whole
        ? tokenizer.get().encode(text, Integer.MAX_VALUE)
        : tokenizer.get().encodeBare(text);
  }
}
