package dev.ingot.codegen.cuda;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Loss;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Emits pointwise calls as C++, mostly by their namesakes in {@code pointwise.cuh}. */
final class PointwiseCode {
  private PointwiseCode() {}

  /** An expression of C++, and its type. */
  record Expression(String text, ElementType element) {}

  static boolean covers(Op op) {
    return op instanceof UnaryFunction
        || op instanceof Binary
        || op == Loss.SIGMOID_CROSS_ENTROPY
        || op == Loss.SQUARED_ERROR
        || op == Conversion.CAST
        || op == Conversion.WHERE
        || op == Conversion.QUANTIZE
        || op == Conversion.DEQUANTIZE;
  }

  static boolean divides(Op op) {
    return op == Binary.DIV || op == Binary.MOD || op == Binary.REM;
  }

  /** Computes a call in the current lane, and returns the variable that holds the result. */
  static Expression compute(KernelStruct k, OpCall call, List<Supplier<Expression>> operands) {
    return declare(k, call, operands.stream().map(Supplier::get).toList());
  }

  private static Expression declare(KernelStruct k, OpCall call, List<Expression> operands) {
    if (call.op() instanceof Composite composite) {
      return composite.expand(
          call,
          operands.get(0),
          value -> new Expression(k.text("$", value), ElementType.F32),
          (step, arguments) -> declare(k, step, arguments));
    }
    Expression value = emit(k, call, operands);
    return new Expression(k.let("$", value.text()), value.element());
  }

  private static Expression emit(KernelStruct k, OpCall call, List<Expression> operands) {
    Op op = call.op();
    List<String> in = new ArrayList<>(operands.stream().map(Expression::text).toList());
    ElementType element = operands.get(0).element();
    if (op == Conversion.CAST) {
      ElementType to = call.get(Attributes.TYPE);
      if (to.isHalf()) {
        return new Expression(k.text("op::round_$(f32($))", to, in.get(0)), ElementType.F32);
      }
      boolean truncates = element == ElementType.F32 && to.isInteger();
      return new Expression(k.text(truncates ? "$(op::whole($))" : "$($)", to, in.get(0)), to);
    }
    if (op instanceof Unary unary) {
      unary.parameters().forEach(parameter -> in.add(k.text("$", call.get(parameter))));
    }
    if (element.isInteger() && divides(op)) {
      in.set(1, "divisor(" + in.get(1) + ")");
    }
    return new Expression(applied(k, op, in), resultOf(op, operands));
  }

  private static String applied(KernelStruct k, Op op, List<String> in) {
    if (op == Unary.NOT) {
      return k.text("!$", in.get(0));
    }
    if (op == Binary.AND || op == Binary.OR || op == Binary.XOR) {
      return k.text(
          op == Binary.AND ? "$ && $" : op == Binary.OR ? "$ || $" : "$ != $", in.toArray());
    }
    if (op == Loss.SIGMOID_CROSS_ENTROPY) {
      return k.text("op::softplus($) - $ * $", in.get(0), in.get(0), in.get(1));
    }
    if (op == Loss.SQUARED_ERROR) {
      return k.text("op::squared($ - $)", in.toArray());
    }
    return k.text("op::$($)", op.mnemonic(), String.join(", ", in));
  }

  private static ElementType resultOf(Op op, List<Expression> operands) {
    if (op == Conversion.WHERE || op == Conversion.QUANTIZE) {
      return operands.get(2).element();
    }
    if (op == Conversion.DEQUANTIZE) {
      return ElementType.F32;
    }
    ElementType element = operands.get(0).element();
    return op instanceof Binary function ? function.resultType(element) : element;
  }
}
