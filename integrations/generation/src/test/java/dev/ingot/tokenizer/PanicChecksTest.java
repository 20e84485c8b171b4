package dev.ingot.tokenizer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.ingot.tensor.IngotException;
import java.io.ByteArrayInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Without the checks, the native library ends the JVM on each file and text that is refused here.
 */
class PanicChecksTest {
  private static final String MODEL =
      "'model': {'type': 'BPE', 'merges': ['a b'], 'vocab': {'a': 0, 'b': 1, 'ab': 2}}";
  private static final String BYTE_LEVEL =
      "'pre_tokenizer': {'type': 'ByteLevel', 'add_prefix_space': false, 'trim_offsets': true}";
  private static final String STRIP =
      "'normalizer': {'type': 'Strip', 'strip_left': true, 'strip_right': true}";
  private static final String TEXT_A = "{'Sequence': {'id': 'A', 'type_id': 0}}";

  static Stream<Arguments> panics() {
    String table = charsmap(0);
    return Stream.of(
        arguments(
            STRIP + ", 'added_tokens': [" + added("\\n", "normalized") + "]",
            "is empty once it is normalized"),
        arguments(
            "'added_tokens': [" + added("a", "rstrip") + ", " + added("\\n", "lstrip") + "]",
            "set its lstrip to false"),
        arguments(
            "'normalizer': " + replace("^(?=\\\\p{Latin})") + ", " + BYTE_LEVEL,
            "which ByteLevel cannot follow"),
        arguments(
            "'normalizer': {'type': 'Sequence', 'normalizers': ["
                + replace(" *")
                + ", {'type': 'NFC'}]}",
            "another normalizer cannot follow"),
        arguments("'normalizer': {'type': 'Prepend', 'prepend': ''}, " + BYTE_LEVEL, "has no text"),
        arguments(
            "'normalizer': {'type': 'Precompiled', 'precompiled_charsmap': null}",
            "missing or damaged"),
        arguments(precompiled(table.substring(0, 400)), "missing or damaged"),
        arguments(precompiled(table.replace("=", "")), "missing or damaged"),
        arguments(precompiled(charsmap(99)), "missing or damaged"),
        arguments("'normalizer': " + replace("(a|aa)+$"), "may backtrack without bound"),
        arguments("'decoder': " + replace("(a|aa)+$"), "may backtrack without bound"),
        arguments("'pre_tokenizer': {'type': 'FixedLength', 'length': 0}", "the length 0"),
        arguments(
            MODEL.replace("'merges'", "'continuing_subword_prefix': '##', 'merges'"),
            "lacks the prefix ##"),
        arguments(
            "'post_processor': " + template("{'SpecialToken': {'id': '<s>', 'type_id': 0}}"),
            "does not define the token <s>"),
        arguments("'post_processor': " + template(TEXT_A.replace("'A'", "'B'")), "wants two texts"),
        arguments(
            "'post_processor': {'type': 'Sequence', 'processors': ["
                + template("")
                + ", "
                + template(TEXT_A)
                + "]}",
            "more than one template"),
        arguments(
            "'decoder': {'type': 'Strip', 'content': 'a', 'start': 0, 'stop': 2}",
            "set its stop to 0"),
        arguments(
            "'decoder': {'type': 'BPEDecoder', 'suffix': '\\ud83d'}", "half a surrogate pair"),
        arguments("'decoder': {'type': 'Fuse' /* edited */}", "malformed JSON at line 1"),
        arguments("'decoder': " + "[".repeat(200) + "]".repeat(200), "Nesting limit"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("panics")
  void refusesAFileOnWhichTheLibraryWouldPanic(String members, String cause) {
    assertThatThrownBy(() -> read(members))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void takesTheSoundFilesThatAreNearestToThose() {
    assertThat(read(precompiled(charsmap(0))).encodeBare("aa")).containsExactly(1, 1);
    assertThat(read("'normalizer': " + replace("^")).encodeBare("b")).containsExactly(2);
    assertThat(read("'normalizer': " + replace("(?<=b)") + ", " + BYTE_LEVEL).encodeBare("b"))
        .containsExactly(1, 0);
    assertThat(read(STRIP + ", 'added_tokens': [" + added("\\n", "lstrip") + "]").encodeBare("a\n"))
        .containsExactly(0, 3);
  }

  @Test
  void refusesATextOnWhichARegularExpressionWouldBacktrackTooOften() {
    Tokenizer llama =
        read(
            "'pre_tokenizer': {'type': 'Split', 'pattern': {'Regex': '\\\\s*[\\\\r\\\\n]+|\\\\s+'}, 'behavior': 'Isolated', 'invert': false}");
    assertThatThrownBy(() -> llama.encodeBare(" ".repeat(10_000_001) + "a"))
        .hasMessageContaining("more than a million characters");
    assertThat(llama.encodeBare(" ".repeat(1_000_000) + "a")).containsExactly(0);
  }

  /** Returns a table that replaces "a" by the text at an offset, of which only 0 has one: "b". */
  private static String charsmap(int textOffset) {
    int units = 512;
    int leaf = 256;
    ByteBuffer table =
        ByteBuffer.allocate(Integer.BYTES * (1 + units) + 2).order(ByteOrder.LITTLE_ENDIAN);
    table
        .putInt(units * Integer.BYTES)
        .asIntBuffer()
        .put('a', ('a' ^ leaf) << 10 | 1 << 8 | 'a')
        .put(leaf, 1 << 31 | textOffset);
    return Base64.getEncoder().encodeToString(table.put(table.capacity() - 2, (byte) 'b').array());
  }

  private static String precompiled(String charsmap) {
    return "'normalizer': {'type': 'Precompiled', 'precompiled_charsmap': '" + charsmap + "'}";
  }

  private static String replace(String regex) {
    return "{'type': 'Replace', 'pattern': {'Regex': '" + regex + "'}, 'content': 'a'}";
  }

  private static String template(String single) {
    return "{'type': 'TemplateProcessing', 'single': ["
        + single
        + "], 'pair': [], 'special_tokens': {}}";
  }

  private static String added(String content, String flag) {
    return Stream.of("special", "normalized", "single_word", "lstrip", "rstrip")
        .map(name -> "'" + name + "': " + name.equals(flag))
        .collect(Collectors.joining(", ", "{'id': 3, 'content': '" + content + "', ", "}"));
  }

  private static Tokenizer read(String members) {
    String json = "{" + members + (members.startsWith("'model'") ? "" : ", " + MODEL) + "}";
    return Tokenizer.read(
        new ByteArrayInputStream(json.replace('\'', '"').getBytes(StandardCharsets.UTF_8)));
  }
}
