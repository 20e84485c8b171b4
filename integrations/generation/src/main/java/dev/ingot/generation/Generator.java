package dev.ingot.generation;

import dev.ingot.runtime.Model;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.IngotException;
import dev.ingot.tokenizer.Tokenizer;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Generates tokens and text with a compiled decoder, or an encoder and a decoder. It is immutable,
 * and any number of threads may use it. The models stay the caller's to close.
 *
 * <pre>{@code
 * try (Model model = Smol.load()) {
 *   Generator generator = Generator.of(model).withFolder(Path.of("smol"));
 *   GenerationOptions options = GenerationOptions.defaults().withMaxNewTokens(50);
 *   String story = generator.generate(Prompt.ofText("Once upon a time"), options).text();
 * }
 * }</pre>
 */
public final class Generator {
  private final ModelParts parts;
  private final GenerationConfig config;
  private final Optional<Tokenizer> tokenizer;

  private Generator(ModelParts parts, GenerationConfig config, Optional<Tokenizer> tokenizer) {
    this.parts = parts;
    this.config = config;
    this.tokenizer = tokenizer;
  }

  /**
   * Takes a model from {@code input_ids} to {@code logits}, whose other inputs have the names that
   * Hugging Face's exporters give. One without a KV cache reads all tokens again for each new one.
   *
   * @throws IngotException if it has another form
   */
  public static Generator of(Model decoder) {
    return new Generator(
        new ModelParts(decoder, Optional.empty(), Optional.empty()),
        GenerationConfig.NONE,
        Optional.empty());
  }

  /** Adds the encoder, whose first output the decoder takes as {@code encoder_hidden_states}. */
  public Generator withEncoder(Model encoder) {
    return new Generator(
        new ModelParts(parts.decoder(), parts.firstDecoder(), Optional.of(encoder)),
        config,
        tokenizer);
  }

  /**
   * Adds the decoder for the first step, which takes no past: Optimum's {@code decoder_model}
   * beside its {@code decoder_with_past_model}. A merged decoder needs none.
   */
  public Generator withFirstDecoder(Model first) {
    return new Generator(
        new ModelParts(parts.decoder(), Optional.of(first), parts.encoder()), config, tokenizer);
  }

  /** As {@link #withConfig}, and also reads the folder's {@code tokenizer.json} if it has one. */
  public Generator withFolder(Path folder) {
    Generator configured = withConfig(folder);
    return Files.exists(folder.resolve(Tokenizer.FILE_NAME))
        ? configured.withTokenizer(folder)
        : configured;
  }

  /**
   * Takes the context's length and the end, start, forced and suppressed tokens from a folder's
   * {@code generation_config.json} and {@code config.json}, in place of any set before.
   */
  public Generator withConfig(Path folder) {
    return new Generator(parts, GenerationConfig.read(folder), tokenizer);
  }

  /** Reads a {@code tokenizer.json}, or a folder that has one. */
  public Generator withTokenizer(Path path) {
    return new Generator(parts, config, Optional.of(Tokenizer.read(path)));
  }

  /** Reads a {@code tokenizer.json}, such as a resource, and leaves the stream open. */
  public Generator withTokenizer(InputStream in) {
    return new Generator(parts, config, Optional.of(Tokenizer.read(in)));
  }

  /** Sets the most positions that the decoder takes, prompt included. */
  public Generator withContextLength(int tokens) {
    if (tokens < 1) {
      throw new IngotException("a context must hold at least 1 token, but holds " + tokens);
    }
    return new Generator(parts, config.withContextLength(tokens), tokenizer);
  }

  /** Sets the token that an encoder-decoder's target starts with. */
  public Generator withStartToken(int token) {
    return new Generator(parts, config.withStartToken(token), tokenizer);
  }

  /** Returns how many tokens the decoder chooses from, unless its type leaves that open. */
  public Optional<Long> vocabularySize() {
    return parts.vocabulary();
  }

  /**
   * Generates until an end token, the most new tokens or the end of the context.
   *
   * @throws IngotException if the prompt is empty, is longer than the context or does not fit
   * @throws java.util.concurrent.CancellationException if the thread is interrupted
   */
  public Completion generate(Prompt prompt, GenerationOptions options) {
    try (TokenStream stream = stream(prompt, options)) {
      return stream.finish();
    }
  }

  /**
   * As {@link #generate}, but gives each token as it comes. Nothing runs until one is asked for.
   */
  public TokenStream stream(Prompt prompt, GenerationOptions options) {
    prompt.inputs().keySet().forEach(this::requireInput);
    boolean toEncoder = parts.encodesTokens();
    int[] given = prompt.tokens(this::requireTokenizer, toEncoder || !parts.isEncoderDecoder());
    int[] source = toEncoder ? given : new int[0];
    int[] target = started(toEncoder ? new int[0] : given);
    if (target.length == 0 || (toEncoder && source.length == 0)) {
      throw new IngotException("the prompt has no tokens");
    }
    if (target.length > config.contextLength()) {
      throw new IngotException(
          "the prompt has %d tokens, but the model's context holds %d"
              .formatted(target.length, config.contextLength()));
    }
    requireInVocabulary(source, Long.MAX_VALUE);
    requireInVocabulary(target, parts.vocabulary().orElse(Long.MAX_VALUE));
    // This may throw, so it comes before the sequence, which would have to be closed.
    Optional<Detokenizer> detokenizer = tokenizer.map(found -> new Detokenizer(found, target));
    Decoding decoding = new Decoding(parts, new Feeds(prompt.inputs(), source), config);
    return new TokenStream(decoding, target, given.length, config, options, detokenizer);
  }

  /** Puts an encoder-decoder's start token before a target that lacks it. */
  private int[] started(int[] target) {
    if (!parts.isEncoderDecoder()) {
      return target;
    }
    Optional<Integer> start = config.startToken();
    if (start.isEmpty() && target.length == 0) {
      throw new IngotException(
          "the decoder's start token is unknown: no config.json gives a decoder_start_token_id");
    }
    return start.isEmpty() || (target.length > 0 && target[0] == start.get())
        ? target
        : IntStream.concat(IntStream.of(start.get()), IntStream.of(target)).toArray();
  }

  private Tokenizer requireTokenizer() {
    return tokenizer.orElseThrow(
        () -> new IngotException("a prompt of text needs the model's " + Tokenizer.FILE_NAME));
  }

  private void requireInput(String name) {
    List<String> names =
        parts
            .all()
            .flatMap(model -> model.inputs().stream())
            .map(TensorSpec::name)
            .distinct()
            .toList();
    if (!names.contains(name)) {
      throw new IngotException("there is no input %s: the inputs are %s".formatted(name, names));
    }
    TensorSpec ofDecoder = ModelParts.input(parts.decoder(), name).orElse(null);
    if (ofDecoder != null && Feeds.varies(parts.decoder(), ofDecoder)) {
      throw new IngotException("input " + name + ": each step makes it, so a prompt cannot");
    }
  }

  private static void requireInVocabulary(int[] tokens, long size) {
    for (int i = 0; i < tokens.length; i++) {
      if (tokens[i] < 0 || tokens[i] >= size) {
        throw new IngotException(
            "token %d of the prompt is %d, but the model's ids go from 0%s"
                .formatted(i + 1, tokens[i], size == Long.MAX_VALUE ? " up" : " to " + (size - 1)));
      }
    }
  }
}
