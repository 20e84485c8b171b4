package dev.ingot.ir.graph;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Operand;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A call and the post-ops that are fused after it. A node's operands are the head's {@code arity}
 * operands, and then the other operands of each post-op in turn.
 */
public record Computation(OpCall head, int arity, List<PostOp> postOps) implements Definition {
  public Computation {
    postOps = List.copyOf(postOps);
    if (postOps.size() > Limits.POST_OPS) {
      throw new TypeException("a node may have at most " + Limits.POST_OPS + " post-ops");
    }
    if (!postOps.isEmpty() && head.op().has(Trait.VIEW)) {
      throw new TypeException(head.op().mnemonic() + " computes nothing, so it takes no post-op");
    }
    if (!postOps.isEmpty() && head.op() == DataDependent.DEFINE_SIZE) {
      throw new TypeException("define_size ends a plan, so it takes no post-op");
    }
    for (PostOp postOp : postOps) {
      if (!postOp.call().op().has(Trait.POST_OP)) {
        throw new TypeException(postOp.call().op().mnemonic() + " cannot be a post-op");
      }
      if (postOp.position() > 0 && !postOp.call().op().has(Trait.BINARY)) {
        throw new TypeException(postOp.call().op().mnemonic() + " takes the value so far first");
      }
    }
  }

  /** Appends a post-op. Transpositions in a row become one, or none. */
  Computation then(PostOp postOp) {
    if (postOp.call().op() == Movement.TRANSPOSE && !postOps.isEmpty()) {
      OpCall last = postOps.get(postOps.size() - 1).call();
      if (last.op() == Movement.TRANSPOSE) {
        List<Integer> perm = Lists.pick(last.get(Movement.PERM), postOp.call().get(Movement.PERM));
        Computation shorter = new Computation(head, arity, Lists.dropLast(postOps, 1));
        return Permutation.isIdentity(perm)
            ? shorter
            : shorter.then(new PostOp(OpCall.transpose(perm), 1, 0));
      }
    }
    return new Computation(head, arity, Lists.concat(postOps, List.of(postOp)));
  }

  /** Returns the head and then each post-op's call. */
  public Stream<OpCall> calls() {
    return Stream.concat(Stream.of(head), postOps.stream().map(PostOp::call));
  }

  /** Threads a node's operands, or whatever stands for them, through each call in turn. */
  public <T> T apply(List<T> operands, BiFunction<OpCall, List<T>, T> step) {
    return apply(operands, step, (postOp, arguments) -> step.apply(postOp.call(), arguments));
  }

  /** As the other {@code apply}, with a function of its own for the post-ops. */
  public <T> T apply(
      List<T> operands, BiFunction<OpCall, List<T>, T> first, BiFunction<PostOp, List<T>, T> next) {
    T running = first.apply(head, operands.subList(0, arity));
    int used = arity;
    for (PostOp postOp : postOps) {
      List<T> arguments = new ArrayList<>(operands.subList(used, used + postOp.arity() - 1));
      used += arguments.size();
      arguments.add(postOp.position(), running);
      running = next.apply(postOp, arguments);
    }
    return running;
  }

  /** Returns the result's type, and tells {@code unproved} what must be checked at run time. */
  public TensorType infer(List<Operand> operands, Consumer<Requirement> unproved) {
    return apply(
            operands,
            (call, arguments) -> result(call, arguments, unproved),
            (postOp, arguments) -> {
              Operand result = result(postOp.call(), arguments, unproved);
              Operand running = arguments.get(postOp.position());
              for (Operand other : arguments) {
                if (!other.type().broadcastsInto(running.type())) {
                  throw new TypeException(
                      "a post-op cannot enlarge its result, but " + running + " and " + other);
                }
              }
              return result;
            })
        .type();
  }

  private static Operand result(
      OpCall call, List<Operand> operands, Consumer<Requirement> unproved) {
    return new Operand("the result of " + call.op().mnemonic(), call.infer(operands, unproved));
  }

  /** Puts sizes in place of symbols. Only a head has attributes that may hold one. */
  public Computation substitute(Map<String, Dim> bindings) {
    return head.op() == DataDependent.DEFINE_SIZE
        ? this
        : new Computation(head.substitute(bindings), arity, postOps);
  }
}
