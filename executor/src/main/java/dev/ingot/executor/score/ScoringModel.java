package dev.ingot.executor.score;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.compiler.offload.ResolvedOffload;
import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.ScoreSettings;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.feed.Feed;
import dev.ingot.executor.feed.Field;
import dev.ingot.executor.feed.LabelInput;
import dev.ingot.executor.work.BatchAxis;
import dev.ingot.executor.work.Fingerprint;
import dev.ingot.executor.work.JobContext;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Pruning;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.table.Selection;
import dev.ingot.tensor.ElementType;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A program, cut down to the values that a scoring job wants and compiled. */
final class ScoringModel {
  private final Optional<Path> givenJar;
  private final Optional<Compilation> compilation;
  private final FileScorer scorer;
  private final JobContext context;
  private final Optional<ResolvedOffload> offloadOfJar;

  ScoringModel(JobFile job, ScoreSettings settings, JobGraph program, JobContext context) {
    Graph graph = program.graph();
    List<Setting<String>> names =
        settings.outputs().isEmpty()
            ? graph.outputs().stream()
                .map(output -> new Setting<>(output.name(), settings.folder().place()))
                .toList()
            : settings.outputs();
    List<Node> values =
        Stream.concat(names.stream(), job.inspected().stream())
            .map(program::value)
            .distinct()
            .toList();
    List<Node> computed = values.stream().filter(value -> !graph.inputs().contains(value)).toList();
    if (computed.isEmpty()) {
      throw names.get(0).error("the outputs are all inputs, so there is nothing to score");
    }
    this.context = context;
    this.givenJar = program.jar();
    this.offloadOfJar = givenJar.flatMap(jar -> context.compile().resolveOffload(graph));
    offloadOfJar.ifPresent(offload -> offload.notices().forEach(context.reporter()::notice));
    List<Node> inputs = givenJar.isPresent() ? graph.inputs() : Pruning.inputs(graph, values);
    Optional<LabelInput> label =
        program.classes().map(classes -> LabelInput.of(classes.label(), classes.names()));
    boolean batched = settings.batched();
    List<Field> fields =
        inputs.stream().map(input -> batched ? Field.of(input) : Field.whole(input)).toList();
    Feed feed =
        Feed.of(job.feed(), fields, graph, label, settings.kept(), context.reporter()::notice);
    job.inspected().ifPresent(name -> checkIsNumeric(name, program.value(name)));
    Dim batch = batched ? BatchAxis.of(inputs) : Dim.ONE;
    if (batched) {
      names.forEach(name -> checkPerExample(name, program.value(name), batch));
    }
    if (batch.isConstant() && batch.value() > 1) {
      // The examples that fill up a last batch would count in a mean over all of it.
      job.inspected().ifPresent(name -> checkPerExample(name, program.value(name), batch));
    }
    this.compilation =
        givenJar.isPresent()
            ? Optional.empty()
            : Optional.of(context.compile(Pruning.to(graph, inputs, computed)));
    Recipe recipe =
        new Recipe(
            batched ? BatchAxis.size(job, batch, context.reporter()) : 1,
            batch.isConstant(),
            batched,
            job.onBadLine(),
            settings.format(),
            settings.kept().stream().map(Setting::value).toList(),
            names.stream().map(name -> Recipe.Written.of(program.value(name), batched)).toList(),
            job.inspected().map(Setting::value).orElse(null));
    this.scorer = new FileScorer(feed, recipe, fingerprint(program, feed + "\n" + recipe));
  }

  FileScorer scorer() {
    return scorer;
  }

  /** Returns how to load the model for so many callers. A memory budget has room for one stream. */
  LoadOptions loadOptions(int callers) {
    boolean shared = callers > 1 && context.compile().memoryBudget().isPresent();
    if (shared) {
      context
          .reporter()
          .notice(
              "under a memory budget, job threads take turns on one stream; --threads gives it more cores");
    }
    LoadOptions load = context.load().withStreams(shared ? 1 : callers);
    return offloadOfJar.map(offload -> load.withOffload(offload.settings())).orElse(load);
  }

  Model load(int callers) {
    LoadOptions load = loadOptions(callers);
    return compilation
        .map(compiled -> compiled.load(load))
        .orElseGet(() -> Ingot.load(givenJar.orElseThrow(), load));
  }

  /** Returns the model as a jar, which is written into {@code scratch} if the job names none. */
  Path jar(Path scratch) {
    Path jar = givenJar.orElse(scratch.resolve("model.jar"));
    compilation.ifPresent(compiled -> compiled.writeJar(jar));
    return jar;
  }

  private static void checkIsNumeric(Setting<String> name, Node value) {
    if (value.type().element() == ElementType.STRING) {
      throw name.error(name.value() + " is text, which has no mean");
    }
  }

  /** Refuses what is sure not to have a row for each example. The rest is checked as it comes. */
  private static void checkPerExample(Setting<String> name, Node value, Dim batch) {
    TensorType type = value.type();
    if (type.rank() == 0 || (type.size(0).isConstant() && !type.size(0).equals(batch))) {
      throw name.error(
          "%s is %s, but must have a row for each of the %s examples of a batch%s"
              .formatted(name.value(), type, batch, Recipe.WITHOUT_BATCHES));
    }
  }

  /** Hashes all that a result depends on but its data file. Where parameters lie does not count. */
  private String fingerprint(JobGraph program, String settings) {
    List<String> files =
        Stream.concat(givenJar.stream(), program.checkpoint().map(Checkpoint::file).stream())
            .map(Fingerprint::of)
            .toList();
    String rows =
        context
            .load()
            .tables()
            .or(context.compile()::tables)
            .filter(store -> program.checkpoint().isEmpty())
            .map(store -> Fingerprint.of(out -> store.write(out, Selection.all())))
            .orElse("");
    String text = String.join("\n", settings, files.toString(), rows);
    return compilation
        .map(
            compiled ->
                Fingerprint.of(
                    compiled.inspection().graph(Stage.FUSED), text + context.compile().target()))
        .orElseGet(() -> Fingerprint.of(text));
  }
}
