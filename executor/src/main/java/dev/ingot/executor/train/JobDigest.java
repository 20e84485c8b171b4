package dev.ingot.executor.train;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.feed.DataFile;
import dev.ingot.executor.work.Fingerprint;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.file.TensorStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;

/**
 * Tells a job's own checkpoints from those of another. A job replaces the others, so this covers
 * only what the user has given, and nothing that a later release may word or compile differently.
 */
final class JobDigest {
  private JobDigest() {}

  static String of(JobFile job, JobGraph program, Bindings bindings, List<Path> data) {
    String text =
        String.join(
            "\n",
            job.decisive(),
            Fingerprint.of(job.program()),
            job.initialModel()
                .map(Setting::value)
                .filter(Files::exists)
                .map(Fingerprint::of)
                .orElse(""),
            new TreeMap<>(bindings.dims()).toString(),
            new TreeMap<>(bindings.shapes()).toString(),
            DataFile.digest(data));
    return Fingerprint.of(
        out -> {
          out.write(text.getBytes(StandardCharsets.UTF_8));
          for (var constant : new TreeMap<>(bindings.constants()).entrySet()) {
            out.write(constant.getKey().getBytes(StandardCharsets.UTF_8));
            new TensorStream(constant.getValue()).transferTo(out);
          }
          // A model's weights may lie in other files.
          for (Node parameter : givenParameters(program.graph())) {
            new TensorStream(parameter.load()).transferTo(out);
          }
        });
  }

  private static List<Node> givenParameters(Graph graph) {
    return graph.nodes().stream()
        .filter(
            node ->
                node.definition() instanceof Definition.Parameter
                    && !Fingerprint.isFormula(node.initializer()))
        .sorted(Comparator.comparing(Node::name))
        .toList();
  }
}
