package dev.ingot.generation;

import dev.ingot.tokenizer.Tokenizer;
import java.util.Arrays;

/**
 * Turns tokens into text as they come. A token's text depends on its neighbours: it may be part of
 * a character, or lose its space at the start. So each is decoded after those just before it.
 */
final class Detokenizer {
  /** This many of the prompt's last tokens are decoded with the first new one. */
  private static final int PROMPT_CONTEXT = 8;

  private static final String PART_OF_A_CHARACTER = "\uFFFD";

  private final Tokenizer tokenizer;

  /** Some tokens whose text has been given, and then those whose text has not. */
  private int[] window;

  private int given;

  Detokenizer(Tokenizer tokenizer, int[] prompt) {
    this.tokenizer = tokenizer;
    int start = Math.max(0, prompt.length - PROMPT_CONTEXT);
    // Llama's tokenizer loses a whole run of bytes that begins within a character.
    while (start > 0
        && tokenizer.decode(new int[] {prompt[start]}).startsWith(PART_OF_A_CHARACTER)) {
      start--;
    }
    window = Arrays.copyOfRange(prompt, start, prompt.length);
    given = window.length;
  }

  /** Returns the text that {@code token} completes, which may be empty. */
  String add(int token) {
    window = Arrays.copyOf(window, window.length + 1);
    window[window.length - 1] = token;
    String text = pending();
    return text.isEmpty() || text.endsWith(PART_OF_A_CHARACTER) ? "" : flush();
  }

  /** Returns all text that has not been given, even if it ends within a character. */
  String flush() {
    String text = pending();
    window = Arrays.copyOfRange(window, given, window.length);
    given = window.length;
    return text;
  }

  private String pending() {
    String before = tokenizer.decode(Arrays.copyOf(window, given));
    String after = tokenizer.decode(window);
    int shared = Arrays.mismatch(before.codePoints().toArray(), after.codePoints().toArray());
    return shared < 0 ? "" : after.substring(after.offsetByCodePoints(0, shared));
  }
}
