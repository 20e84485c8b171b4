package dev.ingot.executor;

import dev.ingot.executor.work.PassResult;
import dev.ingot.executor.work.Tally;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;

/** The result of a pass over the data: of scoring, or of one epoch. */
public final class Summary {
  private final PassResult result;

  /**
   * The mean of a value, over all examples and elements.
   *
   * @param name the value's name in the graph
   * @param value the mean
   */
  public record Mean(String name, double value) {}

  /**
   * How the model does on the files of {@code validation_filelist}, after an epoch.
   *
   * @param examples how many there are, without the lines that were set aside
   * @param loss its mean
   * @param accuracy the share of right predictions, if the loss is a cross-entropy
   * @param auc the area under the ROC curve, if there are two classes and the data has both
   */
  public record HeldOut(long examples, double loss, OptionalDouble accuracy, OptionalDouble auc) {
    /** Prints as {@code 6,513 examples, loss 0.273118, accuracy 0.8741, AUC 0.9328}. */
    @Override
    public String toString() {
      return count(examples, "example")
          + (examples > 0 ? String.format(Locale.ROOT, ", loss %.6g", loss) : "")
          + share("accuracy", accuracy)
          + share("AUC", auc);
    }

    private static String share(String name, OptionalDouble value) {
      return value.isEmpty()
          ? ""
          : String.format(Locale.ROOT, ", %s %.4f", name, value.getAsDouble());
    }
  }

  Summary(PassResult result) {
    this.result = result;
  }

  /** Returns the name of the pass, such as {@code scoring} or {@code epoch 2}. */
  public String pass() {
    return result.pass();
  }

  /** Returns how many examples all files have, without the lines that were set aside. */
  public long examples() {
    return result.tally().examples();
  }

  /** Returns how many bad lines were set aside. */
  public long setAside() {
    return result.tally().setAside();
  }

  /** Returns how many data files there are. */
  public int files() {
    return result.files();
  }

  /** Returns how many of the files an earlier run had finished. */
  public int resumed() {
    return result.resumed();
  }

  /**
   * Returns the mean of the value that {@code inspect_var_name} names, which in training is by
   * default the loss.
   */
  public Optional<Mean> inspected() {
    return result
        .inspected()
        .filter(name -> examples() > 0)
        .map(name -> new Mean(name, result.tally().sum() / (double) examples()));
  }

  /** Returns the measures on held-out data. Among several workers, only worker 0 has them. */
  public Optional<HeldOut> heldOut() {
    return result
        .heldOut()
        .map(
            measures -> {
              Tally tally = measures.tally();
              double loss = tally.sum() / (double) tally.examples();
              return new HeldOut(tally.examples(), loss, measures.accuracy(), measures.auc());
            });
  }

  /** Returns how long the pass took, without compiling, loading or writing a checkpoint. */
  public Duration elapsed() {
    return result.elapsed();
  }

  /** Prints as {@code scoring: 6,513 examples in 2 files, mean loss 0.273118}. */
  @Override
  public String toString() {
    return pass()
        + ": "
        + count(examples(), "example")
        + " in "
        + count(files(), "file")
        + (resumed() > 0 ? " (" + resumed() + " finished earlier)" : "")
        + (setAside() > 0 ? ", " + count(setAside(), "line") + " set aside" : "")
        + inspected()
            .map(mean -> String.format(Locale.ROOT, ", mean %s %.6g", mean.name(), mean.value()))
            .orElse("")
        + heldOut().map(measures -> "; held out: " + measures).orElse("");
  }

  private static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }
}
