package dev.ingot.tokenizer;

import com.google.gson.JsonParseException;
import com.google.gson.JsonPrimitive;
import dev.ingot.tensor.IngotException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/**
 * Refuses what makes the native library panic, at load or on some text. The library answers most
 * faults with an exception, but a panic ends the JVM. Each check throws a {@link
 * JsonParseException}.
 */
final class PanicChecks {
  /** Oniguruma gives up after backtracking ten million times, once for each character of a run. */
  private static final int MAX_RUN = 1_000_000;

  private static final Pattern RUN = Pattern.compile("(?U)\\s++|\\S++");
  private static final Pattern BLANK = Pattern.compile("(?U)\\s+");

  /** The parts of a regular expression that can hold at the start of a text and take none of it. */
  private static final Pattern LOOKAHEAD = Pattern.compile("\\(\\?[=!][^()]*\\)|\\\\[bB]");

  private static final Pattern PROPERTY = Pattern.compile("\\\\[pP]\\{[^}]*}");

  private PanicChecks() {}

  /** Runs the checks that need no native code. */
  static void checkFile(JsonPart root) {
    regexes(root).forEach(PanicChecks::checkRegex);
    checkNormalizers(root);
    for (JsonPart step : root.get("pre_tokenizer").steps("pretokenizers")) {
      refuseIf(
          step.hasType("FixedLength") && step.get("length").isZero(),
          "its FixedLength has the length 0");
    }
    checkMerges(root.get("model"));
    checkTemplates(root.get("post_processor"));
    checkDecoder(root.get("decoder"));
  }

  /** Returns the regular expressions that a file applies to a text. */
  static Stream<JsonPart> regexes(JsonPart root) {
    return Stream.concat(
        regexes(root.get("normalizer").steps("normalizers")),
        regexes(root.get("pre_tokenizer").steps("pretokenizers")));
  }

  private static Stream<JsonPart> regexes(List<JsonPart> steps) {
    return steps.stream().map(step -> step.get("pattern").get("Regex")).filter(JsonPart::isPresent);
  }

  private static void checkRegex(JsonPart regex) {
    refuseIf(
        Backtracking.mayExplode(regex.text()),
        "one of its regular expressions may backtrack without bound; make its repetitions"
            + " possessive, as in a++: "
            + regex.value());
  }

  /** Checks the added tokens as they are matched in a text, which may be after normalizing them. */
  static void checkAddedTokens(JsonPart root, UnaryOperator<String> normalizer) {
    List<JsonPart> tokens = root.get("added_tokens").list();
    boolean anyTakesSpaceAfter = tokens.stream().anyMatch(token -> token.get("rstrip").isTrue());
    for (JsonPart token : tokens) {
      String content = token.get("content").text();
      String matched = token.get("normalized").isTrue() ? normalizer.apply(content) : content;
      String subject = "its added token " + token.get("content").value();
      refuseIf(
          matched.isEmpty() && !content.isEmpty(),
          subject + " is empty once it is normalized; set its normalized to false");
      refuseIf(
          anyTakesSpaceAfter
              && token.get("lstrip").isTrue()
              && !token.get("rstrip").isTrue()
              && BLANK.matcher(matched).matches(),
          subject
              + " is white space that another token's rstrip may take; set its lstrip to false");
    }
  }

  /** Refuses a text on which a file's regular expression could backtrack too often. */
  static void checkRuns(String text) {
    if (text.length() > MAX_RUN
        && RUN.matcher(text).results().anyMatch(run -> run.end() - run.start() > MAX_RUN)) {
      throw new IngotException(
          "it has more than a million characters in one word, or in one run of white space");
    }
  }

  /**
   * The library loses track of text that is put before the first character, unless Prepend does it.
   */
  private static void checkNormalizers(JsonPart root) {
    boolean unaligned = false;
    for (JsonPart step : root.get("normalizer").steps("normalizers")) {
      boolean replaces = step.get("pattern").isPresent();
      refuseIf(
          (step.hasType("Precompiled") || step.get("precompiled_charsmap").isPresent())
              && !Charsmap.isSound(step.get("precompiled_charsmap").text()),
          "the precompiled_charsmap of its normalizer is missing or damaged");
      refuseIf(
          step.get("prepend").isPresent() && step.get("prepend").text().isEmpty(),
          "its Prepend normalizer has no text");
      refuseIf(
          unaligned && !replaces && !step.get("normalizers").isPresent(),
          insertion("another normalizer"));
      unaligned |=
          replaces
              && !step.get("content").text().isEmpty()
              && matchesEmptyStart(step.get("pattern"));
    }
    for (JsonPart step : root.get("pre_tokenizer").steps("pretokenizers")) {
      refuseIf(unaligned && step.hasType("ByteLevel"), insertion("ByteLevel"));
    }
  }

  private static String insertion(String follower) {
    return "its Replace normalizer can insert text at the start, which "
        + follower
        + " cannot follow; use Prepend";
  }

  /** Java's syntax is near enough to Oniguruma's, once the names of properties are gone. */
  private static boolean matchesEmptyStart(JsonPart pattern) {
    if (!pattern.get("Regex").isPresent()) {
      return pattern.get("String").text().isEmpty();
    }
    String consuming = LOOKAHEAD.matcher(pattern.get("Regex").text()).replaceAll("");
    try {
      return Pattern.matches(PROPERTY.matcher(consuming).replaceAll("x"), "");
    } catch (PatternSyntaxException onlyOnigurumas) {
      return false;
    }
  }

  /** BPE cuts the prefix off the second half of each merge without looking whether it is there. */
  private static void checkMerges(JsonPart model) {
    String prefix = model.get("continuing_subword_prefix").text();
    for (JsonPart merge : prefix.isEmpty() ? List.<JsonPart>of() : model.get("merges").list()) {
      List<JsonPart> pair = merge.list();
      String second =
          pair.size() == 2 ? pair.get(1).text() : merge.text().replaceFirst("^[^ ]* ", "");
      if (!second.startsWith(prefix)) {
        throw new JsonParseException("its merge " + merge.value() + " lacks the prefix " + prefix);
      }
    }
  }

  private static void checkTemplates(JsonPart postProcessor) {
    List<JsonPart> templates = templates(postProcessor);
    refuseIf(templates.size() > 1, "its post_processor has more than one template");
    for (JsonPart template : templates) {
      for (JsonPart piece : template.get("single").list()) {
        refuseIf(
            !isDefined(piece, template),
            "its post_processor does not define the token "
                + piece.get("SpecialToken").get("id").text());
        refuseIf(
            piece.get("Sequence").get("id").text().equals("B"),
            "its post_processor wants two texts in place of one");
      }
    }
  }

  /** Tells whether a post-processor can take two texts. */
  static boolean joinsPairs(JsonPart postProcessor) {
    return templates(postProcessor).stream()
        .allMatch(
            template -> {
              List<JsonPart> pieces = template.get("pair").list();
              return !pieces.isEmpty()
                  && pieces.stream().allMatch(piece -> isDefined(piece, template));
            });
  }

  /** The library knows a template by its members, whatever its type says. */
  private static List<JsonPart> templates(JsonPart postProcessor) {
    return postProcessor.steps("processors").stream()
        .filter(step -> step.get("single").isPresent())
        .toList();
  }

  private static boolean isDefined(JsonPart piece, JsonPart template) {
    JsonPart token = piece.get("SpecialToken");
    return !token.isPresent()
        || template.get("special_tokens").get(token.get("id").text()).isPresent();
  }

  /** In this part alone, JSON that the library cannot parse is a panic too. */
  private static void checkDecoder(JsonPart decoder) {
    regexes(decoder.steps("decoders")).forEach(PanicChecks::checkRegex);
    refuseIf(
        !decoder.primitives().allMatch(PanicChecks::isParsable),
        "its decoder has half a surrogate pair or a number out of range");
    for (JsonPart step : decoder.steps("decoders")) {
      refuseIf(
          step.get("stop").isPresent() && !step.get("stop").isZero(),
          "its Strip decoder strips the ends of tokens, which fails on an empty one; set its stop to 0");
    }
  }

  private static boolean isParsable(JsonPrimitive value) {
    return value.isNumber()
        ? Double.isFinite(value.getAsDouble())
        : StandardCharsets.UTF_8.newEncoder().canEncode(value.getAsString());
  }

  private static void refuseIf(boolean faulty, String cause) {
    if (faulty) {
      throw new JsonParseException(cause);
    }
  }
}
