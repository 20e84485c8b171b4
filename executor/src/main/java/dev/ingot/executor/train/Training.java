package dev.ingot.executor.train;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.conf.TableBlock;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.feed.Feed;
import dev.ingot.executor.work.BatchAxis;
import dev.ingot.executor.work.Fingerprint;
import dev.ingot.executor.work.JobListener;
import dev.ingot.executor.work.JobOptions;
import dev.ingot.executor.work.Program;
import dev.ingot.executor.work.Summary;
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
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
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
  private final Program program;
  private final JobOptions options;
  private final JobListener listener;
  private final StepGraph step;
  private final Feed feed;
  private final Dim batch;
  private final int batchSize;

  private Training(JobFile job, TrainSettings settings, Program program, JobOptions options) {
    this.job = job;
    this.settings = settings;
    this.program = program;
    this.options = options;
    this.listener = options.listener();
    this.step = new StepGraph(job, settings, program, listener::notice);
    this.feed = Feed.of(job.feed(), step.fed(), program.graph(), listener::notice);
    this.batch = BatchAxis.of(step.fed());
    this.batchSize = BatchAxis.size(job, batch, listener);
  }

  /** Trains, and returns a summary of each epoch that it ran. */
  public static List<Summary> run(
      JobFile job, TrainSettings settings, Program program, JobOptions options) {
    Setting<Integer> workers = settings.workers();
    if (options.sparkMaster().isPresent()) {
      throw settings.loss().error("Spark only scores; several processes train against servers");
    }
    if (workers.value() > 1 && (job.servers().isEmpty() || options.worker().isEmpty())) {
      throw workers.error("several workers need a servers block, and each its number as --worker");
    }
    if (options.worker().orElse(0) >= workers.value()) {
      throw workers.error(
          "--worker must be below the number of workers, which is " + workers.value());
    }
    OneDnn.loadAhead();
    return new Training(job, settings, program, options).run();
  }

  private List<Summary> run() {
    Compilation compiled = Ingot.compile(step.graph(), options.compile().withoutBindings());
    compiled.inspection().notices().forEach(listener::notice);
    createFolder();
    try (TableStore store = job.servers().map(TableStore::connect).orElseGet(TableStore::embedded);
        Learner learner =
            learner(
                store,
                options.load().offload().or(compiled::offload).orElse(Offload.NONE).optimizer())) {
      defineTables(store);
      Crew crew = new Crew(store, settings, options.worker().orElse(0));
      crew.assemble();
      LoadOptions load =
          options
              .load()
              .withStreams(
                  Math.max(1, Math.min(job.threads(), crew.share(job.dataFiles()).size())));
      try (Model model =
          compiled.load(step.graph().tables().isEmpty() ? load : load.withTables(store))) {
        OptionalInt fixed = batch.isConstant() ? OptionalInt.of(batchSize) : OptionalInt.empty();
        return train(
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

  private List<Summary> train(
      TableStore store, Learner learner, Crew crew, List<Stepper> steppers) {
    List<Path> data =
        crew.leads()
            ? job.dataFiles().stream().flatMap(file -> feed.files(file).stream()).toList()
            : List.of();
    History history =
        new History(settings, program, step.layout(), recipe(), data, listener::notice);
    int first =
        Integer.parseInt(crew.agree(() -> Integer.toString(restore(history, store, learner))));
    Path setAside =
        history.file("_set_aside" + (crew.leads() ? "" : options.worker().orElseThrow()) + ".txt");
    Epochs epochs =
        new Epochs(job, feed, crew.share(job.dataFiles()), batchSize, steppers, setAside, listener);
    List<Summary> summaries = new ArrayList<>();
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
        listener.notice("the lines that were set aside are in " + setAside);
      }
      Optional<Summary.Mean> mean =
          Optional.of(
              new Summary.Mean(
                  job.inspected().orElse(settings.loss()).value(),
                  total.sum() / (double) total.examples()));
      Summary summary =
          new Summary(
              "epoch " + epoch,
              total.examples(),
              total.setAside(),
              job.data().size(),
              0,
              mean,
              pass.elapsed());
      listener.finished(summary);
      summaries.add(summary);
    }
    return summaries;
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
      listener.notice("training goes on from what the servers hold of an earlier job");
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
                optimizer, values.length, OffloadedState.CHUNK, offload, listener::notice));
      }
      listener.notice(
          "offload_optimizer has no effect, as "
              + (served ? "the servers hold the optimiser's state" : "the optimiser has no state"));
    }
    if (served) {
      List<TableSpec.Part> parts =
          step.layout().parameters().stream()
              .map(node -> new TableSpec.Part(node.name(), Layout.count(node)))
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
        : own.with(dev.ingot.runtime.table.Setting.SEED, settings.seed());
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
