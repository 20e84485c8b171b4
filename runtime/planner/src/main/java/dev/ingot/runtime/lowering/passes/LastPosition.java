package dev.ingot.runtime.lowering.passes;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Gated;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueSource;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Cuts an output down to its last position, and with it each kernel that works row by row and that
 * nothing else needs. For a prompt that spares all but one row of the logits, and of the last
 * layer's feed-forward part. A row is a run along the last axis.
 */
public final class LastPosition {
  /** The values of which some reader needs more than the last row. */
  private final Set<Value> wholes = new HashSet<>();

  /** The last row of each value that is computed no further. */
  private final Map<Value, Value> rows = new HashMap<>();

  private LastPosition() {}

  /** Leaves the program as it is unless the output has several positions and a batch of one. */
  public static Program of(Program program, int output) {
    Dims shape = program.outputs().get(output).shape();
    return shape.dropLast(2).symProduct().is(1) && shape.symFromEnd(2).exceeds(1)
        ? new LastPosition().cut(program, output)
        : program;
  }

  /** As the other method, for the output that has one of {@code names}, if there is one. */
  public static Program of(Program program, List<String> names) {
    for (int i = 0; i < program.outputs().size(); i++) {
      Value output = program.outputs().get(i);
      for (String name : names) {
        if (output.origin() instanceof ValueSource.Viewed
            ? program.views().contains(new Program.ViewNode(name, output))
            : output.name().equals(name)) {
          return of(program, i);
        }
      }
    }
    return program;
  }

  private Program cut(Program program, int output) {
    for (int i = 0; i < program.outputs().size(); i++) {
      read(program.outputs().get(i), i == output);
    }
    Set<Value> narrowed = new HashSet<>();
    for (int i = program.nodes().size() - 1; i >= 0; i--) {
      ProgramNode node = program.nodes().get(i);
      int byRow = wholes.contains(node.result()) ? 0 : operandsReadByRow(node);
      if (byRow > 0) {
        narrowed.add(node.result());
      }
      List<Value> operands = node.operands();
      for (int k = 0; k < operands.size(); k++) {
        read(operands.get(k), k < byRow || (byRow > 0 && k >= node.operation().operands().size()));
      }
    }
    List<ProgramNode> nodes = new ArrayList<>();
    for (ProgramNode node : program.nodes()) {
      nodes.add(narrowed.contains(node.result()) ? narrow(node) : node);
    }
    List<Value> outputs = new ArrayList<>(program.outputs());
    outputs.set(output, lastRow(outputs.get(output)));
    List<Program.ViewNode> views = new ArrayList<>();
    for (Program.ViewNode view : program.views()) {
      Value row = rows.get(view.value().root());
      views.add(row == null ? view : new Program.ViewNode(view.name(), row));
    }
    return new Program(
        program.inputs(), nodes, outputs, program.precision(), views, program.states());
  }

  private void read(Value value, boolean lastRowOnly) {
    Value base = value;
    while (base.origin() instanceof ValueSource.Viewed view && keepsRows(base)) {
      base = view.base();
    }
    if (!lastRowOnly || base.origin() instanceof ValueSource.Viewed) {
      wholes.add(value.root());
    }
  }

  /** Tells whether the last row of a view comes from the last row of its base. */
  private static boolean keepsRows(Value view) {
    if (view.origin() instanceof ValueSource.Reshaped reshaped) {
      Value base = reshaped.base();
      return view.rank() > 0
          && base.rank() > 0
          && view.shape().symFromEnd(1).is(base.shape().symFromEnd(1));
    }
    return view.origin() instanceof ValueSource.Sliced slice && slice.axis() == view.rank() - 1;
  }

  /**
   * Counts the first operands of which each row of the result reads only the same row. With 0 the
   * kernel does not work row by row.
   */
  private static int operandsReadByRow(ProgramNode node) {
    Operation operation = node.operation();
    Op op = operation.op();
    if (node.result().rank() < 2
        || node.result().shape().hasZero()
        || node.postOps().stream().anyMatch(postOp -> postOp.transposition().isPresent())) {
      return 0;
    }
    if (op instanceof UnaryFunction || op instanceof Binary) {
      return operation.operands().size();
    }
    return mapsRows(operation) ? 1 : 0;
  }

  /** Tells whether all rows of the first operand meet the same other operands. */
  private static boolean mapsRows(Operation operation) {
    Op op = operation.op();
    if (op == Matmul.MATMUL || op == Matmul.MATMUL_INTEGER) {
      return operation.operand(1).rank() == 2
          && (op == Matmul.MATMUL || operation.operand(2).shape().symProduct().is(1))
          && (op == Matmul.MATMUL || operation.operand(3).rank() <= 2);
    }
    return op == Matmul.LINEAR
        || op instanceof Gated
        || op == Compression.COMPRESSED_LINEAR
        || op == Normalization.LAYER_NORM
        || op == Normalization.RMS_NORM;
  }

  private ProgramNode narrow(ProgramNode node) {
    Operation operation = node.operation();
    List<Value> operands = new ArrayList<>(operation.operands());
    for (int i = operandsReadByRow(node) - 1; i >= 0; i--) {
      operands.set(i, lastRow(operands.get(i)));
    }
    List<BoundPostOp<Value>> postOps = new ArrayList<>();
    node.postOps().forEach(postOp -> postOps.add(postOp.map(this::lastRow)));
    Dims shape = oneRow(node.result());
    Value row = Value.computed(node.name(), new ValueType(node.result().elementType(), shape));
    rows.put(node.result(), row);
    return node.with(new Operation(operation.call(), List.copyOf(operands), shape), postOps, row);
  }

  private Value lastRow(Value value) {
    if (!rows.containsKey(value.root())) {
      Value row = value;
      for (int axis = 0; axis < value.rank() - 1; axis++) {
        if (value.shape().exceeds(axis, 1)) {
          row = row.sliced(axis, value.symSize(axis).minus(SymInt.ONE), 1, 1);
        }
      }
      return row;
    }
    if (value.origin() instanceof ValueSource.Sliced slice) {
      return lastRow(slice.base())
          .sliced(slice.axis(), slice.start(), value.symSize(slice.axis()), slice.step());
    }
    if (value.origin() instanceof ValueSource.Viewed view) {
      return lastRow(view.base()).reshaped(oneRow(value).toList().toArray(new Number[0]));
    }
    return rows.getOrDefault(value, value);
  }

  private static Dims oneRow(Value value) {
    return value.shape().from(value.rank() - 1).raisedTo(value.rank());
  }
}
