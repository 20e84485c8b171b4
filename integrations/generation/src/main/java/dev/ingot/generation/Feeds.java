package dev.ingot.generation;

import dev.ingot.runtime.Axis;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Makes the inputs of one sequence's calls, by the names that Hugging Face's exporters give them.
 */
final class Feeds {
  private final Map<String, Tensor> given;
  private final int[] source;

  /** Attention masks are views of these tensors of ones, so that a step allocates none. */
  private final Map<ElementType, Tensor> ones = new EnumMap<>(ElementType.class);

  /** Takes the prompt's own inputs, and the tokens for an encoder. */
  Feeds(Map<String, Tensor> given, int[] source) {
    this.given = new HashMap<>(given);
    this.source = source;
  }

  /** Runs the encoder, whose first output the decoders then get. */
  void encode(Model encoder) {
    Map<String, Tensor> inputs = new HashMap<>();
    for (TensorSpec input : encoder.inputs()) {
      inputs.put(input.name(), constant(input).orElseThrow(() -> missing(input)));
    }
    given.put(ModelParts.ENCODER_STATES, encoder.run(inputs).values().iterator().next());
  }

  /** Returns an input that is the same in all steps, if there is a value for it. */
  Optional<Tensor> constant(TensorSpec input) {
    Tensor own = given.get(input.name());
    if (own != null) {
      return Optional.of(own);
    }
    return Optional.ofNullable(
        switch (input.name()) {
          case ModelParts.IDS -> row(input, source.length, i -> source[i]);
          case ModelParts.MASK -> source.length == 0 ? null : mask(input, source.length);
          case ModelParts.ENCODER_MASK -> encoderMask(input);
          case "num_logits_to_keep", "logits_to_keep" -> row(input, 1, i -> 1);
          default -> null;
        });
  }

  /** Tells whether an input of {@code decoder} depends on the step. */
  static boolean varies(Model decoder, TensorSpec input) {
    return input.equals(ModelParts.targetIds(decoder))
        || switch (input.name()) {
          case ModelParts.MASK -> ModelParts.input(decoder, ModelParts.DECODER_IDS).isEmpty();
          case "decoder_attention_mask",
              "position_ids",
              "cache_position",
              "token_type_ids",
              ModelParts.USE_CACHE ->
              true;
          default -> false;
        };
  }

  /** Returns an input that {@link #varies}, for the tokens from {@code start} up to {@code end}. */
  Tensor step(TensorSpec input, int[] tokens, int start, int end) {
    return switch (input.name()) {
      case ModelParts.MASK, "decoder_attention_mask" -> mask(input, end);
      case "position_ids", "cache_position" -> row(input, end - start, i -> start + i);
      case "token_type_ids" -> row(input, end - start, i -> 0);
      case ModelParts.USE_CACHE -> row(input, 1, i -> start > 0 ? 1 : 0);
      default -> row(input, end - start, i -> tokens[start + i]);
    };
  }

  /** Returns a cache for a batch of one, with no positions. */
  static Tensor empty(TensorSpec cache) {
    long[] shape = new long[cache.axes().size()];
    for (int i = 0; i < shape.length; i++) {
      shape[i] = cache.axes().get(i) instanceof Axis.Fixed fixed ? fixed.size() : i == 0 ? 1 : 0;
    }
    return Tensor.zeros(cache.elementType(), shape);
  }

  static IngotException missing(TensorSpec input) {
    return new IngotException(
        input.name().contains("encoder")
            ? "the decoder takes %s, so it needs its encoder, or that input with the prompt"
                .formatted(input)
            : "the model takes %s, so the prompt must bring that input".formatted(input));
  }

  private @Nullable Tensor encoderMask(TensorSpec input) {
    Tensor states = given.get(ModelParts.ENCODER_STATES);
    return states == null || states.rank() < 2
        ? null
        : given.getOrDefault(ModelParts.MASK, mask(input, (int) states.size(1)));
  }

  private Tensor mask(TensorSpec input, int length) {
    Tensor all = ones.get(input.elementType());
    if (all == null || all.elementCount() < length) {
      all = row(input, 2 * length, i -> 1);
      ones.put(input.elementType(), all);
    }
    return all.range(0, length).reshape(1, length);
  }

  /** Returns {@code length} values along the last axis of an input. */
  private static Tensor row(TensorSpec input, int length, IntUnaryOperator value) {
    long[] shape = new long[input.axes().size()];
    for (int i = 0; i < shape.length; i++) {
      shape[i] = i == shape.length - 1 ? length : 1;
    }
    Tensor row = Tensor.zeros(input.elementType(), shape);
    for (int i = 0; i < row.elementCount(); i++) {
      row.setLong(i, value.applyAsInt(i));
    }
    return row;
  }
}
