package dev.ingot.generation;

/** Why a generation has ended. */
public enum StopReason {
  /** The model gave an end token, which is the last of the tokens. */
  END_TOKEN,
  /** It has as many new tokens as were asked for. */
  MAX_NEW_TOKENS,
  /** The model's context is full. */
  CONTEXT_FULL,
  /** It was cancelled or closed, or a call of the model failed. */
  CANCELLED
}
