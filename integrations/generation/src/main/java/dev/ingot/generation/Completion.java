package dev.ingot.generation;

import java.util.List;

/**
 * All that a generation gave.
 *
 * @param tokens the new ones only
 * @param text theirs, or empty without a tokenizer
 * @param promptTokens how many tokens the prompt had
 */
public record Completion(
    List<Integer> tokens, String text, StopReason stopReason, int promptTokens) {
  public Completion {
    tokens = List.copyOf(tokens);
  }
}
