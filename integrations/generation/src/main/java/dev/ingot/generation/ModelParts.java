package dev.ingot.generation;

import dev.ingot.runtime.Axis;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.IngotException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The models that generate together, and the names by which exporters tell what their inputs mean.
 *
 * @param firstDecoder takes the first step, if {@code decoder} needs a past that is not empty
 */
record ModelParts(Model decoder, Optional<Model> firstDecoder, Optional<Model> encoder) {
  static final String IDS = "input_ids";
  static final String MASK = "attention_mask";
  static final String DECODER_IDS = "decoder_input_ids";
  static final String ENCODER_STATES = "encoder_hidden_states";
  static final String ENCODER_MASK = "encoder_attention_mask";
  static final String USE_CACHE = "use_cache_branch";

  ModelParts {
    Stream.concat(Stream.of(decoder), firstDecoder.stream()).forEach(ModelParts::checkDecoder);
  }

  static Optional<TensorSpec> input(Model model, String name) {
    return model.inputs().stream().filter(input -> input.name().equals(name)).findFirst();
  }

  /** Returns the input for the tokens that a decoder continues. */
  static TensorSpec targetIds(Model decoder) {
    return input(decoder, DECODER_IDS)
        .or(() -> input(decoder, IDS))
        .orElse(decoder.inputs().get(0));
  }

  static TensorSpec logits(Model decoder) {
    return decoder.outputs().stream()
        .filter(output -> output.name().equals("logits"))
        .findFirst()
        .orElse(decoder.outputs().get(0));
  }

  /** Returns the number of logits, unless that is a symbol. */
  Optional<Long> vocabulary() {
    List<Axis> axes = logits(decoder).axes();
    return axes.get(axes.size() - 1) instanceof Axis.Fixed fixed
        ? Optional.of(fixed.size())
        : Optional.empty();
  }

  /** Tells whether the prompt's tokens are a source for an encoder, and not the decoder's start. */
  boolean encodesTokens() {
    return encoder.isPresent()
        ? input(encoder.get(), IDS).isPresent()
        : input(decoder, DECODER_IDS).isPresent() && input(decoder, IDS).isPresent();
  }

  boolean isEncoderDecoder() {
    return encoder.isPresent()
        || decoder.inputs().stream()
            .map(TensorSpec::name)
            .anyMatch(name -> name.equals(DECODER_IDS) || name.contains("encoder"));
  }

  Stream<Model> all() {
    return Stream.of(Optional.of(decoder), firstDecoder, encoder).flatMap(Optional::stream);
  }

  private static void checkDecoder(Model model) {
    if (model.inputs().isEmpty()
        || targetIds(model).axes().size() != 2
        || !targetIds(model).elementType().isInteger()
        || logits(model).axes().size() < 2
        || logits(model).elementType().isInteger()) {
      throw new IngotException(
          "expected a decoder from %s [batch, tokens] to logits [batch, tokens, vocabulary], but got %s to %s"
              .formatted(IDS, model.inputs(), model.outputs()));
    }
  }
}
