package dev.ingot.executor.train;

import dev.ingot.compiler.checkpoint.ClassNames;
import dev.ingot.executor.conf.FeedSettings;
import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.Batches;
import dev.ingot.executor.feed.Feed;
import dev.ingot.executor.feed.LabelInput;
import dev.ingot.executor.train.step.StepGraph;
import dev.ingot.executor.train.step.SupervisedLoss;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Pruning;
import dev.ingot.tensor.ElementType;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Finds the names of a classifier's classes: in its job, its initial model, or else its data. */
final class TextLabels {
  /** Labels are text if most of this many first labels are, so that a stray N/A makes no class. */
  private static final int SAMPLE = 1000;

  private static final Pattern NUMBER = Pattern.compile("[-+\u2212]?[\\d.,]++([eE][-+]?\\d++)?");

  private final SortedSet<String> found = new TreeSet<>();

  /** Labels such as NA or None, which are classes only if the model has logits left for them. */
  private final SortedSet<String> doubtful = new TreeSet<>();

  private int seen;
  private int numbers;

  private TextLabels() {}

  /** Returns the names, unless the labels are numbers. */
  static Optional<ClassNames> of(
      JobFile job, TrainSettings settings, JobGraph program, StepGraph step) {
    List<Setting<String>> stated = settings.classes();
    Optional<SupervisedLoss> classifier =
        step.supervision().filter(loss -> loss.classes().isPresent());
    boolean hasText = classifier.isPresent() && job.feed() instanceof FeedSettings.Csv;
    if (!hasText && !stated.isEmpty()) {
      throw stated
          .get(0)
          .error("classes need CSV data, and a cross-entropy with one label for each example");
    }
    if (classifier.isEmpty()) {
      return Optional.empty();
    }
    Node label = classifier.get().label().orElseThrow();
    int most = classifier.get().classes().orElseThrow();
    List<String> names =
        Optional.of(stated.stream().map(Setting::value).toList())
            .filter(listed -> !listed.isEmpty())
            .or(() -> inherited(program))
            .orElseGet(
                () ->
                    hasText ? new TextLabels().survey(job, program, step, label, most) : List.of());
    String logits = classifier.get().prediction().name();
    if (names.size() > most || names.size() == 1) {
      throw (stated.isEmpty() ? settings.loss() : stated.get(0))
          .error(
              "%s tells %d classes apart, but %s has %s; train { classes: [...] } can list them"
                  .formatted(logits, most, label.name(), LabelInput.listed(names)));
    }
    return names.isEmpty()
        ? Optional.empty()
        : Optional.of(new ClassNames(label.name(), logits, names));
  }

  /**
   * Returns the classes of the initial model, if the graph has all that computed their logits. One
   * with a new head has classes of its own.
   */
  private static Optional<List<String>> inherited(JobGraph program) {
    return program
        .classes()
        .filter(classes -> hasParametersOf(classes.logits(), program))
        .map(ClassNames::names);
  }

  private static boolean hasParametersOf(String logits, JobGraph program) {
    Graph saved = program.checkpoint().orElseThrow().graph();
    return Pruning.to(saved, saved.node(logits).stream().toList()).nodes().stream()
        .filter(node -> node.definition() instanceof Definition.Parameter)
        .allMatch(parameter -> program.graph().node(parameter.name()).isPresent());
  }

  /**
   * Returns the distinct labels in order, or the first beyond {@code most}, or none for numbers.
   */
  private List<String> survey(JobFile job, JobGraph program, StepGraph step, Node label, int most) {
    if (label.type().element() == ElementType.BOOL) {
      return List.of();
    }
    Optional<LabelInput> anyText = Optional.of(LabelInput.survey(label.name()));
    Feed feed =
        Feed.of(job.feed(), step.fields(), program.graph(), anyText, List.of(), quiet -> {});
    for (Path file : job.dataFiles()) {
      try (Batches batches = Batches.open(feed, file, SAMPLE, OnBadLine.SET_ASIDE)) {
        for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
          count(batch);
          if (seen >= SAMPLE && (areNumbers() || found.size() > most)) {
            return names(most);
          }
        }
      }
    }
    return names(most);
  }

  private void count(Batch batch) {
    for (int example = 0; example < batch.size(); example++) {
      String text = batch.kept(example).get(0);
      if (LabelInput.mayMeanMissing(text)) {
        doubtful.add(text);
        continue;
      }
      found.add(text);
      if (seen < SAMPLE) {
        seen++;
        numbers += NUMBER.matcher(text).matches() ? 1 : 0;
      }
    }
  }

  private boolean areNumbers() {
    return 2 * numbers >= seen;
  }

  private List<String> names(int most) {
    if (found.size() + doubtful.size() <= most) {
      found.addAll(doubtful);
    }
    return areNumbers() ? List.of() : List.copyOf(found);
  }
}
