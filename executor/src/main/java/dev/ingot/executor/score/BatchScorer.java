package dev.ingot.executor.score;

import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.executor.feed.BadLine;
import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.Unbatched;
import dev.ingot.executor.work.Tally;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;

/** Runs the batches of one file through a model, and writes a line for each of their lines. */
final class BatchScorer {
  private final Model model;
  private final Recipe recipe;
  private final Path file;
  private final ResultWriter writer;
  private long examples;
  private long setAside;
  private double sum;

  BatchScorer(Model model, Recipe recipe, Path file, ResultWriter writer) {
    this.model = model;
    this.recipe = recipe;
    this.file = file;
    this.writer = writer;
  }

  void score(Batch batch) throws IOException {
    if (batch.size() == 0) {
      write(new Tensor[0], batch);
      return;
    }
    Map<String, Tensor> values;
    try {
      values = run(batch);
    } catch (RefusedValueException refusal) {
      scoreWithoutRefused(batch, refusal);
      return;
    }
    write(values, batch);
  }

  Tally tally() {
    return new Tally(examples, setAside, sum);
  }

  /** Returns the model's outputs together with its inputs. */
  private Map<String, Tensor> run(Batch batch) {
    Map<String, Tensor> values =
        (recipe.padded() ? batch.filledTo(recipe.batchSize()) : batch).tensors();
    try {
      values.putAll(recipe.batched() ? model.run(values) : Unbatched.run(model, values));
    } catch (RefusedValueException refusal) {
      throw refusal;
    } catch (IngotException failure) {
      throw fatal(batch, failure);
    }
    return values;
  }

  /** Returns the error that ends the job, for a failure that no single line has caused. */
  private IngotException fatal(Batch batch, IngotException failure) {
    return new IngotException(batch.place(0) + ": " + failure.getMessage(), failure);
  }

  /** Finds the examples that the model refuses, as for an index that is out of range. */
  private void scoreWithoutRefused(Batch batch, IngotException refusal) throws IOException {
    Batch kept = batch.withoutRefused(this::run);
    if (kept.size() == batch.size()) {
      throw fatal(batch, refusal);
    }
    if (recipe.onBadLine() == OnBadLine.STOP) {
      throw kept.setAside().get(0).error();
    }
    score(kept);
  }

  private void write(Map<String, Tensor> values, Batch batch) throws IOException {
    int size = batch.size();
    long rows = recipe.padded() ? recipe.batchSize() : size;
    Tensor[] outputs = new Tensor[recipe.outputs().size()];
    for (int i = 0; i < outputs.length; i++) {
      String name = recipe.outputs().get(i).name();
      outputs[i] = Objects.requireNonNull(values.get(name));
      if (outputs[i].size(0) != rows) {
        throw new IngotException(
            "%s: the output %s must have a row for each example, but is %s for %d examples%s"
                .formatted(file, name, outputs[i], rows, Recipe.WITHOUT_BATCHES));
      }
    }
    if (recipe.inspected() != null) {
      Tensor inspected = Objects.requireNonNull(values.get(recipe.inspected()));
      sum += size * mean(inspected, (int) (inspected.elementCount() * (long) size / rows));
    }
    write(outputs, batch);
  }

  private void write(Tensor[] outputs, Batch batch) throws IOException {
    int example = 0;
    for (BadLine line : batch.setAside()) {
      for (; example < line.position(); example++) {
        writer.write(batch.kept(example), outputs, example);
      }
      writer.write(line);
    }
    for (; example < batch.size(); example++) {
      writer.write(batch.kept(example), outputs, example);
    }
    examples += batch.size();
    setAside += batch.setAside().size();
  }

  private static double mean(Tensor tensor, int elements) {
    double total = 0;
    for (int i = 0; i < elements; i++) {
      total += tensor.getDouble(i);
    }
    return total / elements;
  }
}
