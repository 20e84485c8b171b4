package dev.ingot.compiler.onnx.importer;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * ONNX's broadcasting, in which a symbolic size that is 1 in a call stretches. The IR's ops stretch
 * only the number 1, so an operand that may need more gets an {@code expand}.
 *
 * <p>An {@code expand} of a kernel's result keeps it from fusing. Where a later op shows that an
 * operand cannot have been stretched, as the matmul with the values shows of attention's scores,
 * this remembers it, and the model is imported again without that {@code expand}.
 */
public final class Broadcasting {
  /** For a size, those that stretch to it in any call that succeeds. */
  private final Map<Dim, Set<Dim>> absorbed = new HashMap<>();

  /** The sizes made so far that may be either of two others. */
  private final Set<Dim> open = new LinkedHashSet<>();

  private boolean learnt;

  /** Tells whether something was learnt since the last time, so that another import is simpler. */
  boolean takeLearnt() {
    boolean answer = learnt;
    learnt = false;
    return answer;
  }

  /** Returns the operands of {@code op}, expanded on each symbolic axis that may stretch. */
  List<Node> stretch(Op op, List<Node> operands, Emitter ir) {
    if (op instanceof Binary || op == Conversion.WHERE) {
      return stretch(operands, 0, ir);
    }
    return (op == Matmul.MATMUL || op == Matmul.MATMUL_INTEGER) && operands.size() >= 2
        ? Lists.concat(stretch(operands.subList(0, 2), 2, ir), Lists.from(operands, 2))
        : operands;
  }

  private List<Node> stretch(List<Node> operands, int matrixAxes, Emitter ir) {
    List<Node> stretched = new ArrayList<>(operands);
    for (int i = 0; i < operands.size(); i++) {
      TensorType type = operands.get(i).type();
      TensorType target = type;
      for (int back = matrixAxes + 1; back <= type.rank(); back++) {
        Dim size = type.size(-back);
        if (!size.isConstant() && ir.algebra().mayBeOne(size)) {
          target = target.withSize(-back, joined(size, operands, back, ir));
        }
      }
      if (!target.equals(type)) {
        stretched.set(i, ir.expand(operands.get(i), target.shape()));
      }
    }
    return stretched;
  }

  private Dim joined(Dim size, List<Node> operands, int back, Emitter ir) {
    return operands.stream()
        .map(Node::type)
        .filter(type -> type.rank() >= back)
        .map(type -> type.size(-back))
        .reduce(size, (a, b) -> join(a, b, ir));
  }

  /** Returns the size to which two broadcast, or {@code a} if they must be equal. */
  public Dim join(Dim a, Dim b, Emitter ir) {
    if (b.is(1) || absorbs(a, b)) {
      return a;
    }
    if (a.is(1) || absorbs(b, a)) {
      return b;
    }
    if (areRelated(a, b) || !ir.algebra().mayBeOne(a)) {
      return a;
    }
    if (!ir.algebra().mayBeOne(b)) {
      return b;
    }
    Dim either = Dim.broadcast(List.of(a, b));
    open.add(either);
    return either;
  }

  /** Takes note of the sizes that a new node needs to be equal. */
  public void observe(Node node) {
    if (open.isEmpty() || node.is(Movement.EXPAND)) {
      return;
    }
    for (Requirement requirement : node.requirements()) {
      if (requirement.relation() == Requirement.Relation.EQUAL) {
        learn(requirement.left(), requirement.right());
        learn(requirement.right(), requirement.left());
      }
    }
  }

  /** Learns from {@code c * broadcast(a, b) = c * a} that {@code a} absorbs {@code b}. */
  private void learn(Dim left, Dim right) {
    for (Dim either : open) {
      List<Dim> members = either.broadcastMembers();
      left.dividedExactly(either)
          .flatMap(right::dividedExactly)
          .filter(size -> members.containsAll(size.broadcastMembers()))
          .ifPresent(
              size ->
                  learnt |= absorbed.computeIfAbsent(size, any -> new HashSet<>()).addAll(members));
    }
  }

  private boolean absorbs(Dim size, Dim other) {
    List<Dim> members = size.broadcastMembers();
    Set<Dim> covered = new HashSet<>(members);
    covered.addAll(absorbed.getOrDefault(size, Set.of()));
    members.forEach(member -> covered.addAll(absorbed.getOrDefault(member, Set.of())));
    return covered.containsAll(other.broadcastMembers());
  }

  /**
   * Sizes computed from the same symbols, such as the two of a skip connection, are meant to be
   * equal.
   */
  private static boolean areRelated(Dim a, Dim b) {
    return a.symbols().equals(b.symbols())
        && a.broadcastMembers().size() == 1
        && b.broadcastMembers().size() == 1;
  }
}
