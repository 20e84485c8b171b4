package dev.ingot.runtime.disk;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class PrefetcherTest {
  private final BlockingQueue<Integer> filled = new LinkedBlockingQueue<>();

  @Test
  void fillsEachBufferAsSoonAsItIsFreeAndOnIntoTheNextCall() throws InterruptedException {
    Runnable[] fills = fills(5, filled::add);
    try (Prefetcher prefetcher = new Prefetcher(3)) {
      prefetcher.begin(fills);
      prefetcher.advanceTo(0);
      assertThat(next(3)).containsExactlyInAnyOrder(0, 1, 2);
      // Buffer 2 has only one fill, which it keeps.
      for (int[] step : new int[][] {{1, 3}, {2, 4}, {3}, {4, 0}}) {
        prefetcher.advanceTo(step[0]);
        assertThat(next(step.length - 1))
            .containsExactlyElementsOf(IntStream.of(step).skip(1).boxed().toList());
      }
      prefetcher.end();
      assertThat(next(1)).containsExactly(1);

      prefetcher.begin(fills);
      prefetcher.advanceTo(0);
    }
    assertThat(filled).isEmpty();
  }

  @Test
  void aBufferHoldsItsFillWhileItIsUsedWhateverCameBefore() {
    int count = 3;
    AtomicIntegerArray buffers = new AtomicIntegerArray(count);
    List<Runnable[]> plans = new ArrayList<>();
    for (int length : new int[] {1, 3, 7, 8}) {
      plans.add(fills(length, i -> buffers.set(i % count, 100 * length + i)));
    }
    Random random = new Random(1);
    try (Prefetcher prefetcher = new Prefetcher(count)) {
      for (int call = 0; call < 500; call++) {
        Runnable[] fills = plans.get(random.nextInt(plans.size()));
        int steps = call % 4 == 0 ? random.nextInt(fills.length) : fills.length;
        prefetcher.begin(fills);
        for (int i = 0; i < steps; i++) {
          prefetcher.advanceTo(i);
          assertThat(buffers.get(i % count)).isEqualTo(100 * fills.length + i);
        }
        if (steps == fills.length) {
          prefetcher.end();
        }
      }
    }
  }

  @Test
  void failsTheCallThatNeedsAFillAndTriesAgainInTheNext() {
    AtomicBoolean broken = new AtomicBoolean(true);
    Runnable[] fills =
        fills(
            2,
            i -> {
              if (i == 1 && broken.get()) {
                throw new IngotException("damaged");
              }
              filled.add(i);
            });
    try (Prefetcher prefetcher = new Prefetcher(2)) {
      prefetcher.begin(fills);
      prefetcher.advanceTo(0);
      assertThatThrownBy(() -> prefetcher.advanceTo(1)).hasMessage("damaged");

      broken.set(false);
      prefetcher.begin(fills);
      prefetcher.advanceTo(0);
      prefetcher.advanceTo(1);
      assertThat(filled).containsExactly(0, 1);
    }
  }

  private static Runnable[] fills(int count, IntConsumer fill) {
    return IntStream.range(0, count)
        .<Runnable>mapToObj(i -> () -> fill.accept(i))
        .toArray(Runnable[]::new);
  }

  private List<Integer> next(int count) throws InterruptedException {
    List<Integer> numbers = new ArrayList<>();
    while (numbers.size() < count) {
      numbers.add(filled.poll(30, SECONDS));
    }
    return numbers;
  }
}
