package dev.ingot.runtime.lowering.chain;

import dev.ingot.runtime.primitive.Computation;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Fused;
import dev.ingot.runtime.primitive.Request;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.tensor.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A primitive before it has any post-ops. */
public record Head(Computation computation, Map<Role, Argument> arguments, Target target) {
  Request request(List<Fused> postOps, ElementType resultType) {
    Map<Role, Descriptor> descriptors = new HashMap<>();
    arguments.forEach((role, argument) -> descriptors.put(role, argument.descriptor()));
    descriptors.put(Role.RESULT, Descriptor.of(target.described().with(resultType)));
    return new Request(computation, descriptors, postOps);
  }

  Request bareRequest() {
    return request(List.of(), target.layout().type());
  }

  /** Tells whether the result is a sum of products, to which a residual can be added in place. */
  boolean accumulates() {
    return computation instanceof Computation.Convolve
        || computation instanceof Computation.Multiply;
  }

  /** Tells whether the result may take the place of the source. */
  boolean runsInPlace() {
    return computation instanceof Computation.Eltwise
        || computation instanceof Computation.Arithmetic
        || computation instanceof Computation.Softmax
        || computation instanceof Computation.Normalize;
  }
}
