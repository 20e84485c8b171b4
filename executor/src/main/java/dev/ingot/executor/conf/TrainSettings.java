package dev.ingot.executor.conf;

import java.nio.file.Path;
import java.util.List;

/**
 * The settings of a training job: its {@code train} block, and the fields of {@code base_param}
 * that only training has.
 *
 * @param parameters what to train and save, or none for every parameter
 * @param modelPath the folder of the checkpoints
 */
public record TrainSettings(
    Setting<String> loss,
    Optimizer optimizer,
    long seed,
    int epochs,
    List<Setting<String>> parameters,
    Setting<Path> modelPath,
    Setting<String> modelPrefix)
    implements Purpose {
  /** How gradients change the parameters. */
  public sealed interface Optimizer {
    double learningRate();
  }

  /** Stochastic gradient descent. */
  public record Sgd(double learningRate, double momentum) implements Optimizer {}

  /** Steps that shrink with the sum of the squared gradients. */
  public record AdaGrad(double learningRate, double epsilon) implements Optimizer {}

  /** Steps from moving means of the gradient and of its square. */
  public record Adam(double learningRate, double beta1, double beta2, double epsilon)
      implements Optimizer {}

  private enum Kind {
    SGD,
    ADAGRAD,
    ADAM
  }

  public TrainSettings {
    parameters = List.copyOf(parameters);
  }

  static TrainSettings read(Block train, Block base, List<String> notices) {
    Kind kind = train.get("optimizer", Kind.class).value();
    TrainSettings settings =
        new TrainSettings(
            train.text("loss"),
            optimizer(kind, train),
            train.get("seed", Long.class).value(),
            base.positive("max_epoch", Integer.MAX_VALUE),
            base.all("model_param_names", String.class),
            base.path("model_path"),
            base.text("model_prefix"));
    notices.addAll(train.unused("with " + kind));
    return settings;
  }

  private static Optimizer optimizer(Kind kind, Block train) {
    double rate = positive(train, "learning_rate");
    return switch (kind) {
      case SGD -> new Sgd(rate, fraction(train, "momentum"));
      case ADAGRAD -> new AdaGrad(rate, positive(train, "epsilon"));
      case ADAM ->
          new Adam(
              rate, fraction(train, "beta1"), fraction(train, "beta2"), positive(train, "epsilon"));
    };
  }

  private static double positive(Block train, String field) {
    return train.number(field, value -> value > 0, "above 0");
  }

  private static double fraction(Block train, String field) {
    return train.number(field, value -> value >= 0 && value < 1, "at least 0 and below 1");
  }
}
