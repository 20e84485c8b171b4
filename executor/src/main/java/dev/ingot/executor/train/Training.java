package dev.ingot.executor.train;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.checkpoint.ClassNames;
import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.ServersBlock;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.feed.Feed;
import dev.ingot.executor.feed.LabelInput;
import dev.ingot.executor.train.step.StepGraph;
import dev.ingot.executor.train.step.SupervisedLoss;
import dev.ingot.executor.train.update.ParameterStore;
import dev.ingot.executor.work.BatchAxis;
import dev.ingot.executor.work.JobContext;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.executor.work.PassResult;
import dev.ingot.executor.work.Reporter;
import dev.ingot.executor.work.Tally;
import dev.ingot.executor.work.ValidationMetrics;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.type.Dim;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.dnnl.OneDnn;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.OptimizerOffload;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.file.LockFile;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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
  private final Optional<ClassNames> classes;
  private final Feed feed;
  private final Dim batch;
  private final int batchSize;

  /** Where training resumes and whether it shuffles, as the leader tells the other workers. */
  private record EpochPlan(int firstEpoch, boolean shuffles) {
    static EpochPlan parse(String text) {
      String[] words = text.split(" ", -1);
      return new EpochPlan(Integer.parseInt(words[0]), Boolean.parseBoolean(words[1]));
    }

    @Override
    public String toString() {
      return firstEpoch + " " + shuffles;
    }
  }

  private Training(
      JobFile job, TrainSettings settings, JobGraph program, JobContext context, int worker) {
    this.worker = worker;
    this.job = job;
    this.settings = settings;
    this.program = program;
    this.context = context;
    this.reporter = context.reporter();
    this.step = new StepGraph(job, settings, program, reporter::notice);
    this.classes = TextLabels.of(job, settings, program, step);
    classes.ifPresent(
        found ->
            reporter.notice(
                "the classes of %s are %s"
                    .formatted(found.label(), LabelInput.listed(found.names()))));
    List<String> names = classes.map(ClassNames::names).orElse(List.of());
    Optional<LabelInput> label =
        step.supervision()
            .flatMap(SupervisedLoss::label)
            .map(input -> LabelInput.of(input.name(), names));
    this.feed =
        Feed.of(job.feed(), step.fields(), program.graph(), label, List.of(), reporter::notice);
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
    try (TableStore store =
        job.servers()
            .map(ServersBlock::servers)
            .map(TableStore::connect)
            .orElseGet(TableStore::embedded)) {
      TrainingState state =
          new TrainingState(
              job, settings, program.graph(), step, store, offload(compiled), reporter);
      WorkerGroup group = new WorkerGroup(store, settings, worker);
      if (group.leads()) {
        LockFile lock = lockPrefix();
        try (lock) {
          asPartOf(group, () -> lead(compiled, state, group));
        }
      } else {
        asPartOf(group, () -> follow(compiled, state, group));
      }
    }
  }

  private LockFile lockPrefix() {
    return LockFile.tryTake(LockFile.beside(settings.file("_epoch")))
        .orElseThrow(
            () ->
                settings
                    .modelPrefix()
                    .error(
                        "another job is training under this model_prefix, in "
                            + settings.modelPath().value()));
  }

  private static void asPartOf(WorkerGroup group, Runnable work) {
    group.assemble();
    try {
      work.run();
    } catch (RuntimeException failure) {
      group.abandon(failure);
      throw failure;
    }
  }

  /** Gives the parameters and tables their first values, and writes the checkpoints. */
  private void lead(Compilation compiled, TrainingState state, WorkerGroup group) {
    List<Path> data = job.dataFiles().stream().flatMap(file -> feed.files(file).stream()).toList();
    JobDigest digest = new JobDigest(job, program, context.compile().bindings(), data);
    CheckpointHistory history =
        new CheckpointHistory(settings, program, step.layout(), digest, classes, reporter::notice);
    CheckpointHistory.Start start = history.start(context.overwrite());
    boolean restores = start.checkpoint().isPresent();
    state.defineTables(restores);
    float[] values = step.layout().valuesIn(start.values());
    try (ParameterStore parameterStore = state.parameters(values, restores)) {
      if (restores) {
        parameterStore.restore(values, start.checkpoint().filter(history::suits));
        start.checkpoint().get().loadTables(state.store(), program.graph());
      } else if (job.servers().isPresent() && parameterStore.snapshot().steps() > 0) {
        reporter.notice("training goes on from what the servers hold of an earlier job");
      }
      EpochPlan plan = new EpochPlan(start.epoch(), Boolean.TRUE.equals(start.shuffled()));
      group.announce(plan.toString());
      train(
          compiled,
          state,
          group,
          parameterStore,
          plan,
          epoch -> history.write(start, epoch, parameterStore.snapshot(), state.store()));
    }
  }

  private void follow(Compilation compiled, TrainingState state, WorkerGroup group) {
    EpochPlan plan = EpochPlan.parse(group.awaitDecision());
    // The servers have the leader's tables and values by now.
    state.defineTables(/* restores= */ false);
    float[] unused = new float[step.layout().size()];
    try (ParameterStore parameterStore = state.parameters(unused, /* restores= */ false)) {
      train(compiled, state, group, parameterStore, plan, epoch -> {});
    }
  }

  private void train(
      Compilation compiled,
      TrainingState state,
      WorkerGroup group,
      ParameterStore parameterStore,
      EpochPlan plan,
      IntConsumer checkpoint) {
    List<Path> files = group.share(job.dataFiles());
    int threads = Math.max(1, Math.min(job.threads(), files.size()));
    OptionalInt fixed = batch.isConstant() ? OptionalInt.of(batchSize) : OptionalInt.empty();
    Optional<Shuffling> shuffling =
        Optional.of(new Shuffling(settings.seed(), worker, settings.window()))
            .filter(any -> plan.shuffles());
    var data = new Epochs.EpochData(feed, files, batchSize, job.onBadLine(), shuffling);
    BadLines badLines =
        new BadLines(
            job.onBadLine(), settings.file("_set_aside" + (group.leads() ? "" : worker) + ".txt"));
    ExecutorService requests = Executors.newCachedThreadPool();
    try (Model model = compiled.load(loadOptions(step.graph(), state.store(), threads));
        ForwardProbe trial = new ForwardProbe(() -> loadForward(state.store()))) {
      List<StepRunner> runners =
          Stream.generate(() -> state.exchange(parameterStore, requests))
              .limit(threads)
              .map(exchange -> new StepRunner(step, model, trial, parameterStore, exchange, fixed))
              .toList();
      Epochs epochs = new Epochs(data, runners, badLines, reporter);
      Supplier<ValidationMetrics> validation =
          () -> Validation.run(settings.validation(), data::open, step, runners.get(0), badLines);
      for (int epoch = plan.firstEpoch(); epoch < settings.epochs(); epoch++) {
        badLines.beginEpoch();
        PassResult result = meet(epoch, epochs.run(epoch), group, checkpoint, validation);
        badLines.endEpoch();
        if (epoch == plan.firstEpoch() && badLines.hasAny()) {
          reporter.notice("the lines that were set aside are in " + badLines.list());
        }
        reporter.finished(result);
      }
    } finally {
      requests.shutdown();
    }
  }

  /** Meets the other workers, who wait while the leader saves the model and then measures it. */
  private PassResult meet(
      int epoch,
      Epochs.EpochResult pass,
      WorkerGroup group,
      IntConsumer checkpoint,
      Supplier<ValidationMetrics> validation) {
    AtomicReference<@Nullable ValidationMetrics> heldOut = new AtomicReference<>();
    Tally total =
        group.meet(
            pass.tally(),
            all -> {
              if (all.examples() == 0) {
                throw settings.loss().error("the data has no example to train on");
              }
              checkpoint.accept(epoch);
              if (!settings.validation().isEmpty()) {
                heldOut.set(validation.get());
              }
            });
    return new PassResult(
        Epochs.name(epoch),
        total,
        job.data().size(),
        0,
        Optional.of(job.inspected().orElse(settings.loss()).value()),
        pass.elapsed(),
        Optional.ofNullable(heldOut.get()));
  }

  private Model loadForward(TableStore store) {
    Graph forward = step.forward();
    return context.compile(forward).load(loadOptions(forward, store, 1));
  }

  private LoadOptions loadOptions(Graph graph, TableStore store, int streams) {
    LoadOptions load = context.load().withStreams(streams);
    return graph.tables().isEmpty() ? load : load.withTables(store);
  }

  private OptimizerOffload offload(Compilation compiled) {
    return context.load().offload().or(compiled::offload).orElse(Offload.NONE).optimizer();
  }
}
