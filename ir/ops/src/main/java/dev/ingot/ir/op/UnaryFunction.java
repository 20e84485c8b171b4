package dev.ingot.ir.op;

import java.util.List;

/** An op that is a function of one element, and whose attributes are floats. */
public sealed interface UnaryFunction extends Op permits Unary, Composite {
  /** Returns the attributes, in order. */
  List<Attribute<Float>> parameters();

  /** Returns the attribute at {@code index} of a call of this op, or zero if it has fewer. */
  default float parameter(OpCall call, int index) {
    return index < parameters().size() ? call.get(parameters().get(index)) : 0;
  }

  /** Returns a call with {@code values} for the first attributes. */
  default OpCall with(float... values) {
    OpCall call = OpCall.of(this);
    for (int i = 0; i < values.length; i++) {
      call = call.with(parameters().get(i), values[i]);
    }
    return call;
  }
}
