package dev.ingot.compiler.random;

import static dev.ingot.ir.op.Attributes.AXIS;
import static dev.ingot.ir.op.Attributes.SIZE;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.Tensor;
import java.util.List;

/** Keeps a part of an axis whose length an input decides, which may be none of it. */
final class ComputedSizeSteps {
  private final Sketch s;
  private int serial;

  ComputedSizeSteps(Sketch sketch) {
    this.s = sketch;
  }

  void step() {
    Node x = s.value();
    if (x.type().rank() == 0) {
      return;
    }
    int axis = s.pick(0, s.between(0, x.type().rank() - 1));
    int length = (int) s.valueOf(x).size(axis);
    serial++;
    Node part = s.chance(0.5) ? selected(x, axis, length) : leading(x, axis, length);
    s.attempt(() -> part);
  }

  private Node selected(Node x, int axis, int length) {
    boolean[] kept = new boolean[length];
    for (int i = 0; i < length; i++) {
      kept[i] = s.chance(0.7);
    }
    Node mask = s.input("mask" + serial, Tensor.of(kept, length));
    Dim count = s.defineSize("k" + serial, Node.call(DataDependent.COUNT_NONZERO, mask));
    Node places = Node.call(OpCall.of(DataDependent.NONZERO).with(SIZE, count), mask);
    return Node.call(
        OpCall.of(Indexing.GATHER).with(AXIS, axis),
        x,
        Node.call(OpCall.reshape(List.of(count)), places));
  }

  private Node leading(Node x, int axis, int length) {
    Node given = s.input("count" + serial, Tensor.of(new long[] {s.between(0, length)}));
    Dim count = s.defineSize("k" + serial, given);
    return Node.call(OpCall.of(Movement.SLICE).with(AXIS, axis).with(SIZE, count), x);
  }
}
