package dev.ingot.runtime.jit;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Formula;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.isa.Place.Memory;
import dev.ingot.runtime.isa.Place.Register;
import dev.ingot.runtime.isa.Place.Vector;
import dev.ingot.runtime.isa.UnaryVectorOp;
import dev.ingot.runtime.isa.VectorLoad;
import dev.ingot.runtime.isa.VectorOp;
import dev.ingot.tensor.ElementType;
import java.util.List;

/** Emits an {@link Epilogue}, whose strides may be size arguments. Its code changes R0. */
public record EpilogueCode(
    ElementType type,
    StrideSizes result,
    List<PostOp> postOps,
    List<StrideSizes> operands,
    List<ElementType> operandTypes) {

  private static final Register POINTER = Register.R0;

  /** Passes the strides of lines and of rows. */
  public static EpilogueCode of(SizeArguments sizes, Epilogue epilogue) {
    return of(sizes, epilogue, true);
  }

  /** Passes only the strides of lines, which saves an addition for each pixel. */
  public static EpilogueCode ofImages(SizeArguments sizes, Epilogue epilogue) {
    return of(sizes, epilogue, false);
  }

  private static EpilogueCode of(SizeArguments sizes, Epilogue epilogue, boolean passesRows) {
    StrideSizes[] operands = new StrideSizes[epilogue.operands().size()];
    for (int i = 0; i < operands.length; i++) {
      Strides strides = epilogue.operands().get(i).strides();
      operands[i] = passesRows ? sizes.pass(strides) : sizes.passLines(strides);
    }
    StrideSizes result =
        passesRows ? sizes.pass(epilogue.result()) : sizes.passLines(epilogue.result());
    return new EpilogueCode(
        epilogue.type(),
        result,
        epilogue.postOps(),
        List.of(operands),
        epilogue.operands().stream().map(Epilogue.Input::type).toList());
  }

  /** Returns the place of the JIT kernel's own address number {@code index}. */
  public Memory addressAfter(Code code, int index) {
    return code.address(1 + operands.size() + index);
  }

  /** Begins sums. If the first post-op is an addition they begin at its operand, which is free. */
  public void beginSums(Code code, List<TileRegister> cells) {
    if (!startsWithSum()) {
      cells.forEach(cell -> code.fill(cell.register(), 0));
      return;
    }
    TilePointer addend = operand(code, 0);
    for (TileRegister cell : cells) {
      code.load(loading(0), cell.register(), addend.at(cell));
    }
  }

  /** Finishes what {@link #beginSums} began. */
  public void finishSums(Code code, List<TileRegister> cells) {
    finish(code, cells, startsWithSum() ? 1 : 0);
  }

  public void finish(Code code, List<TileRegister> cells) {
    finish(code, cells, 0);
  }

  /** Asks for the memory that {@link #finish} will touch, so that it arrives during the sums. */
  public void prefetch(Code code, List<TileRegister> cells) {
    for (int i = 0; i <= operands.size(); i++) {
      StrideSizes strides = i == 0 ? result : operands.get(i - 1);
      if (!strides.row().isZero() && !strides.column().isZero()) {
        TilePointer tile = TilePointer.load(code, POINTER, code.address(i), strides);
        for (TileRegister cell : cells) {
          if (cell.column() * strides.column().factor() % TaskDispatcher.LINE_BYTES == 0) {
            code.scalar().prefetchToL1(tile.at(cell));
          }
        }
      }
    }
  }

  /** Moves the addresses of the result and the operands on. */
  public void advance(Code code, KernelSize lines, KernelSize rows, KernelSize columns) {
    result.advance(code, code.address(0), lines, rows, columns);
    for (int i = 0; i < operands.size(); i++) {
      operands.get(i).advance(code, code.address(1 + i), lines, rows, columns);
    }
  }

  private boolean startsWithSum() {
    return !postOps.isEmpty()
        && postOps.get(0).op() == Binary.ADD
        && operandTypes.get(0) == ElementType.F32;
  }

  private void finish(Code code, List<TileRegister> cells, int done) {
    Functions functions = new Functions(code);
    int operand = done;
    List<Vector> values = cells.stream().map(TileRegister::register).toList();
    for (PostOp postOp : postOps.subList(done, postOps.size())) {
      OpCall call = postOp.call();
      if (call.op() instanceof Binary function) {
        combine(code, functions, function, postOp.reversed(), operand, cells);
      } else if (call.op() instanceof Unary) {
        functions.apply(call, values);
      } else if (call.op() == Lowered.AFFINE) {
        functions.affine(values, call.get(Lowered.SCALE), call.get(Lowered.SHIFT));
      } else if (call.op() == Lowered.POWER) {
        values.forEach(value -> functions.power(value, call.get(Lowered.EXPONENT)));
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
    TilePointer tile = TilePointer.load(code, POINTER, code.address(0), result);
    cells.forEach(cell -> store(code, cell, tile.at(cell)));
  }

  private void combine(
      Code code,
      Functions functions,
      Binary function,
      boolean reversed,
      int operand,
      List<TileRegister> cells) {
    StrideSizes strides = operands.get(operand);
    ElementType operandType = operandTypes.get(operand);
    boolean widens = operandType != ElementType.F32;
    boolean repeats = strides.column().isZero();
    Vector loaded = code.temporary(Code.TEMPORARIES - 1);
    TilePointer tile = operand(code, operand);
    TileRegister before = null;
    for (TileRegister cell : cells) {
      Memory place = tile.at(cell);
      if (widens) {
        code.load(
            operandType == ElementType.I8 ? VectorLoad.SIGNED_BYTES : VectorLoad.UNSIGNED_BYTES,
            loaded,
            place);
        code.emit(UnaryVectorOp.FROM_INTS, loaded, loaded);
      } else if (repeats && (before == null || !strides.sameRow(before, cell))) {
        code.broadcast(loaded, place);
      }
      functions.combine(function, reversed, cell.register(), widens || repeats ? loaded : place);
      before = cell;
    }
  }

  private void choose(Code code, Functions functions, int first, List<TileRegister> cells) {
    for (TileRegister cell : cells) {
      for (int i = 0; i < 2; i++) {
        code.load(loading(first + i), code.temporary(1 + i), operand(code, first + i).at(cell));
      }
      functions.choose(cell.register(), code.temporary(1), code.temporary(2));
    }
  }

  private TilePointer operand(Code code, int operand) {
    return TilePointer.load(code, POINTER, code.address(1 + operand), operands.get(operand));
  }

  private VectorLoad loading(int operand) {
    return operands.get(operand).column().isZero() ? VectorLoad.BROADCAST : VectorLoad.WHOLE;
  }

  private void store(Code code, TileRegister cell, Memory target) {
    Vector value = cell.register();
    if (type == ElementType.F32) {
      code.store(target, value, cell.lanes());
      return;
    }
    boolean signed = type == ElementType.I8;
    code.emit(VectorOp.MAX_NUMBER, value, value, code.constant(signed ? Byte.MIN_VALUE : 0));
    code.emit(VectorOp.MIN, value, value, code.constant(signed ? Byte.MAX_VALUE : 255));
    code.emit(UnaryVectorOp.TO_INTS, value, value);
    code.vector().storeBytes(target, value, cell.lanes(), signed);
  }
}
