package dev.ingot.ir.graph;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Names;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** What can be told of one result of a {@link Control} from its subgraphs. */
record ResultShape(ElementType element, List<Extent> axes) {
  /**
   * The size of one axis.
   *
   * @param known the size, if it does not depend on what has run
   * @param source is equal for two axes that are sure to be equal
   */
  record Extent(Optional<Dim> known, Object source) {
    /** Returns the extent of a size, which is not known if it has a {@code local} symbol. */
    static Extent of(Dim size, Set<String> local) {
      return new Extent(
          Optional.of(size).filter(any -> Collections.disjoint(size.symbols(), local)), size);
    }
  }

  /** Returns types for these results, with a new symbol for each size that is not known. */
  static List<TensorType> declare(List<ResultShape> shapes, Supplier<String> newSymbol) {
    Map<Object, Dim> symbols = new HashMap<>();
    List<TensorType> types = new ArrayList<>();
    for (ResultShape shape : shapes) {
      List<Dim> sizes = new ArrayList<>();
      for (Extent axis : shape.axes) {
        sizes.add(
            axis.known.isPresent()
                ? axis.known.get()
                : symbols.computeIfAbsent(axis.source, any -> Dim.symbol(newSymbol.get())));
      }
      types.add(new TensorType(shape.element, sizes));
    }
    return types;
  }

  /** Checks the types that are declared for these results, and returns their new symbols. */
  static Set<String> newSymbols(List<ResultShape> shapes, List<TensorType> declared) {
    if (shapes.size() != declared.size() || shapes.isEmpty()) {
      throw new TypeException(
          "%d results are declared, but %d are yielded".formatted(declared.size(), shapes.size()));
    }
    Map<String, Object> sources = new HashMap<>();
    Set<String> symbols = new LinkedHashSet<>();
    for (int i = 0; i < shapes.size(); i++) {
      ResultShape shape = shapes.get(i);
      TensorType type = declared.get(i);
      String subject = "result " + (i + 1) + " is declared as " + type;
      if (type.element() != shape.element || type.rank() != shape.axes.size() || type.isRagged()) {
        throw new TypeException(
            "%s, but is %s of rank %d".formatted(subject, shape.element, shape.axes.size()));
      }
      for (int axis = 0; axis < type.rank(); axis++) {
        Extent extent = shape.axes.get(axis);
        if (!extent.known.equals(Optional.of(type.size(axis)))) {
          String symbol = symbolFor(extent, type.size(axis), subject + ", but axis " + axis);
          if (!sources.computeIfAbsent(symbol, any -> extent.source).equals(extent.source)) {
            throw new TypeException(
                subject + ", but " + Names.print(symbol) + " is a size that may differ from it");
          }
          symbols.add(symbol);
        }
      }
    }
    return symbols;
  }

  private static String symbolFor(Extent extent, Dim declared, String subject) {
    String truth =
        extent.known.map(size -> " is " + size).orElse(" varies, so it needs a new symbol");
    return declared.symbolName().orElseThrow(() -> new TypeException(subject + truth));
  }
}
