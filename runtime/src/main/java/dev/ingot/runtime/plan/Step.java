package dev.ingot.runtime.plan;

import dev.ingot.runtime.dnnl.Offer;
import dev.ingot.runtime.dnnl.Role;
import dev.ingot.runtime.loops.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/** One native call or one Java loop of a plan. */
public sealed interface Step {
  /** Returns the name of the kernel that the step works for. */
  String node();

  String kind();

  String implementation();

  List<String> postOps();

  Operand result();

  /** Lists all the memory that the step touches. */
  List<Storage> storages();

  /**
   * A oneDNN primitive.
   *
   * @param postOpOperands one for each post-op that has an operand
   */
  record Native(
      String node,
      Offer offer,
      Map<Role, Operand> arguments,
      List<Operand> postOpOperands,
      Temporary scratchpad)
      implements Step {
    @Override
    public String kind() {
      return offer.request().computation().kind();
    }

    @Override
    public String implementation() {
      return offer.implementation();
    }

    @Override
    public List<String> postOps() {
      return offer.request().postOps().stream().map(Object::toString).toList();
    }

    @Override
    public Operand result() {
      return Objects.requireNonNull(arguments.get(Role.RESULT));
    }

    @Override
    public List<Storage> storages() {
      List<Storage> storages = new ArrayList<>();
      new TreeMap<>(arguments).values().forEach(operand -> storages.add(operand.storage()));
      postOpOperands.forEach(operand -> storages.add(operand.storage()));
      storages.add(scratchpad);
      return storages;
    }
  }

  /** A loop in Java. */
  record Java(String node, String kind, Loop loop, Operand result, List<Operand> operands)
      implements Step {
    @Override
    public String implementation() {
      return "java";
    }

    @Override
    public List<String> postOps() {
      return List.of();
    }

    @Override
    public List<Storage> storages() {
      return Stream.concat(operands.stream(), Stream.of(result)).map(Operand::storage).toList();
    }
  }
}
