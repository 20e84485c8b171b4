package dev.ingot.executor.train;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.conf.LossFunction;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Loss;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.IngotException;
import java.util.List;
import java.util.Optional;

/** What a training job changes in a graph before anything is loaded into it. */
public final class Startup {
  /** An odd number that spreads neighbouring seeds far apart. */
  private static final long GOLDEN_GAMMA = 0x9E3779B97F4A7C15L;

  private Startup() {}

  /** Mixes the job's seed into each random initialiser, and adds the job's loss if it has one. */
  public static JobGraph prepare(JobGraph read, TrainSettings settings, Bindings bindings) {
    JobGraph program = read.checkpoint().map(saved -> asTrained(saved, bindings)).orElse(read);
    if (program.jar().isPresent()) {
      throw new IngotException(
          program.jar().get() + ": is compiled already; training needs its source model");
    }
    JobGraph seeded =
        program.with(
            program
                .graph()
                .withInitializers(
                    node ->
                        node.initializer() instanceof Initializer.Glorot glorot
                            ? new Initializer.Glorot(glorot.seed() + settings.seed() * GOLDEN_GAMMA)
                            : node.initializer()));
    settings.function().ifPresent(function -> addLoss(seeded, settings.loss(), function));
    return seeded;
  }

  /** A checkpoint that is the job's graph has its loss, and trains what it has trained. */
  private static JobGraph asTrained(Checkpoint saved, Bindings bindings) {
    List<String> tables = saved.graph().tables().stream().map(Node::name).toList();
    return new JobGraph(
        bindings.applyTo(saved.graph()),
        Optional.empty(),
        Lists.concat(saved.manifest().trained(), tables),
        Optional.of(saved));
  }

  private static void addLoss(JobGraph program, Setting<String> name, LossFunction function) {
    Graph graph = program.graph();
    Node prediction = program.value(function.prediction());
    TensorType type = prediction.type();
    TensorType labels =
        function.op() == Loss.SOFTMAX_CROSS_ENTROPY && type.rank() > 0
            ? type.withShape(Lists.dropLast(type.shape(), 1))
            : type;
    Node label =
        function
            .label()
            .to(
                input ->
                    graph
                        .node(input)
                        .filter(graph.inputs()::contains)
                        .orElseGet(() -> graph.add(input, Node.input(labels))));
    Node loss = function.label().to(any -> Node.call(function.op(), prediction, label));
    graph.addOutput(name.to(value -> graph.add(value, loss)));
  }
}
