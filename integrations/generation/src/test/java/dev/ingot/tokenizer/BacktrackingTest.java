package dev.ingot.tokenizer;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BacktrackingTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "(a+)+$",
        "(a|aa)+$",
        "(a|a)*b",
        "(\\w+\\s?)*$",
        "(?:\\p{L}|\\w)+!",
        "x|(a*)*b",
        "a*a*a*b",
        "\\s*\\s*$",
        ".*a.*b",
        "(.*,){20}x",
        "(a{1,3})+b",
        "a{1,3}+b",
        "(?=(a+)+b)",
        "(?>(a+)+b)",
        "a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?a?aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
        "(?i)(a|A)+b",
        "(a?a?)*b",
        "(a|b|ab)*c",
        "(a{0,5})*b",
        "(\\w|\\d\\d)+$",
        "((a|a)c?)+b"
      })
  void findsExponentialAndPolynomialBacktracking(String regex) {
    assertThat(Backtracking.mayExplode(regex)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+",
        "(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\\r\\n\\p{L}\\p{N}]?\\p{L}+|\\p{N}{1,3}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+",
        "'(?i:[sdmt]|ll|ve|re)|[^\\r\\n\\p{L}\\p{N}]?+\\p{L}++|\\p{N}{1,3}+| ?[^\\s\\p{L}\\p{N}]++[\\r\\n]*+|\\s++$|\\s*[\\r\\n]|\\s+(?!\\S)|\\s",
        "[^\\r\\n\\p{L}\\p{N}]?[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]*[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]+(?i:'s|'t)?|[^\\r\\n\\p{L}\\p{N}]?[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]+[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]*(?i:'s|'t)?|\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+",
        "[\\p{Han}]+|[^\\r\\n\\p{L}\\p{N}]?[\\p{Lu}\\p{Lo}&&[^\\p{Han}]]*[\\p{Ll}\\p{Lo}&&[^\\p{Han}]]+",
        " ?[^(\\s|[.,!?])]+",
        "\\d{1,3}(?=(?:\\d{3})*\\b)",
        "(?=(\\d{3})+(?!\\d))",
        " {2,}",
        "\\s+$",
        "(\\[[^\\]]+]|Br?|Cl?|\\(|\\)|%[0-9]{2}|[0-9])",
        "(a+)+",
        "(a++)+b",
        "(\\w+\\s)+x",
        "(a|b)*c",
        "\\d+\\.\\d+%",
        "\\d+(?:,\\d+)*\\b",
        "\\s*\\n\\s*",
        "(?:\\r\\n|\\n)+x",
        "((?<!\\S)[a-z]+)"
      })
  void acceptsWhatTokenizersUseAndWhatIsUnambiguous(String regex) {
    assertThat(Backtracking.mayExplode(regex)).isFalse();
  }
}
