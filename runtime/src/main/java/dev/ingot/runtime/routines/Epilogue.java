package dev.ingot.runtime.routines;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Call;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Formula;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.x86.Place.Memory;
import dev.ingot.runtime.x86.Place.Register;
import dev.ingot.runtime.x86.Place.Vector;
import dev.ingot.runtime.x86.ScalarOp;
import dev.ingot.runtime.x86.VectorOp;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a routine does with a result in registers: it applies a chain and stores the outcome. The
 * routine's first addresses are those of the result and the operands. It changes RAX.
 *
 * @param type {@code f32}, {@code bool}, or an 8-bit type at whose bounds the values stop
 * @param operands those of the post-ops, whose columns are adjacent or all one float
 */
public record Epilogue(
    ElementType type, Strides result, List<PostOp> postOps, List<Strides> operands) {

  private static final Register POINTER = Register.RAX;

  /** Tells whether epilogues have code for a function of floats. */
  public static boolean computes(Call call) {
    if (call.op() instanceof Unary function) {
      return Functions.has(function);
    }
    if (call.op() instanceof Binary function) {
      return Functions.has(function);
    }
    return call.op() == Lowered.AFFINE
        || (call.op() instanceof Composite composite && FormulaCode.has(composite.formula(call)));
  }

  /** Returns the epilogue that only stores floats. */
  public static Epilogue storing(Strides result) {
    return new Epilogue(ElementType.F32, result, List.of(), List.of());
  }

  /** Returns this epilogue after one more post-op, which has no operand. */
  public Epilogue after(PostOp first) {
    return new Epilogue(
        type, result, Stream.concat(Stream.of(first), postOps.stream()).toList(), operands);
  }

  /**
   * Returns this epilogue after one more function, whose operand's address follows the result's.
   */
  public Epilogue after(Binary function, Strides operand) {
    return after(PostOp.binary(function, false), operand);
  }

  /** Returns this epilogue after one more post-op, whose operand's address follows the result's. */
  public Epilogue after(PostOp first, Strides operand) {
    return new Epilogue(
            type, result, postOps, Stream.concat(Stream.of(operand), operands.stream()).toList())
        .after(first);
  }

  /** See {@link Strides#withinLine}. */
  public Epilogue withinLine() {
    return new Epilogue(
        type, result.withinLine(), postOps, operands.stream().map(Strides::withinLine).toList());
  }

  /** Returns the place of the routine's own address number {@code index}. */
  Memory addressAfter(Code code, int index) {
    return code.address(1 + operands.size() + index);
  }

  /** Begins sums. If the chain starts with an addition they begin at its operand, which is free. */
  void beginSums(Code code, List<Cell> cells) {
    if (!startsWithSum()) {
      cells.forEach(cell -> code.fill(cell.register(), 0));
      return;
    }
    Strides strides = operands.get(0);
    code.load(POINTER, code.address(1));
    for (Cell cell : cells) {
      code.emit(loading(strides), cell.register(), POINTER.at(cell.offset(strides)));
    }
  }

  /** Finishes what {@link #beginSums} began. */
  void finishSums(Code code, List<Cell> cells) {
    finish(code, cells, startsWithSum() ? 1 : 0);
  }

  void finish(Code code, List<Cell> cells) {
    finish(code, cells, 0);
  }

  /** Asks for the memory that {@link #finish} will touch, so that it arrives during the sums. */
  void prefetch(Code code, List<Cell> cells) {
    for (int i = 0; i <= operands.size(); i++) {
      Strides strides = i == 0 ? result : operands.get(i - 1);
      if (strides.row() != 0 && strides.column() != 0) {
        code.load(POINTER, code.address(i));
        for (Cell cell : cells) {
          if (cell.column() * strides.column() % Dispatcher.LINE_BYTES == 0) {
            code.assembler().emit(ScalarOp.Single.PREFETCH_TO_L1, POINTER.at(cell.offset(strides)));
          }
        }
      }
    }
  }

  /** Moves the addresses of the result and the operands on. */
  void advance(Code code, long lines, long rows, long columns) {
    code.add(code.address(0), result.offset(lines, rows, columns));
    for (int i = 0; i < operands.size(); i++) {
      code.add(code.address(1 + i), operands.get(i).offset(lines, rows, columns));
    }
  }

  private boolean startsWithSum() {
    return !postOps.isEmpty() && postOps.get(0).op() == Binary.ADD;
  }

  private void finish(Code code, List<Cell> cells, int done) {
    Functions functions = new Functions(code);
    int operand = done;
    List<Vector> values = cells.stream().map(Cell::register).toList();
    for (PostOp postOp : postOps.subList(done, postOps.size())) {
      Call call = postOp.call();
      if (call.op() instanceof Binary function) {
        combine(code, functions, function, postOp.reversed(), operand, cells);
      } else if (call.op() instanceof Unary) {
        functions.apply(call, values);
      } else if (call.op() == Lowered.AFFINE) {
        functions.affine(values, call.get(Lowered.SCALE), call.get(Lowered.SHIFT));
      } else if (call.op() == Lowered.POWER) {
        values.forEach(value -> functions.power(value, call.get(Lowered.EXPONENT)));
      } else if (call.op() == Lowered.MASKED_FILL) {
        keep(code, functions, call.get(Lowered.FILL), operand, cells);
      } else if (call.op() instanceof Composite composite) {
        Formula formula = composite.formula(call);
        values.forEach(value -> FormulaCode.apply(code, formula, value));
      } else if (call.op() == Conversion.WHERE) {
        choose(code, functions, operand, cells);
      } else {
        throw new IllegalArgumentException("no code is generated for " + call.op());
      }
      operand += postOp.arity() - 1;
    }
    code.load(POINTER, code.address(0));
    cells.forEach(cell -> store(code, cell));
  }

  private void combine(
      Code code,
      Functions functions,
      Binary function,
      boolean reversed,
      int operand,
      List<Cell> cells) {
    Strides strides = operands.get(operand);
    Vector repeated = code.temporary(Code.TEMPORARIES - 1);
    code.load(POINTER, code.address(1 + operand));
    Memory loaded = null;
    for (Cell cell : cells) {
      Memory place = POINTER.at(cell.offset(strides));
      if (strides.column() == 0 && !place.equals(loaded)) {
        code.emit(VectorOp.BROADCAST, repeated, place);
        loaded = place;
      }
      functions.combine(
          function, reversed, cell.register(), strides.column() == 0 ? repeated : place);
    }
  }

  private void choose(Code code, Functions functions, int first, List<Cell> cells) {
    for (Cell cell : cells) {
      for (int i = 0; i < 2; i++) {
        Strides strides = operands.get(first + i);
        code.load(POINTER, code.address(1 + first + i));
        code.emit(loading(strides), code.temporary(1 + i), POINTER.at(cell.offset(strides)));
      }
      functions.choose(cell.register(), code.temporary(1), code.temporary(2));
    }
  }

  private void keep(Code code, Functions functions, float fill, int operand, List<Cell> cells) {
    Strides strides = operands.get(operand);
    Vector chosen = code.temporary(1);
    code.load(POINTER, code.address(1 + operand));
    for (Cell cell : cells) {
      code.emit(loading(strides), chosen, POINTER.at(cell.offset(strides)));
      functions.choose(chosen, cell.register(), code.constant(fill));
      code.load(cell.register(), chosen);
    }
  }

  private static VectorOp loading(Strides operand) {
    return operand.column() == 0 ? VectorOp.BROADCAST : VectorOp.LOAD;
  }

  private void store(Code code, Cell cell) {
    Memory target = POINTER.at(cell.offset(result));
    Vector value = cell.register();
    if (type == ElementType.F32) {
      code.store(target, value, cell.lanes());
      return;
    }
    boolean signed = type == ElementType.I8;
    code.emit(VectorOp.MAX, value, value, code.constant(signed ? Byte.MIN_VALUE : 0));
    code.emit(VectorOp.MIN, value, value, code.constant(signed ? Byte.MAX_VALUE : 255));
    code.emit(VectorOp.TO_INTS, value, value);
    code.storeBytes(target, value, cell.lanes(), signed);
  }
}
