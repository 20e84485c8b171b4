package dev.ingot.executor.feed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NumberScannerTest {
  private static final int CASES = 30_000 * Integer.getInteger("ingot.fuzz", 1);

  private final SplittableRandom random = new SplittableRandom(1);

  @Test
  void readsTheFloatThatTheJdkReads() throws BadValueException {
    for (int i = 0; i < CASES; i++) {
      float value = (float) ((random.nextDouble() - 0.5) * Math.pow(10, random.nextInt(-12, 12)));
      // Halfway between two floats is where rounding twice goes wrong.
      BigDecimal tie = new BigDecimal(((double) value + Math.nextUp(value)) / 2);
      BigDecimal near = tie.round(new MathContext(random.nextInt(1, 22)));
      for (String word : List.of(Float.toString(value), near.toString(), near.toPlainString())) {
        assertThat(Float.floatToIntBits(at(word).decimal()))
            .withFailMessage(word)
            .isEqualTo(Float.floatToIntBits(Float.parseFloat(word)));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-0",
        "+1",
        ".5",
        "5.",
        "1e5",
        "1.5e-05",
        "2E+10",
        "1e-100",
        "1e-45",
        "3.4028235e38",
        "0.000000000000000000001",
        "00000000000000000000001"
      })
  void readsEverySpellingOfAFloat(String word) throws BadValueException {
    assertThat(Float.floatToIntBits(at(word).decimal()))
        .isEqualTo(Float.floatToIntBits(Float.parseFloat(word)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-",
        ".",
        "1f",
        "0x1p3",
        "NaN",
        "inf",
        "1,5",
        "1.2.3",
        "1e",
        "1e+",
        "e+10",
        "1e39",
        "999999999999999999e+22"
      })
  void refusesWhatIsNoFloat(String word) {
    assertThatThrownBy(() -> at(word).decimal()).hasMessageContaining('"' + word + '"');
  }

  @Test
  void readsKeysOfEveryLength() throws BadValueException {
    for (int i = 0; i < CASES; i++) {
      long key = random.nextLong() >>> random.nextInt(Long.SIZE);
      assertThat(at(Long.toUnsignedString(key)).unsigned()).isEqualTo(key);
    }
    assertThat(at("18446744073709551615").unsigned()).isEqualTo(-1);
    assertThat(at("0000018446744073709551615").unsigned()).isEqualTo(-1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "18446744073709551616",
        "27670116110564327423",
        "184467440737095516150",
        "-1",
        "1.0",
        "1234567:",
        "1234567/",
        "123456é8"
      })
  void refusesWhatIsNoKey(String word) {
    assertThatThrownBy(() -> at(word).unsigned()).hasMessageContaining('"' + word + '"');
  }

  private static NumberScanner at(String word) {
    NumberScanner scanner = new NumberScanner();
    scanner.moveTo((word + "\n1234567812345678").getBytes(StandardCharsets.UTF_8), 0);
    return scanner;
  }
}
