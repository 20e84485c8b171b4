package dev.ingot.generation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.tokenizer.Tokenizer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DetokenizerTest {
  /** Decodes as Llama's does: bytes for rare characters, and no space at the start. */
  private static final Tokenizer TOKENIZER =
      Tokenizer.parse(
          """
          {"added_tokens": [{"id": 4, "content": "<s>", "special": true, "normalized": false,
                             "single_word": false, "lstrip": false, "rstrip": false}],
           "decoder": {"type": "Sequence", "decoders": [
             {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"},
             {"type": "Fuse"}, {"type": "Strip", "content": " ", "start": 1, "stop": 0}]},
           "model": {"type": "BPE", "merges": [],
                     "vocab": {"▁a": 0, "▁b": 1, "<0xC3>": 2, "<0xA9>": 3, "<s>": 4, "▁": 5,
                       "<0xE4>": 6, "<0xB8>": 7, "<0xAD>": 8}}}
          """,
          "tokenizer.json");

  @Test
  void keepsTheSpaceThatATokenAloneWouldLose() {
    Detokenizer text = new Detokenizer(TOKENIZER, new int[] {4, 0});
    assertThat(IntStream.of(1, 4, 0, 5, 5, 1).mapToObj(text::add))
        .containsExactly(" b", "", " a", " ", " ", " b");
  }

  @Test
  void waitsForTheRestOfACharacter() {
    Detokenizer text = new Detokenizer(TOKENIZER, new int[] {0});
    assertThat(IntStream.of(2, 3, 2, 3, 1, 2).mapToObj(text::add))
        .containsExactly("", "é", "", "é", " b", "");
    assertThat(text.flush()).isEqualTo("\uFFFD");
  }

  @Test
  void continuesAPromptThatEndsInALongRunOfBytes() {
    Detokenizer text = new Detokenizer(TOKENIZER, new int[] {0, 6, 7, 8, 6, 7, 8, 6, 7, 8});
    assertThat(IntStream.of(6, 7, 8, 1).mapToObj(text::add)).containsExactly("", "", "中", " b");
  }

  @Test
  void repeatsNothingAfterAStrayByte() {
    Detokenizer text = new Detokenizer(TOKENIZER, new int[] {0});
    assertThat(String.join("|", IntStream.of(2, 3, 3, 1).mapToObj(text::add).toList()))
        .matches("\\|é\\|\\|\uFFFD+ b");
  }
}
