package dev.ingot.runtime.loops.image;

import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import java.util.Arrays;
import java.util.List;

/** Resamples floats along {@code axis}, with a list of taps for each position of the result. */
public record Interpolate(int axis, List<List<Tap>> taps) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements source = operands.get(0);
    Cursor cursor =
        Cursor.byRows(
            List.of(result.layout().sliced(axis, 0, 1, 1), source.layout().sliced(axis, 0, 1, 1)));
    Tap[][] table = taps.stream().map(list -> list.toArray(Tap[]::new)).toArray(Tap[][]::new);
    RowBuffer sum = new RowBuffer(result);
    RowBuffer term = new RowBuffer(result);
    return () -> {
      while (cursor.next()) {
        int count = cursor.length();
        for (int position = 0; position < table.length; position++) {
          Arrays.fill(sum.floats, 0, count, 0);
          for (Tap tap : table[position]) {
            source.read(
                cursor.index(1) + tap.index() * source.stride(axis), cursor.stride(1), term, count);
            addScaled(sum.floats, tap.weight(), term.floats, count);
          }
          result.write(
              cursor.index(0) + position * result.stride(axis), cursor.stride(0), sum, count);
        }
      }
    };
  }

  private static void addScaled(float[] sum, float weight, float[] term, int count) {
    for (int i = 0; i < count; i++) {
      sum[i] += weight * term[i];
    }
  }
}
