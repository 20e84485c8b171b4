package dev.ingot.compiler.inspect;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.staging.Links;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The forms in which a compilation's last stage can be shown. Each prints as its file extension.
 */
public enum Format {
  /** The text IR, which parses back, or for the planned stage a list of steps. */
  IR(Format::text),
  /** Nodes, remarks and steps, for tools. */
  JSON(JsonReport::render),
  /** For Graphviz. */
  DOT(DotReport::render),
  /** One page for a browser, which needs no network and steps through the earlier stages too. */
  HTML(inspection -> inspection.page(List.of()));

  private final Function<Inspection, String> renderer;

  Format(Function<Inspection, String> renderer) {
    this.renderer = renderer;
  }

  /** Returns the text of the last stage. */
  public String render(Inspection inspection) {
    return renderer.apply(inspection);
  }

  /**
   * Writes a file. The IR gets its weights file beside it, so that it can be compiled from there.
   */
  public void write(Inspection inspection, Path file) {
    if (this != IR || inspection.lastStage() == Stage.PLANNED) {
      AtomicFile.write(file, render(inspection));
      return;
    }
    Graph graph = inspection.graph();
    String stem = Objects.toString(file.getFileName()).replaceFirst("\\.ir$", "");
    Predicate<Initializer> stored =
        source -> source.needsWeightsFile() || source instanceof Initializer.NpyFile;
    // A name from the contents keeps this file from changing the weights of an earlier text.
    String name =
        "%s-%08x.weights".formatted(stem, WeightLayout.of(graph, stem, stored).checksum());
    WeightLayout weights = WeightLayout.of(graph, name, stored);
    if (!weights.isEmpty()) {
      // A text finds its weights beside the name that it is read by, which may be a link's.
      for (Path text : new LinkedHashSet<>(List.of(file, target(file)))) {
        AtomicFile.writeLike(
            file,
            text.resolveSibling(weights.fileName()),
            out -> {
              try (InputStream in = weights.open()) {
                in.transferTo(out);
              }
            });
      }
    }
    AtomicFile.write(file, Printer.print(graph, weights));
  }

  private static String text(Inspection inspection) {
    Graph graph = inspection.graph();
    return inspection
        .plannedStage()
        .map(plan -> PlanText.render(graph.name(), plan))
        .orElseGet(() -> Printer.print(graph));
  }

  private static Path target(Path file) {
    try {
      return Links.follow(file);
    } catch (IOException e) {
      throw IngotException.writing(file, e);
    }
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
