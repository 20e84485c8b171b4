package dev.ingot.compiler.viewer;

import dev.ingot.compiler.viewer.Page.Abbreviation;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Short names for symbols such as {@code p2o.DynamicDimension.0}, which would crowd out a shape.
 */
final class Symbols {
  private static final int LONGEST_KEPT = 16;

  private final Map<String, Dim> replacements = new HashMap<>();
  private final List<Abbreviation> abbreviations = new ArrayList<>();

  Symbols(Graph graph) {
    Set<String> symbols = new LinkedHashSet<>();
    graph
        .inputs()
        .forEach(input -> input.type().shape().forEach(dim -> symbols.addAll(dim.symbols())));
    int serial = 0;
    for (String symbol : symbols) {
      if (symbol.length() > LONGEST_KEPT) {
        String brief;
        do {
          brief = "d" + serial++;
        } while (symbols.contains(brief));
        replacements.put(symbol, Dim.symbol(brief));
        abbreviations.add(new Abbreviation(brief, symbol));
      }
    }
  }

  String abbreviate(TensorType type) {
    return type.substitute(replacements).toString();
  }

  List<Abbreviation> abbreviations() {
    return List.copyOf(abbreviations);
  }
}
