package dev.ingot.executor.train;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.feed.DataFile;
import dev.ingot.executor.work.Fingerprint;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.TensorStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Tells a job's own checkpoints from those of another. It covers only what the user has given, and
 * nothing that a later release may word or compile differently. So a text graph is not hashed, but
 * compared with the graph in the checkpoint, as this release reads both.
 */
final class JobDigest {
  private static final List<String> ASPECTS =
      List.of("other settings", "other data", "another graph or other initial values");

  private final JobFile job;
  private final Graph graph;
  private final Bindings bindings;
  private final String data;

  /** A hash for each of the {@link #ASPECTS}. */
  private final List<String> hashes;

  JobDigest(JobFile job, JobGraph program, Bindings bindings, List<Path> dataFiles) {
    this.job = job;
    this.graph = program.graph();
    this.bindings = bindings;
    this.data = DataFile.digest(dataFiles);
    String start =
        String.join("\n", isText() ? "" : Fingerprint.of(job.program()), given(), formulas());
    this.hashes = List.of(Fingerprint.of(job.decisive()), Fingerprint.of(data), withValues(start));
  }

  /** Returns what marks this job's checkpoints. */
  String text() {
    return String.join(" ", hashes);
  }

  /** Names what a checkpoint was trained with that this job has not, such as {@code other data}. */
  Optional<String> difference(Checkpoint checkpoint) {
    List<String> saved = List.of(checkpoint.manifest().job().split(" "));
    if (saved.size() != ASPECTS.size()) {
      return checkpoint.manifest().job().equals(ofFirstRelease())
          ? Optional.empty()
          : Optional.of("other settings, other data or another file for the graph");
    }
    for (int i = 0; i < ASPECTS.size(); i++) {
      if (!saved.get(i).equals(hashes.get(i))) {
        return Optional.of(ASPECTS.get(i));
      }
    }
    return isText() && !checkpoint.hasStructureOf(graph)
        ? Optional.of("another graph")
        : Optional.empty();
  }

  /** Ingot 0.1.0 stored one hash, which covers each byte of the graph's file. */
  private String ofFirstRelease() {
    return withValues(
        String.join("\n", job.decisive(), Fingerprint.of(job.program()), given(), data));
  }

  private boolean isText() {
    return job.program().toString().toLowerCase(Locale.ROOT).endsWith(".ir");
  }

  /** Prints the initial model, and the sizes that flags fix. */
  private String given() {
    return String.join(
        "\n",
        job.initialModel()
            .map(Setting::value)
            .filter(Files::exists)
            .map(Fingerprint::of)
            .orElse(""),
        new TreeMap<>(bindings.dims()).toString(),
        new TreeMap<>(bindings.shapes()).toString());
  }

  private String formulas() {
    return parameters().stream()
        .map(Node::initializer)
        .map(JobDigest::formula)
        .collect(Collectors.joining(" "));
  }

  private static String formula(Initializer initializer) {
    if (initializer instanceof Initializer.Filled filled) {
      return filled.ones() ? "ones" : "zeros";
    }
    return initializer instanceof Initializer.Glorot glorot ? "glorot" + glorot.seed() : "given";
  }

  /** Hashes a text, and then the constants and the parameters, which may lie in other files. */
  private String withValues(String text) {
    return Fingerprint.of(out -> writeWithValues(text, out));
  }

  private void writeWithValues(String text, OutputStream out) throws IOException {
    out.write(text.getBytes(StandardCharsets.UTF_8));
    for (var constant : new TreeMap<>(bindings.constants()).entrySet()) {
      out.write(constant.getKey().getBytes(StandardCharsets.UTF_8));
      new TensorStream(constant.getValue()).transferTo(out);
    }
    for (Node parameter : parameters()) {
      if (!Fingerprint.isFormula(parameter.initializer())) {
        new TensorStream(parameter.load()).transferTo(out);
      }
    }
  }

  private List<Node> parameters() {
    return graph.nodes().stream()
        .filter(node -> node.definition() instanceof Definition.Parameter)
        .sorted(Comparator.comparing(Node::name))
        .toList();
  }
}
