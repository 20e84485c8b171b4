package dev.ingot.generation;

import dev.ingot.runtime.program.UnmetSizeException;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A generation under way. Each token is computed when it is asked for, on the asking thread. Any
 * thread may {@link #cancel} it. Its KV cache is freed when it ends or is closed.
 *
 * <pre>{@code
 * try (TokenStream stream = generator.stream(Prompt.ofText("Once"), options)) {
 *   stream.forEachRemaining(token -> System.out.print(token.text()));
 * }
 * }</pre>
 */
public final class TokenStream implements Iterator<Token>, AutoCloseable {
  private final Decoding decoding;
  private final GenerationConfig config;
  private final int maxNewTokens;
  private final Set<Integer> endTokens;
  private final TokenSampler sampler;
  private final Optional<Detokenizer> detokenizer;
  private final int promptTokens;
  private final StringBuilder text = new StringBuilder();

  /** The decoder's tokens: {@link #start} that were given, and up to {@link #count} new ones. */
  private int[] tokens;

  private final int start;
  private int count;

  /** Up to here, tokens have been handed out. */
  private int taken;

  private float[] logits = {};
  private boolean hasPicked;
  private @Nullable Token ready;
  private @Nullable StopReason stopReason;
  private volatile boolean cancelled;

  TokenStream(
      Decoding decoding,
      int[] target,
      int promptTokens,
      GenerationConfig config,
      GenerationOptions options,
      Optional<Detokenizer> detokenizer) {
    this.decoding = decoding;
    this.config = config;
    this.detokenizer = detokenizer;
    this.promptTokens = promptTokens;
    maxNewTokens = options.maxNewTokens();
    endTokens = options.endTokens().orElse(config.endTokens());
    sampler = new TokenSampler(options);
    tokens = target.clone();
    start = target.length;
    count = start;
    taken = start;
    if (maxNewTokens == 0) {
      stop(StopReason.MAX_NEW_TOKENS);
    }
  }

  /**
   * Computes the next token, unless the generation has ended.
   *
   * @throws IngotException if the model refuses the prompt
   * @throws java.util.concurrent.CancellationException if the thread is interrupted
   */
  @Override
  public synchronized boolean hasNext() {
    if (ready == null && stopReason == null) {
      try {
        Optional<Tensor> next = nextLogits();
        ready = next.isPresent() ? append(pick(next.get())) : null;
      } finally {
        if (ready == null) {
          stop(StopReason.CANCELLED);
        }
      }
    }
    return ready != null;
  }

  @Override
  public synchronized Token next() {
    Token token = hasNext() ? ready : null;
    if (token == null) {
      throw new NoSuchElementException("the generation has ended: " + stopReason);
    }
    ready = null;
    taken = count;
    text.append(token.text());
    return token;
  }

  /** Ends the generation after the call of the model that is running, and returns at once. */
  public void cancel() {
    cancelled = true;
  }

  /** Generates the remaining tokens, and returns all, with those that were taken before. */
  public synchronized Completion finish() {
    while (hasNext()) {
      next();
    }
    return new Completion(
        Arrays.stream(tokens, start, taken).boxed().toList(),
        text.toString(),
        stopReason == null ? StopReason.CANCELLED : stopReason,
        promptTokens);
  }

  /** Cancels the generation, and frees its memory once no call of the model is running. */
  @Override
  public void close() {
    cancel();
    synchronized (this) {
      stop(StopReason.CANCELLED);
    }
  }

  private Optional<Tensor> nextLogits() {
    Optional<Tensor> next = Optional.empty();
    try {
      while (next.isEmpty() && !cancelled) {
        next = decoding.advance(tokens, count);
      }
    } catch (IngotException e) {
      // A model whose context nobody has stated shows it by running off a table of positions.
      if (!(e instanceof RefusedValueException || e.getCause() instanceof UnmetSizeException)) {
        throw e;
      }
      if (count == start || config.contextLength() < Integer.MAX_VALUE) {
        throw new IngotException(
            "the model refuses %d tokens, which may be more than its context holds: %s"
                .formatted(promptTokens + count - start, e.getMessage()),
            e);
      }
      stop(StopReason.CONTEXT_FULL);
    }
    return next;
  }

  private int pick(Tensor row) {
    Integer forced = config.forcedTokens().get(count);
    if (forced != null) {
      return forced;
    }
    if (logits.length != row.elementCount()) {
      logits = new float[row.elementCount()];
    }
    Tensor floats = Tensor.of(logits, logits.length);
    if (row.elementType() == floats.elementType()) {
      row.copyTo(floats);
    } else {
      for (int token = 0; token < logits.length; token++) {
        logits[token] = (float) row.getDouble(token);
      }
    }
    suppress(config.suppressed());
    if (!hasPicked && !config.forcedTokens().containsKey(count + 1)) {
      suppress(config.suppressedFirst());
      hasPicked = true;
    }
    return sampler.pick(logits);
  }

  private void suppress(Set<Integer> unwanted) {
    for (int token : unwanted) {
      if (token >= 0 && token < logits.length) {
        logits[token] = Float.NEGATIVE_INFINITY;
      }
    }
  }

  private Token append(int id) {
    if (count == tokens.length) {
      tokens = Arrays.copyOf(tokens, 2 * count);
    }
    tokens[count++] = id;
    boolean ends = endTokens.contains(id);
    if (ends) {
      stop(StopReason.END_TOKEN);
    } else if (count - start == maxNewTokens) {
      stop(StopReason.MAX_NEW_TOKENS);
    } else if (count > config.contextLength()) {
      stop(StopReason.CONTEXT_FULL);
    }
    String added = ends ? "" : detokenizer.map(found -> found.add(id)).orElse("");
    return new Token(
        id, stopReason == null ? added : added + detokenizer.map(Detokenizer::flush).orElse(""));
  }

  private void stop(StopReason reason) {
    if (stopReason == null) {
      stopReason = reason;
      decoding.close();
    }
  }
}
