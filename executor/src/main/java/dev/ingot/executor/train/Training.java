package dev.ingot.executor.train;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.conf.TableBlock;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.feed.Feed;
import dev.ingot.executor.work.BatchAxis;
import dev.ingot.executor.work.Fingerprint;
import dev.ingot.executor.work.JobContext;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.executor.work.PassResult;
import dev.ingot.executor.work.Reporter;
import dev.ingot.executor.work.Tally;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.Dim;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.dnnl.OneDnn;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.OptimizerOffload;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * A training job: it compiles the step, restores what there is, and runs the epochs that are left.
 */
public final class Training {
  private final JobFile job;
  private final TrainSettings settings;
  private final JobGraph program;
  private final JobContext context;
  private final int worker;
  private final Reporter reporter;
  private final StepGraph step;
  private final Feed feed;
  private final Dim batch;
  private final int batchSize;

  private Training(
      JobFile job, TrainSettings settings, JobGraph program, JobContext context, int worker) {
    this.worker = worker;
    this.job = job;
    this.settings = settings;
    this.program = program;
    this.context = context;
    this.reporter = context.reporter();
    this.step = new StepGraph(job, settings, program, reporter::notice);
    this.feed = Feed.of(job.feed(), step.fed(), program.graph(), reporter::notice);
    this.batch = BatchAxis.of(step.fed());
    this.batchSize = BatchAxis.size(job, batch, reporter);
  }

  /** Runs the epochs that are left, as the process of the number {@code worker}. */
  public static void run(
      JobFile job,
      TrainSettings settings,
      JobGraph program,
      JobContext context,
      OptionalInt worker) {
    Setting<Integer> workers = settings.workers();

    if (workers.value() > 1 && (job.servers().isEmpty() || worker.isEmpty())) {
      throw workers.error("several workers need a servers block, and each its number as --worker");
    }
    if (worker.orElse(0) >= workers.value()) {
      throw workers.error(
          "--worker must be below the number of workers, which is " + workers.value());
    }
    OneDnn.loadAhead();
    new Training(job, settings, program, context, worker.orElse(0)).run();
  }

  private void run() {
    Compilation compiled = context.compile(step.graph());
    createFolder();
    try (TableStore store = job.servers().map(TableStore::connect).orElseGet(TableStore::embedded);
        Learner learner =
            learner(
                store,
                context.load().offload().or(compiled::offload).orElse(Offload.NONE).optimizer())) {
      defineTables(store);
      Crew crew = new Crew(store, settings, worker);
      crew.assemble();
      LoadOptions load =
          context
              .load()
              .withStreams(
                  Math.max(1, Math.min(job.threads(), crew.share(job.dataFiles()).size())));
      try (Model model =
          compiled.load(step.graph().tables().isEmpty() ? load : load.withTables(store))) {
        OptionalInt fixed = batch.isConstant() ? OptionalInt.of(batchSize) : OptionalInt.empty();
        train(
            store,
            learner,
            crew,
            Stream.generate(() -> new Stepper(step, model, learner, fixed))
                .limit(load.streams())
                .toList());
      } catch (RuntimeException failure) {
        crew.abandon(failure);
        throw failure;
      }
    }
  }

  private void train(TableStore store, Learner learner, Crew crew, List<Stepper> steppers) {
    List<Path> data =
        crew.leads()
            ? job.dataFiles().stream().flatMap(file -> feed.files(file).stream()).toList()
            : List.of();
    History history =
        new History(settings, program, step.layout(), recipe(), data, reporter::notice);
    int first =
        Integer.parseInt(crew.agree(() -> Integer.toString(restore(history, store, learner))));
    Path setAside = history.file("_set_aside" + (crew.leads() ? "" : worker) + ".txt");
    Epochs epochs =
        new Epochs(job, feed, crew.share(job.dataFiles()), batchSize, steppers, setAside, reporter);

    for (int next = first; next < settings.epochs(); next++) {
      int epoch = next;
      Epochs.Pass pass = epochs.run("epoch " + epoch);
      Tally total =
          crew.meet(
              pass.tally(),
              all -> {
                if (all.examples() == 0) {
                  throw settings.loss().error("the data has no example to train on");
                }
                history.write(epoch, learner.snapshot(), store);
              });
      if (epoch == first && pass.tally().setAside() > 0) {
        reporter.notice("the lines that were set aside are in " + setAside);
      }
      Optional<String> inspected = Optional.of(job.inspected().orElse(settings.loss()).value());
      reporter.finished(
          new PassResult("epoch " + epoch, total, job.data().size(), 0, inspected, pass.elapsed()));
    }
  }

  /** Returns the first epoch to run. */
  private int restore(History history, TableStore store, Learner learner) {
    History.Start start = history.start();
    if (start.checkpoint().isPresent()) {
      Checkpoint checkpoint = start.checkpoint().get();
      Graph values =
          start.checkpoint().equals(program.checkpoint()) ? program.graph() : checkpoint.graph();
      learner.restore(step.layout().valuesIn(values), start.checkpoint().filter(history::suits));
      checkpoint.loadTables(store, program.graph());
    } else if (job.servers().isPresent() && learner.snapshot().steps() > 0) {
      reporter.notice("training goes on from what the servers hold of an earlier job");
    }
    return start.epoch();
  }

  private Learner learner(TableStore store, OptimizerOffload offload) {
    Optimizer optimizer = settings.optimizer();
    float[] values = step.layout().valuesIn(program.graph());

    boolean served = job.servers().isPresent() && values.length > 0;
    if (offload.device() != OffloadDevice.NONE) {
      if (!served && optimizer.stateArrays() > 0 && values.length > 0) {
        return new Learner.Local(
            values,
            new OffloadedState(
                optimizer, values.length, OffloadedState.CHUNK, offload, reporter::notice));
      }
      reporter.notice(
          "offload_optimizer has no effect, as "
              + (served ? "the servers hold the optimiser's state" : "the optimiser has no state"));
    }
    if (served) {
      List<TableSpec.Part> parts =
          step.layout().parameters().stream()
              .map(node -> new TableSpec.Part(node.name(), FlatParameters.count(node)))
              .toList();
      return new Learner.Served(
          store.dense(
              new TableSpec.Dense(
                  settings.modelPrefix().value() + ".dense",
                  parts,
                  optimizer,
                  TableSettings.defaults()),
              values));
    }
    return new Learner.Local(
        values,
        new OptimizerState.OnHeap(optimizer, new float[optimizer.stateArrays()][values.length]));
  }

  private void defineTables(TableStore store) {
    for (Node table : program.graph().tables()) {
      store.sparse(table.name(), (int) table.type().size(1).value(), settingsOf(table.name()));
    }
  }

  private TableSettings settingsOf(String table) {
    Optional<TableBlock> block =
        job.tables().stream().filter(each -> each.name().value().equals(table)).findFirst();
    TableSettings own = block.map(TableBlock::settings).orElse(TableSettings.defaults());
    return block.filter(TableBlock::hasSeed).isPresent()
        ? own
        : own.with(TableSetting.SEED, settings.seed());
  }

  /**
   * Words the settings that decide the result. The step's graph has the loss, the clicks and what
   * is trained.
   */
  private String recipe() {
    List<TableSettings> tables =
        program.graph().tables().stream().map(table -> settingsOf(table.name())).toList();
    return Fingerprint.of(
        step.graph(),
        List.of(settings.optimizer(), batchSize, feed, job.onBadLine(), tables).toString());
  }

  private void createFolder() {
    Path folder = settings.modelPath().value();
    try {
      if (!Files.isDirectory(folder)) {
        Files.createDirectories(folder);
      }
    } catch (IOException e) {
      throw IngotException.writing(folder, e);
    }
  }
}
