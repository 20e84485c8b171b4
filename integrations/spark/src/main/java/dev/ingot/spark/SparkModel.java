package dev.ingot.spark;

import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.feed.Field;
import dev.ingot.runtime.Axis;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.spark.shipping.ModelSource;
import dev.ingot.spark.shipping.ShippedModel;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Function;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * Applies a compiled model to the rows of a Dataset, in batches. Each executor loads the model
 * once, and a task computes on no more threads than {@code spark.task.cpus}. An instance is
 * immutable.
 *
 * <pre>{@code
 * Dataset<Row> scored =
 *     SparkModel.of(Path.of("net.jar")).withInput("x", "features").withOutput("p", "score").apply(rows);
 * }</pre>
 */
public final class SparkModel {
  private static final int DEFAULT_BATCH_SIZE = 128;

  /** The size of a batch for a model that has none. */
  private static final int NO_BATCHES = 0;

  private final CompiledModel compiled;
  private final Map<String, String> inputColumns;
  private final Map<String, String> outputColumns;
  private final int batchSize;
  private final LoadOptions options;
  private final boolean nullAsMissing;

  private record CompiledModel(
      Function<Dataset<?>, ModelSource> sender,
      List<TensorSpec> inputs,
      List<TensorSpec> outputs) {}

  private SparkModel(
      CompiledModel compiled,
      Map<String, String> inputColumns,
      Map<String, String> outputColumns,
      int batchSize,
      LoadOptions options,
      boolean nullAsMissing) {
    this.nullAsMissing = nullAsMissing;
    this.compiled = compiled;
    this.inputColumns = inputColumns;
    this.outputColumns = outputColumns;
    this.batchSize = batchSize;
    this.options = options;
  }

  /** Takes a jar of {@code ingot compile} on the driver, and sends it to the executors. */
  public static SparkModel of(Path jar) {
    return of(ModelJar.open(jar)::load, rows -> ModelSource.Jar.send(rows, jar));
  }

  /** Takes a generated class that is among the application's jars. */
  public static SparkModel of(Class<? extends Model> type) {
    ModelSource source = new ModelSource.OnClassPath(type);
    return of(source::load, rows -> source);
  }

  /** The driver loads the model to learn its types. It makes no plan, and needs no GPU. */
  private static SparkModel of(
      Function<LoadOptions, Model> loader, Function<Dataset<?>, ModelSource> sender) {
    try (Model model =
        loader.apply(
            LoadOptions.defaults()
                .withThreads(1)
                .withCpuFallback(true)
                .withOffload(Offload.NONE))) {
      CompiledModel compiled = new CompiledModel(sender, model.inputs(), model.outputs());
      return new SparkModel(
          compiled,
          Map.of(),
          Map.of(),
          DEFAULT_BATCH_SIZE,
          LoadOptions.defaults(),
          /* nullAsMissing= */ false);
    }
  }

  /** Feeds an input from a column. By default it is that of the input's name. */
  public SparkModel withInput(String input, String column) {
    Map<String, String> columns = with(inputColumns, compiled.inputs(), "input", input, column);
    return new SparkModel(compiled, columns, outputColumns, batchSize, options, nullAsMissing);
  }

  /** Adds an output as a column. Unless this is called, all are added under their own names. */
  public SparkModel withOutput(String output, String column) {
    Map<String, String> columns = with(outputColumns, compiled.outputs(), "output", output, column);
    return new SparkModel(compiled, inputColumns, columns, batchSize, options, nullAsMissing);
  }

  /** Sets the most rows in one call, by default 128. A model with a fixed batch keeps its own. */
  public SparkModel withBatchSize(int rows) {
    if (rows < 1) {
      throw new IngotException("a batch has at least 1 row, but not " + rows);
    }
    return new SparkModel(compiled, inputColumns, outputColumns, rows, options, nullAsMissing);
  }

  /**
   * Makes a call for each row, whose cells are then whole inputs and outputs. This is for a model
   * that has no axis for the rows, such as a detector.
   */
  public SparkModel withoutBatches() {
    return new SparkModel(
        compiled, inputColumns, outputColumns, NO_BATCHES, options, nullAsMissing);
  }

  /**
   * Reads a null as NaN, or for an input of strings as the empty one, which boosted trees and
   * imputers expect. By default a null fails the task.
   */
  public SparkModel withNullAsMissing(boolean allowed) {
    return new SparkModel(compiled, inputColumns, outputColumns, batchSize, options, allowed);
  }

  /** Has executors keep the parameters on their disks, or those of a GPU model on the host. */
  public SparkModel withOffload(Offload settings) {
    return new SparkModel(
        compiled,
        inputColumns,
        outputColumns,
        batchSize,
        options.withOffload(settings),
        nullAsMissing);
  }

  /** Lets a GPU model run on the CPU of an executor that cannot load it onto a GPU. */
  public SparkModel withCpuFallback(boolean allowed) {
    return new SparkModel(
        compiled,
        inputColumns,
        outputColumns,
        batchSize,
        options.withCpuFallback(allowed),
        nullAsMissing);
  }

  /**
   * Returns the rows, in their order, with a column for each output.
   *
   * @throws IngotException if a column is missing, has another type, or is in the way
   */
  public Dataset<Row> apply(Dataset<?> dataset) {
    Dataset<Row> rows = dataset.toDF();
    StructType given = rows.schema();
    boolean batched = batchSize != NO_BATCHES;
    List<InputColumn> inputs =
        compiled.inputs().stream()
            .map(
                spec ->
                    InputColumn.of(
                        spec,
                        batched ? Field.of(spec) : Field.whole(spec),
                        inputColumns.getOrDefault(spec.name(), spec.name()),
                        given,
                        nullAsMissing))
            .toList();
    List<OutputColumn> outputs = new ArrayList<>();
    StructType schema = given;
    for (TensorSpec spec : compiled.outputs()) {
      if (outputColumns.isEmpty() || outputColumns.containsKey(spec.name())) {
        OutputColumn output = OutputColumn.of(spec, batched);
        schema = output.addTo(schema, outputColumns.getOrDefault(spec.name(), spec.name()));
        outputs.add(output);
      }
    }
    if (inputs.isEmpty()) {
      throw new IngotException("the model has no input, so it cannot be applied to rows");
    }
    OptionalInt fixed = batched ? fixedBatch() : OptionalInt.of(1);
    ShippedModel model =
        ShippedModel.of(compiled.sender().apply(rows), options, JobFile.MAX_THREADS);
    MapPartitionsFunction<Row, Row> scorer =
        new RowScorer(model, inputs, outputs, fixed.orElse(batchSize), fixed.isPresent(), batched);
    return rows.mapPartitions(scorer, Encoders.row(schema));
  }

  private OptionalInt fixedBatch() {
    return compiled.inputs().stream()
        .map(spec -> spec.axes().get(0))
        .filter(Axis.Fixed.class::isInstance)
        .mapToInt(axis -> Math.toIntExact(((Axis.Fixed) axis).size()))
        .findFirst();
  }

  private static Map<String, String> with(
      Map<String, String> columns,
      List<TensorSpec> specs,
      String role,
      String name,
      String column) {
    if (specs.stream().noneMatch(spec -> spec.name().equals(name))) {
      throw new IngotException(
          "there is no %s %s: the %ss are %s".formatted(role, name, role, specs));
    }
    Map<String, String> more = new HashMap<>(columns);
    more.put(name, column);
    return Map.copyOf(more);
  }
}
