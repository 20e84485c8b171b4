package dev.ingot.langchain4j;

import java.text.Normalizer;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Cleans a text and cuts it into words and marks, as BERT's tokenizer does before it looks them up.
 *
 * @param cleans whether control characters are dropped
 * @param splitsIdeographs whether each Chinese character is a word
 */
record Words(boolean cleans, boolean splitsIdeographs, boolean stripsAccents, boolean lowercases) {
  private static final Pattern CONTROL =
      Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Co}\\x{FFFD}&&[^\\t\\n\\r]]");
  private static final Pattern IDEOGRAPH =
      Pattern.compile(
          "[\\x{3400}-\\x{4DBF}\\x{4E00}-\\x{9FFF}\\x{F900}-\\x{FAFF}\\x{20000}-\\x{2A6DF}"
              + "\\x{2A700}-\\x{2B81F}\\x{2B920}-\\x{2CEAF}\\x{2F800}-\\x{2FA1F}]");
  private static final Pattern ACCENT = Pattern.compile("\\p{Mn}");
  private static final Pattern WORD =
      Pattern.compile("[\\p{P}\\p{Punct}]|[^\\p{P}\\p{Punct}\\p{IsWhite_Space}]+");

  Stream<String> of(String text) {
    String plain = cleans ? CONTROL.matcher(text).replaceAll("") : text;
    if (splitsIdeographs) {
      plain = IDEOGRAPH.matcher(plain).replaceAll(" $0 ");
    }
    if (stripsAccents) {
      plain = ACCENT.matcher(Normalizer.normalize(plain, Normalizer.Form.NFD)).replaceAll("");
    }
    if (lowercases) {
      // Each letter is lowered by itself, so a capital sigma never becomes the final one.
      plain = plain.replace('Σ', 'σ').toLowerCase(Locale.ROOT);
    }
    return WORD.matcher(plain).results().map(MatchResult::group);
  }
}
