package dev.ingot.runtime.machine;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.primitive.Descriptor;
import dev.ingot.runtime.primitive.Fused;
import dev.ingot.runtime.primitive.Offer;
import dev.ingot.runtime.primitive.PrimitiveLibrary;
import dev.ingot.runtime.primitive.PrimitiveRequest;
import dev.ingot.runtime.primitive.Role;
import dev.ingot.tensor.ElementType;
import java.util.Optional;

/**
 * What oneDNN offers on a fixed machine, stated by rule so that no library is loaded. Each rule
 * names the implementation, whose grade is all that decisions depend on. Packed weights have no
 * padding here, and no primitive needs a scratchpad.
 */
abstract sealed class StatedLibrary implements PrimitiveLibrary permits X86Library, ArmLibrary {
  static final String REFERENCE = "ref:any";

  /** Returns oneDNN's name for the code that would meet {@code request}. */
  abstract String implementation(PrimitiveRequest request);

  @Override
  public final Optional<Offer> implement(PrimitiveRequest request) {
    Descriptor weights = request.arguments().get(Role.WEIGHTS);
    if (weights instanceof Descriptor.Packed) {
      // An earlier plan of this process has that packing from the real library.
      return Optional.empty();
    }
    Descriptor open = weights != null ? weights : request.arguments().get(Role.RESULT);
    Optional<Descriptor.Packed> packing =
        open instanceof Descriptor.Any any ? Optional.of(packed(any)) : Optional.empty();
    return Optional.of(new Offer(request, implementation(request), packing, 0));
  }

  static boolean multipliesBytes(PrimitiveRequest request) {
    return source(request).type() != ElementType.F32;
  }

  /** Tells whether a post-op has an operand as large as the result. */
  static boolean hasFullOperand(PrimitiveRequest request) {
    Descriptor result = request.arguments().get(Role.RESULT);
    return request.postOps().stream()
        .anyMatch(
            postOp ->
                postOp instanceof Fused.Arithmetic arithmetic
                    && arithmetic.operand().equals(result));
  }

  static boolean isChannelsLast(Layout layout) {
    return layout.is(MemoryFormat.channelsLast(layout.rank()));
  }

  static Layout source(PrimitiveRequest request) {
    return request.layout(Role.SOURCE).orElseThrow();
  }

  static Layout result(PrimitiveRequest request) {
    return request.layout(Role.RESULT).orElseThrow();
  }

  private static Descriptor.Packed packed(Descriptor.Any weights) {
    long count = weights.shape().product();
    return new Descriptor.Packed("", count * (weights.bf16() ? 2 : weights.type().bytes()), count);
  }
}
