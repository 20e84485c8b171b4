package dev.ingot.generation;

import dev.ingot.runtime.Axis;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.SequenceState;
import dev.ingot.runtime.StateSpec;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The calls of the models for one sequence: from its tokens so far to the next token's logits. */
final class Decoding implements AutoCloseable {
  /** A longer prompt goes in several calls, so that their memory does not grow with it. */
  private static final int PREFILL_TOKENS = 512;

  private static final String PAST = "past_key_values";

  private final ModelParts parts;
  private final Model decoder;
  private final Feeds feeds;
  private final SequenceState sequence;
  private final List<TensorSpec> varying;
  private final String logits;
  private final int prefillTokens;

  /**
   * Whether the decoder has a KV cache or other state, or else must read all tokens again in each
   * step.
   */
  private final boolean hasState;

  /** How many tokens the state stands for. */
  private int cached;

  private boolean started;

  Decoding(ModelParts parts, Feeds feeds, GenerationConfig config) {
    this.parts = parts;
    this.feeds = feeds;
    prefillTokens = config.promptSplits() ? PREFILL_TOKENS : Integer.MAX_VALUE;
    decoder = parts.decoder();
    sequence = decoder.newSequence();
    varying = decoder.inputs().stream().filter(input -> Feeds.varies(decoder, input)).toList();
    logits = ModelParts.logits(decoder).name();
    hasState = decoder.states().stream().anyMatch(state -> state.update() != StateSpec.Update.KEEP);
  }

  /**
   * Makes one call toward the logits that follow the first {@code count} tokens, and returns them
   * if that was the last.
   */
  Optional<Tensor> advance(int[] tokens, int count) {
    if (!started) {
      started = true;
      parts.encoder().ifPresent(feeds::encode);
      if (parts.firstDecoder().isPresent()) {
        return Optional.of(startWith(parts.firstDecoder().get(), tokens, count));
      }
      holdConstants(Map.of());
    }
    int end = cached + Math.min(count - cached, tokensPerCall());
    Map<String, Tensor> inputs = new HashMap<>();
    for (TensorSpec input : varying) {
      inputs.put(input.name(), feeds.step(input, tokens, cached, end));
    }
    Tensor last = sequence.runLast(inputs, logits);
    cached = hasState ? end : 0;
    return end == count ? Optional.of(last) : Optional.empty();
  }

  @Override
  public void close() {
    sequence.close();
  }

  /**
   * A decoder that exists only to continue a past was traced for one token, and may take no more.
   */
  private int tokensPerCall() {
    if (!hasState || (isMerged() && cached == 0)) {
      return Integer.MAX_VALUE;
    }
    boolean oneAtATime =
        isMerged()
            || parts.isEncoderDecoder()
            || ModelParts.targetIds(decoder).axes().get(1) instanceof Axis.Fixed;
    return oneAtATime ? 1 : prefillTokens;
  }

  private boolean isMerged() {
    return ModelParts.input(decoder, ModelParts.USE_CACHE).isPresent();
  }

  /** Runs a decoder that takes no past, and hands its cache to the one that does. */
  private Tensor startWith(Model first, int[] tokens, int count) {
    Map<String, Tensor> inputs = new HashMap<>();
    for (TensorSpec input : first.inputs()) {
      inputs.put(
          input.name(),
          Feeds.varies(first, input)
              ? feeds.step(input, tokens, 0, count)
              : feeds.constant(input).orElseThrow(() -> Feeds.missing(input)));
    }
    Map<String, Tensor> outputs = first.run(inputs);
    holdConstants(outputs);
    cached = count;
    Tensor all = Objects.requireNonNull(outputs.get(ModelParts.logits(first).name()));
    int vocabulary = (int) all.size(all.rank() - 1);
    return all.range(all.elementCount() - vocabulary, vocabulary);
  }

  /** Gives the sequence all inputs that steps do not bring, some from a first decoder's outputs. */
  private void holdConstants(Map<String, Tensor> presents) {
    Set<String> startEmpty =
        decoder.states().stream()
            .filter(state -> state.update() != StateSpec.Update.KEEP)
            .map(StateSpec::input)
            .collect(Collectors.toSet());
    for (TensorSpec input : decoder.inputs()) {
      if (varying.contains(input)) {
        continue;
      }
      Optional<Tensor> value =
          Optional.ofNullable(presents.get(input.name().replace(PAST, "present")))
              .or(() -> feeds.constant(input));
      if (value.isPresent()) {
        sequence.set(input.name(), value.get());
      } else if (isMerged() && input.name().startsWith(PAST)) {
        sequence.set(input.name(), Feeds.empty(input));
      } else if (!startEmpty.contains(input.name())) {
        throw Feeds.missing(input);
      }
    }
  }
}
