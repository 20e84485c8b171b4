package dev.ingot.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RaggedTensorTest {
  private final Tensor ids = Tensor.ragged(new long[] {17, -1, 5}, new int[] {0, 2, 2, 3});

  @Test
  void hasRowsOfVaryingLength() {
    assertThat(ids).hasToString("u64[3, *]");
    assertThat(ids.shape()).containsExactly(3, Tensor.RAGGED);
    assertThat(ids.toLongArray()).containsExactly(17, -1, 5);
    assertThat(IntStream.rangeClosed(0, 3).map(ids::rowStart)).containsExactly(0, 2, 2, 3);
    assertThat(Tensor.keys(new long[6], 2, 3).rowStart(1)).isEqualTo(3);
  }

  @Test
  void mayUseTheStartOfLongerArrays() {
    long[] keys = {17, -1, 5, 8};
    assertThat(Tensor.ragged(keys, new int[] {0, 2, 2, 3, 0}, 3)).isEqualTo(ids);
    assertThat(Tensor.ragged(keys, new int[] {0, 1, 2, 3}, 3)).isNotEqualTo(ids);
    assertThat(Tensor.ragged(keys, new int[] {0, 2, 2, 4})).isNotEqualTo(ids);
  }

  @Test
  void refusesOffsetsThatDoNotFit() {
    long[] keys = new long[3];
    assertThatThrownBy(() -> Tensor.ragged(keys, new int[0]))
        .hasMessage("0 rows need 1 offsets, but 0 were given");
    assertThatThrownBy(() -> Tensor.ragged(keys, new int[] {1, 3}))
        .hasMessage("the first offset must be 0, but is 1");
    assertThatThrownBy(() -> Tensor.ragged(keys, new int[] {0, 2, 1, 3}))
        .hasMessage("row 1 cannot go from offset 2 to 1, in 3 keys");
    assertThatThrownBy(() -> Tensor.ragged(keys, new int[] {0, 4}))
        .hasMessage("row 0 cannot go from offset 0 to 4, in 3 keys");
    assertThatThrownBy(() -> Tensor.ragged(keys, new int[] {0, 2}))
        .hasMessage("the offsets of u64[1, *] end at 2, but 3 keys were given");
  }

  @Test
  void isNoNpyFile(@TempDir Path folder) {
    assertThatThrownBy(() -> Npy.write(folder.resolve("ids.npy"), ids))
        .hasMessageEndingWith("ids.npy: cannot hold u64[3, *], whose rows vary in length");
  }

  @Test
  void isRandomByItsSeed() {
    Tensor random = new RandomTensors(1).next(ElementType.U64, 9, Tensor.RAGGED);
    assertThat(random).isEqualTo(new RandomTensors(1).next(ElementType.U64, 9, Tensor.RAGGED));
    assertThat(random.elementCount()).isBetween(10, 9 * 16);
  }
}
