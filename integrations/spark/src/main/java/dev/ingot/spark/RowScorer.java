package dev.ingot.spark;

import dev.ingot.executor.feed.Column;
import dev.ingot.executor.feed.Field;
import dev.ingot.executor.feed.Unbatched;
import dev.ingot.runtime.Model;
import dev.ingot.spark.shipping.ShippedModel;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.jspecify.annotations.Nullable;

/**
 * Scores the rows of a partition, a batch at a time.
 *
 * @param padded whether the model takes only full batches, so that a short one is filled up
 * @param batched whether the model has an axis for the rows
 */
record RowScorer(
    ShippedModel shipped,
    List<InputColumn> inputs,
    List<OutputColumn> outputs,
    int batchSize,
    boolean padded,
    boolean batched)
    implements MapPartitionsFunction<Row, Row> {
  @Override
  public Iterator<Row> call(Iterator<Row> rows) {
    return new ScoredRows(rows);
  }

  private List<Row> score(List<Example> batch) {
    int rows = padded ? batchSize : batch.size();
    Map<String, Tensor> tensors = new HashMap<>();
    for (int input = 0; input < inputs.size(); input++) {
      Column column = new Column(batch.get(0).fields().get(input));
      for (int i = 0; i < rows; i++) {
        Example example = batch.get(i % batch.size());
        inputs.get(input).add(example.row(), example.shapes().get(input), column);
        column.end(i);
      }
      tensors.put(inputs.get(input).field().name(), column.tensor(rows));
    }
    Model model = shipped.forTask();
    Map<String, Tensor> results = batched ? model.run(tensors) : Unbatched.run(model, tensors);
    List<Row> scored = new ArrayList<>();
    for (Example example : batch) {
      Row row = example.row();
      Object[] cells = new Object[row.size() + outputs.size()];
      Arrays.setAll(
          cells,
          i ->
              i < row.size()
                  ? row.get(i)
                  : outputs.get(i - row.size()).cell(results, scored.size(), rows));
      scored.add(RowFactory.create(cells));
    }
    return scored;
  }

  /** A row, with the shapes of its input columns and the inputs that those make. */
  private record Example(Row row, List<List<Long>> shapes, List<Field> fields) {}

  /** The scored rows. A batch ends early where a size that the model leaves open changes. */
  private final class ScoredRows implements Iterator<Row> {
    private final Iterator<Row> rows;
    private Iterator<Row> ready = Collections.emptyIterator();
    private @Nullable Example next;

    ScoredRows(Iterator<Row> rows) {
      this.rows = rows;
      advance();
    }

    @Override
    public boolean hasNext() {
      return ready.hasNext() || next != null;
    }

    @Override
    public Row next() {
      if (!ready.hasNext() && next != null) {
        List<Field> fields = next.fields();
        List<Example> batch = new ArrayList<>();
        while (next != null && batch.size() < batchSize && next.fields().equals(fields)) {
          batch.add(next);
          advance();
        }
        ready = score(batch).iterator();
      }
      return ready.next();
    }

    private void advance() {
      next = rows.hasNext() ? example(rows.next(), next) : null;
    }

    private Example example(Row row, @Nullable Example before) {
      List<List<Long>> shapes = new ArrayList<>(inputs.size());
      List<Field> fields = new ArrayList<>(inputs.size());
      for (int i = 0; i < inputs.size(); i++) {
        List<Long> shape = inputs.get(i).shape(row);
        boolean same = before != null && before.shapes().get(i).equals(shape);
        shapes.add(shape);
        fields.add(
            same ? Objects.requireNonNull(before).fields().get(i) : inputs.get(i).fit(shape));
      }
      return new Example(row, shapes, fields);
    }
  }
}
