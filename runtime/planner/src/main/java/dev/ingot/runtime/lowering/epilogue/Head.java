package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Fused;
import dev.ingot.runtime.primitive.PrimitiveOp;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.tensor.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A primitive before it has any post-ops. */
public record Head(PrimitiveOp computation, Map<Role, Argument> arguments, Target target) {
  PrimitiveRequest request(List<Fused> postOps, ElementType resultType) {
    Map<Role, Descriptor> descriptors = new HashMap<>();
    arguments.forEach((role, argument) -> descriptors.put(role, argument.descriptor()));
    descriptors.put(Role.RESULT, Descriptor.of(target.described().with(resultType)));
    return new PrimitiveRequest(computation, descriptors, postOps);
  }

  PrimitiveRequest bareRequest() {
    return request(List.of(), target.layout().type());
  }

  /** Tells whether the result is a sum of products, to which a residual can be added in place. */
  boolean accumulates() {
    return computation instanceof PrimitiveOp.Convolve || computation instanceof PrimitiveOp.Gemm;
  }

  /** Tells whether the result may take the place of the source. */
  boolean runsInPlace() {
    return computation instanceof PrimitiveOp.Eltwise
        || computation instanceof PrimitiveOp.Arithmetic
        || computation instanceof PrimitiveOp.Softmax
        || computation instanceof PrimitiveOp.Normalize;
  }
}
