package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What can be said of an op without looking at any operand.
 *
 * @param operandPerms for each leading operand, the attribute that transposes it as it is read
 */
public record Signature(
    int minOperands,
    int maxOperands,
    List<Attribute<?>> attributes,
    Set<Trait> traits,
    List<Attribute<List<Integer>>> operandPerms) {

  static Signature of(int operands, Attribute<?>... attributes) {
    return new Signature(operands, operands, List.of(attributes), Set.of(), List.of());
  }

  static Signature elementwise(List<Attribute<Float>> parameters) {
    return of(1, parameters.toArray(new Attribute<?>[0])).with(Trait.UNARY, Trait.POST_OP);
  }

  Signature upTo(int operands) {
    return new Signature(minOperands, operands, attributes, traits, operandPerms);
  }

  Signature with(Trait... newTraits) {
    return new Signature(minOperands, maxOperands, attributes, Set.of(newTraits), operandPerms);
  }

  Signature reading(List<Attribute<List<Integer>>> perms) {
    return new Signature(
        minOperands, maxOperands, Lists.concat(attributes, perms), traits, List.copyOf(perms));
  }

  public Optional<Attribute<?>> attribute(String name) {
    for (Attribute<?> attribute : attributes) {
      if (attribute.name().equals(name)) {
        return Optional.of(attribute);
      }
    }
    return Optional.empty();
  }

  public boolean takes(int operands) {
    return operands >= minOperands && operands <= maxOperands;
  }

  /** Describes the number of operands, such as "2 or 3 operands". */
  public String describeOperands() {
    if (minOperands == maxOperands) {
      return minOperands + (minOperands == 1 ? " operand" : " operands");
    }
    return maxOperands == Integer.MAX_VALUE
        ? minOperands + " or more operands"
        : minOperands
            + (maxOperands == minOperands + 1 ? " or " : " to ")
            + maxOperands
            + " operands";
  }
}
