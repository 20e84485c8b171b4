package dev.ingot.executor.conf;

import dev.ingot.runtime.table.Optimizer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The settings of a training job: its {@code train} block, and the fields of {@code base_param}
 * that only training has.
 *
 * @param function what makes the value {@code loss}, if the graph lacks it
 * @param parameters what to train, or nothing for every weight and table
 * @param modelPath the folder of the checkpoints
 * @param modelPathText that folder as the job file gives it
 * @param workers how many processes train together
 * @param workerTimeout how long one of them waits for another
 * @param shuffle what the job says of shuffling, if anything
 * @param window the rows that a thread shuffles together, unless their memory decides that
 * @param validation the files of held-out data, if there are any
 * @param classes the labels as text, if the job lists them
 * @param dataNormEpsilon that of {@code scale_datanorm}
 */
public record TrainSettings(
    Setting<String> loss,
    Optional<LossFunction> function,
    Optimizer optimizer,
    long seed,
    int epochs,
    List<Setting<String>> parameters,
    Setting<Path> modelPath,
    String modelPathText,
    Setting<String> modelPrefix,
    Setting<Integer> workers,
    Duration workerTimeout,
    Optional<Boolean> shuffle,
    OptionalInt window,
    List<Path> validation,
    List<Setting<String>> classes,
    Optional<Setting<Double>> dataNormEpsilon)
    implements Purpose {
  private static final int MAX_WORKERS = 4096;

  private static final int MAX_WINDOW = 1 << 30;

  private enum OptimizerKind {
    SGD,
    ADAGRAD,
    ADAM
  }

  public TrainSettings {
    parameters = List.copyOf(parameters);
    validation = List.copyOf(validation);
    classes = List.copyOf(classes);
  }

  static TrainSettings read(ConfigBlock train, ConfigBlock base, List<String> notices) {
    OptimizerKind kind = train.get("optimizer", OptimizerKind.class).value();
    Setting<String> prefix =
        base.text("model_prefix", "with which the names of the checkpoints start");
    if (prefix.value().matches("(?s).*[/\\\\\\x00].*")) {
      throw prefix.error("model_prefix is the start of a file's name; its folder is model_path");
    }
    int workers = train.positive("workers", MAX_WORKERS);
    Optional<Boolean> shuffle = train.optional("shuffle", Boolean.class).map(Setting::value);
    TrainSettings settings =
        new TrainSettings(
            train.text("loss"),
            LossFunction.read(train),
            optimizer(kind, train),
            train.get("seed", Long.class).value(),
            base.positive("max_epoch", Integer.MAX_VALUE),
            base.all("model_param_names", String.class),
            base.path("model_path"),
            base.text("model_path").value(),
            prefix,
            train.get("workers", Integer.class),
            Duration.ofSeconds(
                workers == 1 ? 0 : train.positive("worker_timeout", Integer.MAX_VALUE)),
            shuffle,
            shuffle.orElse(true) && train.has("shuffle_window")
                ? OptionalInt.of(train.positive("shuffle_window", MAX_WINDOW))
                : OptionalInt.empty(),
            validation(train),
            train.distinct("classes"),
            dataNormEpsilon(train));
    notices.addAll(train.unused("without shuffle", "shuffle_window"));
    notices.addAll(train.unused("for one worker", "worker_timeout"));
    notices.addAll(train.unused("without loss_function", "prediction", "label"));
    notices.addAll(train.unused("with " + kind));
    return settings;
  }

  /** Returns the path in {@code model_path} whose name is the prefix and then {@code suffix}. */
  public Path file(String suffix) {
    return modelPath.value().resolve(modelPrefix.value() + suffix);
  }

  private static List<Path> validation(ConfigBlock train) {
    return train.optionalPath("validation_filelist").stream()
        .flatMap(list -> FileList.read(FileList.existing(list)).stream())
        .map(Setting::value)
        .toList();
  }

  private static Optional<Setting<Double>> dataNormEpsilon(ConfigBlock train) {
    train.number("scale_datanorm", value -> value >= 0, "at least 0");
    return train.optional("scale_datanorm", Double.class);
  }

  private static Optimizer optimizer(OptimizerKind kind, ConfigBlock train) {
    float rate = positive(train, "learning_rate");
    return switch (kind) {
      case SGD -> new Optimizer.Sgd(rate, fraction(train, "momentum"));
      case ADAGRAD -> new Optimizer.AdaGrad(rate, positive(train, "epsilon"));
      case ADAM ->
          new Optimizer.Adam(
              rate, fraction(train, "beta1"), fraction(train, "beta2"), positive(train, "epsilon"));
    };
  }

  private static float positive(ConfigBlock train, String field) {
    return (float)
        train.number(field, value -> (float) value > 0 && Float.isFinite((float) value), "above 0");
  }

  private static float fraction(ConfigBlock train, String field) {
    return (float)
        train.number(field, value -> value >= 0 && (float) value < 1, "at least 0 and below 1");
  }
}
