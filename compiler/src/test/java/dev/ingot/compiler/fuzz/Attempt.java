package dev.ingot.compiler.fuzz;

import dev.ingot.codegen.source.ModelClass;
import dev.ingot.codegen.source.ModelName;
import dev.ingot.codegen.source.PlanGraph;
import dev.ingot.codegen.source.SizeChecks;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.onnx.proto.ModelProto;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.EvaluationCost;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.WhileLoop;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.text.SourceText;
import dev.ingot.ir.text.Syntax;
import dev.ingot.ir.text.grammar.IrLexer;
import dev.ingot.ir.text.grammar.IrParser;
import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.patterns.rule.grammar.RulesLexer;
import dev.ingot.patterns.rule.grammar.RulesParser;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Takes one mutant as far as it goes. Anything but a result or a clear refusal is thrown. */
final class Attempt {
  /** A larger model is valid, but running it would time the machine and not the checks. */
  private static final double MAX_RUN_STEPS = 1 << 27;

  private static final Pattern JARGON =
      Pattern.compile("java\\.[a-z]+\\.[A-Z]|Exception\\b|: null$");

  /** How far a mutant came. */
  enum Outcome {
    /** It is not well-formed. */
    UNREAD,
    /** It parses, and a later check refused it. */
    REFUSED,
    /** It became Java source, or for an array a tensor. */
    ACCEPTED,
    /**
     * Its source was compiled too, but the model is too large to run here or refused its inputs.
     */
    COMPILED,
    /** It ran. */
    RAN
  }

  private final Mutant mutant;
  private final Path file;
  private Outcome outcome = Outcome.UNREAD;

  private Attempt(Mutant mutant, Path file) {
    this.mutant = mutant;
    this.file = file;
  }

  /** Tries a mutant that has been written to {@code file}. */
  static Outcome of(Mutant mutant, Path file, CompileOptions options, boolean runs) {
    Attempt attempt = new Attempt(mutant, file);
    try {
      attempt.proceed(options, runs);
    } catch (IngotException e) {
      // A running model knows nodes and inputs, and no longer the file.
      boolean placed =
          e.getMessage().contains(file.toString()) || attempt.outcome == Outcome.COMPILED;
      if (!placed || JARGON.matcher(e.getMessage()).find()) {
        throw new AssertionError("an unclear message: " + e.getMessage(), e);
      }
    }
    return attempt.outcome == Outcome.UNREAD && attempt.parses()
        ? Outcome.REFUSED
        : attempt.outcome;
  }

  private boolean parses() {
    try {
      switch (mutant.kind()) {
        case ONNX -> ModelProto.read(file);
        case IR -> new Syntax(SourceText.read(file)).parser(IrLexer::new, IrParser::new).graph();
        case PAT ->
            new Syntax(SourceText.read(file)).parser(RulesLexer::new, RulesParser::new).file();
        case NPY -> Npy.read(file);
      }
      return true;
    } catch (IngotException | IOException malformed) {
      return false;
    }
  }

  private void proceed(CompileOptions options, boolean runs) {
    switch (mutant.kind()) {
      case ONNX, IR -> compile(ModelFile.read(file), options, runs);
      case PAT -> {
        SourceText graph = new SourceText(file + ".ir", mutant.graph());
        compile(
            new ModelFile.IrText(GraphParser.parse(graph, file.getParent())),
            options.withPatterns(file),
            runs);
      }
      case NPY -> {
        Tensor tensor = Npy.read(file);
        outcome = Outcome.ACCEPTED;
        Npy.write(file, tensor);
        if (!Npy.read(file).equals(tensor)) {
          throw new AssertionError(tensor + " is not read as it was written");
        }
      }
    }
  }

  private void compile(ModelFile model, CompileOptions options, boolean runs) {
    outcome = Outcome.REFUSED;
    Compilation compilation = Ingot.compile(model, options);
    Graph graph = compilation.inspection().graph();
    ModelName name = ModelName.forGraph(graph.name());
    WeightLayout weights = WeightLayout.of(graph, "weights", initializer -> true);
    PlanGraph plan = new PlanGraph(graph);
    ModelClass.write(
        plan,
        SizeChecks.onEntry(compilation.inspection().graph(Stage.IMPORTED)),
        name,
        weights,
        plan.gpuSchedule(),
        Optional.empty(),
        Optional.empty(),
        new TreeMap<>());
    outcome = Outcome.ACCEPTED;
    if (runs) {
      compilation.source();
      try {
        GraphParser.parse(Printer.print(graph));
      } catch (IngotException e) {
        throw new AssertionError("the last stage does not parse back", e);
      }
      outcome = Outcome.COMPILED;
      run(compilation, graph);
    }
  }

  /** Takes 64 for each size that the data decides. A loop without a limit may never end. */
  private static double steps(Graph graph) {
    double steps = 0;
    for (Node node : graph.nodes()) {
      double rounds =
          node.definition() instanceof WhileLoop loop
              ? loop.header()
                  .limit()
                  .map(limit -> limit.isConstant() ? (double) Math.max(limit.value(), 0) : 64)
                  .orElse(MAX_RUN_STEPS)
              : 1;
      steps += node.subgraphs().stream().mapToDouble(inner -> rounds * (1000 + steps(inner))).sum();
      steps += node.symbols().isEmpty() ? EvaluationCost.of(node).steps() : elements(node);
    }
    return steps;
  }

  private static double elements(Node node) {
    return node.type().shape().stream()
        .mapToDouble(size -> size.isConstant() ? (double) size.value() : 64)
        .reduce(1, (a, b) -> a * b);
  }

  private void run(Compilation compilation, Graph graph) {
    Map<String, Long> sizes = new HashMap<>();
    for (Node input : graph.inputs()) {
      input.type().shape().forEach(size -> size.symbols().forEach(symbol -> sizes.put(symbol, 6L)));
    }
    Bindings bindings = new Bindings(sizes, Map.of(), Map.of());
    if (steps(bindings.applyTo(graph)) <= MAX_RUN_STEPS) {
      try (Model model = compilation.load(LoadOptions.defaults().withThreads(1))) {
        model.run(SampleInputs.complete(graph, Map.of(), bindings));
        outcome = Outcome.RAN;
      }
    }
  }
}
