package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.shape.KnownValues;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Makes up the symbols for sizes that depend on data, and the nodes that define them. */
public final class DataSymbols {
  private final Emitter ir;
  private final KnownValues known;
  private final Set<String> symbols = new HashSet<>();
  private final List<Node> definers = new ArrayList<>();

  DataSymbols(Emitter ir, KnownValues known) {
    this.ir = ir;
    this.known = known;
  }

  /** Keeps made-up symbols clear of those in {@code type}. */
  void reserve(TensorType type) {
    type.shape().forEach(size -> symbols.addAll(size.symbols()));
  }

  /** Makes up a symbol that the model does not have: {@code stem} and a number. */
  public String fresh(String stem) {
    int number = 1;
    while (!symbols.add(stem + number)) {
      number++;
    }
    known.recordComputed(stem + number);
    return stem + number;
  }

  /** Returns a new symbol, whose value is that of the {@code i64} scalar {@code count}. */
  Dim define(Node count) {
    Dim symbol = Dim.symbol(fresh("k"));
    definers.add(
        ir.call(OpCall.of(DataDependent.DEFINE_SIZE).with(Attributes.SIZE, symbol), count));
    return symbol;
  }

  /** Returns the {@code define_size} nodes made since the last time. No result leads to them. */
  List<Node> takeDefiners() {
    List<Node> taken = List.copyOf(definers);
    definers.clear();
    return taken;
  }
}
