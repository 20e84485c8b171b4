package dev.ingot.generation;

/**
 * One generated token.
 *
 * @param text what it adds to the text. That is empty without a tokenizer, for an end token or
 *     another special one, and for the start of a character that a later token completes.
 */
public record Token(int id, String text) {}
