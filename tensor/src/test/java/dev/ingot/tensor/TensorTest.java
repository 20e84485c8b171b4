package dev.ingot.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.junit.jupiter.api.Test;

class TensorTest {
  @Test
  void sharesTheArrayThatItWraps() {
    float[] values = {1, 2, 3, 4};
    Tensor tensor = Tensor.of(values, 2, 2).reshape(4);
    values[3] = 9;
    assertThat(tensor.toFloatArray()).containsExactly(1, 2, 3, 9);
  }

  @Test
  void readsBuffersInTheirOwnByteOrder() {
    for (ByteOrder order : new ByteOrder[] {ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN}) {
      ByteBuffer bytes = ByteBuffer.allocateDirect(8).order(order).putFloat(1.5f).putFloat(-2);
      assertThat(Tensor.wrap(ElementType.F32, bytes.flip(), 2))
          .isEqualTo(Tensor.of(new float[] {1.5f, -2}, 2));
    }
  }

  @Test
  void refusesShapesThatDoNotFit() {
    assertThatThrownBy(() -> Tensor.of(new float[5], 2, 3))
        .hasMessage("f32[2, 3] has 6 elements, but 5 were given");
    assertThatThrownBy(() -> Tensor.of(new float[5]))
        .hasMessageStartingWith("5 elements need a shape");
    assertThatThrownBy(() -> Tensor.of(new float[2], -1, -2)).hasMessageContaining("negative");
    assertThatThrownBy(() -> Tensor.zeros(ElementType.F32, 1L << 32, 1L << 32))
        .hasMessageContaining("more than");
  }

  @Test
  void comparesElementwiseWithNanEqualToNan() {
    Tensor expected = Tensor.of(new float[] {Float.NaN, 100, Float.POSITIVE_INFINITY, 0}, 2, 2);
    Tensor close =
        Tensor.of(new float[] {Float.NaN, 100.09f, Float.POSITIVE_INFINITY, 9e-5f}, 2, 2);
    Tensor far = Tensor.of(new float[] {Float.NaN, 100.2f, 1e38f, Float.NaN}, 2, 2);
    assertThat(Tolerance.standard().mismatch(expected, close)).isEmpty();
    assertThat(Tolerance.standard().mismatch(expected, far))
        .contains(
            "3 of 4 elements differ, first at [0, 1]: expected 100.0, but got 100.2;"
                + " the largest error is NaN, at [1, 1]; the cosine similarity is NaN");
    assertThat(Tolerance.standard().mismatch(expected, expected.reshape(4)))
        .contains("expected f32[2, 2], but got f32[4]");
  }

  @Test
  void measuresAMismatchWithoutTheInfinitiesThatAgree() {
    Tensor expected = Tensor.of(new float[] {Float.NEGATIVE_INFINITY, 3, 4, Float.NaN}, 4);
    Tensor actual = Tensor.of(new float[] {Float.NEGATIVE_INFINITY, 4, -3, Float.NaN}, 4);
    assertThat(Tolerance.standard().mismatch(expected, actual).orElseThrow())
        .endsWith("the largest error is 7.00, at [2]; the cosine similarity is 0.000000");
    assertThat(new Tolerance.Cosine(0.99).mismatch(expected, actual))
        .contains(
            "the cosine similarity is 0.000000, below 0.99; the largest error is 7.00, at [2]");
  }

  @Test
  void comparesIntegersExactly() {
    assertThat(
            Tolerance.standard()
                .mismatch(Tensor.of(new long[] {1_000_000}), Tensor.of(new long[] {1_000_001})))
        .isPresent();
  }

  @Test
  void comparesByCosineAlone() {
    Tolerance cosine = new Tolerance.Cosine(0.99);
    Tensor expected = Tensor.of(new float[] {1, 0}, 2);
    assertThat(cosine.mismatch(expected, Tensor.of(new float[] {5, 0.1f}, 2))).isEmpty();
    assertThat(cosine.mismatch(expected, Tensor.of(new float[] {1, 1}, 2))).isPresent();
    assertThat(cosine.mismatch(expected, Tensor.of(new float[] {0, 0}, 2))).isPresent();
    assertThat(cosine.mismatch(expected, Tensor.of(new float[] {1, Float.NaN}, 2))).isPresent();
  }
}
