package dev.ingot.runtime.tuning;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.lowering.choice.Chooser.Question;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChoicesTest {
  private static final Map<String, Method> METHODS =
      Map.of("linear [1, 2]", Method.ONEDNN, "conv [3]", Method.WINOGRAD2);

  private static final String TEXT =
      """
      ingot-tuning 1
      processor Some CPU (family 6, model 1)
      instructions avx2
      threads 4
      winograd2 conv [3]
      onednn linear [1, 2]
      """;

  @Test
  void printsInOrderAndParsesBack() {
    Choices choices =
        new Choices(new TunedMachine("Some CPU (family 6, model 1)", "avx2", 4), METHODS);
    assertThat(choices.text()).isEqualTo(TEXT);
    assertThat(Choices.parse(TEXT)).isEqualTo(choices);
  }

  @Test
  void readsTheFirstReleasesWordForDepthFirstTiling() {
    assertThat(Choices.parse(TEXT + "bands plan 7").methods())
        .containsEntry("plan 7", Method.DEPTH_FIRST);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ingot-tuning 1 | ingot-tuning 2      | a newer Ingot tuned it: its format is 2
          ingot-tuning 1 | ingot-tuning 0      | line 1: expected a format from 1 on
          (?s).*         | ''                  | line 1: expected ingot-tuning
          (?s)instr.*    | ''                  | line 3: expected instructions
          threads 4      | threads 99999999999 | line 4: expected a number after threads
          onednn         | magic               | line 6: expected one of [onednn
          """)
  void namesWhatIsDamaged(String pattern, String replacement, String message) {
    assertThatThrownBy(() -> Choices.parse(TEXT.replaceFirst(pattern, replacement)))
        .isInstanceOf(IngotException.class)
        .hasMessageStartingWith(message);
  }

  @Test
  void warnsOfADamagedResourceOnTheModelsLogger() {
    List<String> warnings = new ArrayList<>();
    Logger logger = Logger.getLogger("dev.ingot.runtime.Model");
    logger.setFilter(record -> !warnings.add(record.getMessage()));
    try {
      assertThat(Choices.of(ChoicesTest.class)).isEmpty();
    } finally {
      logger.setFilter(null);
    }
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("runs untuned: ChoicesTest.tuning: line 1");
  }

  @Test
  void holdsOnlyOnItsMachine() {
    TunedMachine here = TunedMachine.current();
    assertThat(answer(here, "linear [1, 2]")).isEqualTo(Method.ONEDNN);
    assertThat(
            List.of(
                new TunedMachine("another", here.instructions(), here.threads()),
                new TunedMachine(here.processor(), "other", here.threads()),
                new TunedMachine(here.processor(), here.instructions(), here.threads() + 1)))
        .allMatch(other -> answer(other, "linear [1, 2]") == Method.GENERATED);
  }

  @Test
  void estimatesWhatWasNotTunedOrIsNotOnOffer() {
    assertThat(answer(TunedMachine.current(), "linear [2, 2]")).isEqualTo(Method.GENERATED);
    assertThat(answer(TunedMachine.current(), "conv [3]")).isEqualTo(Method.GENERATED);
  }

  private static Method answer(TunedMachine tunedOn, String signature) {
    return new Choices(tunedOn, METHODS)
        .chooser()
        .choose(new Question("y", signature, List.of(Method.GENERATED, Method.ONEDNN)));
  }
}
