package dev.ingot.executor.train.step;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.conf.TableBlock;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.work.Fingerprint;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.ir.autodiff.Gradients;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * What a job minimises, and by changing what.
 *
 * @param wanted the parameters and tables to train, if they have an effect on the loss
 * @param clicks for each table that names one, the value that counts its clicks
 */
record Objective(String loss, List<String> wanted, Map<String, String> clicks) {
  /** Checks the names in a job's settings against its graph. */
  static Objective of(JobFile job, TrainSettings settings, JobGraph program) {
    String loss = program.value(settings.loss()).name();
    List<String> wanted =
        settings.parameters().isEmpty()
            ? program.weights().stream()
                .filter(name -> isFinite(program.graph().node(name).orElseThrow()))
                .toList()
            : settings.parameters().stream().map(name -> trainable(program, name)).toList();
    return new Objective(loss, wanted, clicks(job, program));
  }

  private static String trainable(JobGraph program, Setting<String> name) {
    Node node = program.value(name);
    if (!(node.definition() instanceof Definition.Parameter
        || node.definition() instanceof Definition.EmbeddingTable)) {
      throw name.error(name.value() + " is neither a parameter nor a table");
    }
    if (!isFinite(node)) {
      throw name.error(name.value() + " is not finite, so it cannot be trained");
    }
    return node.name();
  }

  /** A mask of infinities is a parameter too, but no weight. */
  private static boolean isFinite(Node node) {
    if (node.definition() instanceof Definition.EmbeddingTable
        || Fingerprint.isFormula(node.initializer())) {
      return true;
    }
    Tensor value = node.load();
    return IntStream.range(0, value.elementCount())
        .allMatch(i -> Double.isFinite(value.getDouble(i)));
  }

  private static Map<String, String> clicks(JobFile job, JobGraph program) {
    Map<String, String> clicks = new HashMap<>();
    for (TableBlock table : job.tables()) {
      if (!(program.value(table.name()).definition() instanceof Definition.EmbeddingTable)) {
        throw table.name().error(table.name().value() + " is no table");
      }
      table.click().ifPresent(click -> clicks.put(table.name().value(), click(program, click)));
    }
    return clicks;
  }

  private static String click(JobGraph program, Setting<String> name) {
    Node click = program.value(name);
    if (!Gradients.isClick(click)) {
      throw name.error(
          click + " is " + click.type() + ", but a click is one float for each example");
    }
    return click.name();
  }
}
