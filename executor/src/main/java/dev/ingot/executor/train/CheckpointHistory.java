package dev.ingot.executor.train;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.compiler.checkpoint.ClassNames;
import dev.ingot.compiler.checkpoint.Manifest;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.train.step.FlatParameters;
import dev.ingot.executor.train.update.ParameterStore;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A job's checkpoints: which one it goes on from, and the writing of the next. */
final class CheckpointHistory {
  private final TrainSettings settings;
  private final JobGraph program;
  private final FlatParameters layout;
  private final Consumer<String> notices;
  private final JobDigest digest;

  private final Optional<ClassNames> classes;

  /**
   * The next epoch to run, the checkpoint that it starts from, and a graph with its first values.
   *
   * @param shuffled as {@link Manifest#shuffled}
   */
  record Start(
      int epoch, Optional<Checkpoint> checkpoint, Graph values, @Nullable Boolean shuffled) {}

  CheckpointHistory(
      TrainSettings settings,
      JobGraph program,
      FlatParameters layout,
      JobDigest digest,
      Optional<ClassNames> classes,
      Consumer<String> notices) {
    this.classes = classes;
    this.settings = settings;
    this.program = program;
    this.layout = layout;
    this.notices = notices;
    this.digest = digest;
  }

  /**
   * Finds the latest checkpoint of this very job. Without one the job starts from its initial
   * model, and goes on counting if that is one of the files that it would write.
   *
   * @param overwrite whether the job may replace checkpoints of another
   */
  Start start(boolean overwrite) {
    int first = firstEpoch();
    List<Integer> all = existing();
    List<Integer> inTheWay =
        all.stream().filter(epoch -> epoch >= first && epoch < settings.epochs()).toList();
    inTheWay.forEach(this::checkIsNotInitial);
    boolean replaces = false;
    for (int epoch : inTheWay) {
      Optional<Checkpoint> found = readable(checkpoint(epoch), notices);
      if (found.isEmpty()) {
        continue;
      }
      Optional<String> difference =
          digest.difference(found.get()).or(() -> otherOrder(found.get()));
      if (difference.isEmpty() && found.get().manifest().epoch() == epoch) {
        return after(epoch, found.get());
      }
      String fact =
          checkpoint(epoch)
              + difference.map(" was trained with "::concat).orElse(" is of another epoch");
      if (!overwrite) {
        throw refusal(fact, all);
      }
      if (!replaces) {
        notices.accept(fact + ", and will be replaced, like any such one before it");
        replaces = true;
      }
    }
    if (!all.isEmpty() && all.get(0) >= settings.epochs()) {
      notices.accept(
          "%s and any other after epoch %d are not of this job, and stay as they are"
              .formatted(checkpoint(all.get(0)), settings.epochs() - 1));
    }
    return new Start(first, program.checkpoint(), program.graph(), settings.shuffle().orElse(true));
  }

  /** A job that 0.1.0 began goes on in the files' order, as it would have without a break. */
  private Optional<String> otherOrder(Checkpoint checkpoint) {
    Boolean shuffled = checkpoint.manifest().shuffled();
    boolean wanted = settings.shuffle().orElse(shuffled != null);
    return wanted == Boolean.TRUE.equals(shuffled)
        ? Optional.empty()
        : Optional.of("shuffle: " + !wanted);
  }

  /** Tells how to go on from the last sound checkpoint among {@code all}. */
  private IngotException refusal(String fact, List<Integer> all) {
    Checkpoint last =
        all.stream()
            .flatMap(epoch -> readable(checkpoint(epoch), quiet -> {}).stream())
            .findFirst()
            .orElseThrow();
    int epoch = last.manifest().epoch();
    String goOn =
        isAt(last, epoch)
            ? "a max_epoch of %d or more".formatted(epoch + 2)
            : "another model_prefix";
    return settings
        .modelPrefix()
        .error(
            """
            %s, and this job would overwrite it
              to go on from the last checkpoint, set init_model_file: "%s" and %s
              to train anew, choose another model_prefix, or pass --overwrite to replace the checkpoints\
            """
                .formatted(fact, quoted(last.file()), goOn));
  }

  /** Quotes a checkpoint's path as a string of the job file, whose paths start at its folder. */
  private String quoted(Path checkpoint) {
    Path path = Path.of(settings.modelPathText()).resolve(checkpoint.getFileName());
    return path.toString().replace("\\", "\\\\").replace("\"", "\\\"");
  }

  private int firstEpoch() {
    int first =
        program
            .checkpoint()
            .filter(initial -> isAt(initial, initial.manifest().epoch()))
            .map(own -> own.manifest().epoch() + 1)
            .orElse(0);
    if (first >= settings.epochs()) {
      throw settings
          .modelPrefix()
          .error(
              "init_model_file is this job's checkpoint of epoch %d, so no epoch is left: raise max_epoch, or choose another model_prefix"
                  .formatted(first - 1));
    }
    return first;
  }

  private void checkIsNotInitial(int epoch) {
    if (program.checkpoint().filter(initial -> isAt(initial, epoch)).isPresent()) {
      throw settings
          .modelPrefix()
          .error(
              "the job would overwrite "
                  + checkpoint(epoch)
                  + ", which it starts from: choose another model_prefix");
    }
  }

  private Start after(int epoch, Checkpoint own) {
    notices.accept(
        epoch + 1 < settings.epochs()
            ? "training goes on from " + own.file()
            : own.file()
                + " is the result of this job already; remove the checkpoints to train again");
    Boolean shuffled = own.manifest().shuffled();
    if (shuffled == null && settings.shuffle().isEmpty() && epoch + 1 < settings.epochs()) {
      notices.accept("the data stays in the files' order, as this job was begun by Ingot 0.1.0");
    }
    return new Start(epoch + 1, Optional.of(own), own.graph(), shuffled);
  }

  /** Tells whether a checkpoint's optimiser state suits this job, and gives a notice if not. */
  boolean suits(Checkpoint checkpoint) {
    Manifest manifest = checkpoint.manifest();
    boolean suits =
        manifest.optimizer().equals(kind())
            && manifest.trained().equals(layout.names())
            && layout.parameters().stream()
                .allMatch(
                    own ->
                        checkpoint
                            .graph()
                            .node(own.name())
                            .filter(saved -> saved.type().equals(own.type()))
                            .isPresent());
    if (!suits) {
      notices.accept(
          "the optimiser starts afresh, as "
              + checkpoint.file()
              + " has trained other parameters, or with another optimiser");
    }
    return suits;
  }

  void write(Start start, int epoch, ParameterStore.Snapshot now, TableStore tables) {
    Map<String, Tensor> values = layout.views(Tensor.of(now.values(), now.values().length));
    layout
        .notFinite(now.values())
        .ifPresent(
            name -> {
              throw new IngotException(
                  "after epoch %d, %s is not finite, so no checkpoint is written"
                      .formatted(epoch, name));
            });
    Graph graph =
        program
            .graph()
            .withInitializers(
                node ->
                    values.containsKey(node.name())
                        ? Initializer.of(values.get(node.name()))
                        : node.initializer());
    List<String> learnt =
        Stream.concat(
                layout.names().stream(),
                program.checkpoint().stream()
                    .flatMap(earlier -> earlier.manifest().learnt().stream()))
            .distinct()
            .filter(
                name ->
                    graph
                        .node(name)
                        .filter(node -> node.definition() instanceof Definition.Parameter)
                        .isPresent())
            .toList();
    Manifest manifest =
        new Manifest(
            epoch,
            now.steps(),
            kind(),
            settings.loss().value(),
            layout.names(),
            learnt,
            digest.text(),
            start.shuffled(),
            classes.orElse(null));
    Checkpoint.write(checkpoint(epoch), manifest, graph, now.state()::write, tables);
  }

  private String kind() {
    Optimizer optimizer = settings.optimizer();
    if (optimizer instanceof Optimizer.Sgd) {
      return optimizer.stateArrays() == 0 ? "sgd" : "momentum";
    }
    return optimizer instanceof Optimizer.Adam ? "adam" : "adagrad";
  }

  private Path checkpoint(int epoch) {
    return settings.file("_epoch" + epoch + Checkpoint.EXTENSION);
  }

  private boolean isAt(Checkpoint initial, int epoch) {
    Path own = checkpoint(epoch);
    try {
      return Files.exists(own) && Files.isSameFile(own, initial.file());
    } catch (IOException e) {
      throw IngotException.reading(own, e);
    }
  }

  /** Returns the epochs that have a file, the latest first. */
  private List<Integer> existing() {
    Pattern form =
        Pattern.compile(
            Pattern.quote(settings.modelPrefix().value())
                + "_epoch(0|[1-9]\\d{0,8})"
                + Pattern.quote(Checkpoint.EXTENSION));
    try (Stream<Path> files = Files.list(settings.modelPath().value())) {
      return files
          .map(file -> form.matcher(String.valueOf(file.getFileName())))
          .filter(Matcher::matches)
          .map(name -> Integer.valueOf(name.group(1)))
          .sorted(Comparator.reverseOrder())
          .toList();
    } catch (IOException e) {
      throw IngotException.reading(settings.modelPath().value(), e);
    }
  }

  private static Optional<Checkpoint> readable(Path file, Consumer<String> notices) {
    try {
      return Optional.of(Checkpoint.read(file));
    } catch (Checkpoint.DamagedException damaged) {
      notices.accept(damaged.getMessage());
      return Optional.empty();
    }
  }
}
