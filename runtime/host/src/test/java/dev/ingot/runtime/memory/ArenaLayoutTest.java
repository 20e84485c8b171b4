package dev.ingot.runtime.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.memory.ArenaLayout.BufferUse;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArenaLayoutTest {
  private record Lifetime(int first, int last, long bytes, int name) {}

  @Test
  void takesTheSmallestGapThatFits() {
    ArenaLayout<String> layout =
        new ArenaLayout<>(
            List.of(
                new BufferUse<>(0, "large", 128),
                new BufferUse<>(0, "kept", 1),
                new BufferUse<>(0, "small", 64),
                new BufferUse<>(0, "last", 64),
                new BufferUse<>(1, "new", 60),
                new BufferUse<>(1, "kept", 1),
                new BufferUse<>(1, "last", 64)),
            64);
    assertThat(Stream.of("large", "kept", "small", "last", "new").map(layout::offset))
        .containsExactly(0L, 128L, 192L, 256L, 192L);
    assertThat(layout.bytes()).isEqualTo(320);
  }

  @Test
  void keepsApartBuffersThatLiveAtOnce() {
    Random random = new Random(0);
    List<Lifetime> buffers = new ArrayList<>();
    List<BufferUse<Lifetime>> uses = new ArrayList<>();
    for (int name = 0; name < 300; name++) {
      int first = random.nextInt(100);
      Lifetime buffer = new Lifetime(first, first + random.nextInt(9), random.nextInt(999), name);
      buffers.add(buffer);
      uses.add(new BufferUse<>(buffer.first(), buffer, buffer.bytes()));
      uses.add(new BufferUse<>(buffer.last(), buffer, buffer.bytes()));
    }
    uses.sort(Comparator.comparingInt(BufferUse::step));
    ArenaLayout<Lifetime> layout = new ArenaLayout<>(uses, 32);

    for (Lifetime a : buffers) {
      long start = layout.offset(a);
      assertThat(start % 32).isZero();
      assertThat(start + a.bytes()).isLessThanOrEqualTo(layout.bytes());
      assertThat(buffers)
          .filteredOn(b -> !b.equals(a) && b.first() <= a.last() && a.first() <= b.last())
          .allMatch(
              b -> layout.offset(b) >= start + a.bytes() || layout.offset(b) + b.bytes() <= start);
    }
  }
}
