package dev.ingot.executor.feed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.tensor.ElementType;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ShuffleWindowTest {
  private static final int ROWS = 1000;

  /**
   * Passes the numbers below {@link #ROWS} through a window, in two files, and returns the batches.
   */
  private static List<List<Long>> shuffle(ShuffleWindow.WindowLimit capacity, long seed) {
    List<List<Long>> batches = new ArrayList<>();
    ShuffleWindow window =
        new ShuffleWindow(
            capacity,
            7,
            new Random(seed),
            batch -> {
              List<Long> numbers =
                  Arrays.stream(batch.tensors().get("x").toLongArray()).boxed().toList();
              for (int i = 0; i < batch.size(); i++) {
                assertThat(batch.place(i))
                    .isEqualTo(2 * numbers.get(i) / ROWS + ":" + numbers.get(i));
              }
              batches.add(numbers);
            });
    List<Field> fields = List.of(new Field("x", ElementType.I64, List.of(), false));
    for (int first = 0; first < ROWS; first += 10) {
      Batch batch = new Batch(fields, Path.of(Integer.toString(2 * first / ROWS)));
      for (int number = first; number < first + 10; number++) {
        batch.column(0).addInteger(number);
        batch.accept(number, List.of());
      }
      window.accept(batch);
    }
    window.finish();
    return batches;
  }

  @ParameterizedTest
  @CsvSource({"64, 1000000, 64", "1000000, 200, 100", "1000000, 1000000, 1000"})
  void givesEachRowOnceWithinItsWindow(int rows, long values, int window) {
    List<List<Long>> batches = shuffle(new ShuffleWindow.WindowLimit(rows, values), 1);
    List<Long> all = batches.stream().flatMap(List::stream).toList();

    assertThat(batches.subList(0, batches.size() - 1)).allMatch(batch -> batch.size() == 7);
    assertThat(all).hasSize(ROWS).doesNotHaveDuplicates();
    assertThat(IntStream.range(0, ROWS)).allMatch(i -> all.get(i) / window == i / window);
    assertThat(IntStream.range(0, ROWS).filter(i -> all.get(i) == i).count()).isLessThan(ROWS / 20);
  }

  @Test
  void dependsOnTheSeedAlone() {
    var capacity = new ShuffleWindow.WindowLimit(64, Long.MAX_VALUE);

    assertThat(shuffle(capacity, 1))
        .isEqualTo(shuffle(capacity, 1))
        .isNotEqualTo(shuffle(capacity, 2));
  }
}
