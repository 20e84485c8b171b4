package dev.ingot.ir.op;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The table of all ops that a graph may have. */
public final class Ops {
  private static final List<Op> ALL =
      members(Op.class).filter(op -> !(op instanceof Lowered)).toList();

  private static final Map<String, Op> BY_MNEMONIC =
      ALL.stream().collect(Collectors.toUnmodifiableMap(Op::mnemonic, op -> op));

  private Ops() {}

  private static Stream<Op> members(Class<?> family) {
    return family.isEnum()
        ? Arrays.stream(family.getEnumConstants()).map(Op.class::cast)
        : Arrays.stream(family.getPermittedSubclasses()).flatMap(Ops::members);
  }

  public static List<Op> all() {
    return ALL;
  }

  public static Optional<Op> named(String mnemonic) {
    return Optional.ofNullable(BY_MNEMONIC.get(mnemonic));
  }
}
