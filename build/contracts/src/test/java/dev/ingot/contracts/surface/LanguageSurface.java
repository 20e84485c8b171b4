package dev.ingot.contracts.surface;

import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.Ops;
import dev.ingot.ir.op.Signature;
import dev.ingot.ir.op.Trait;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.platform.commons.support.HierarchyTraversalMode;
import org.junit.platform.commons.support.ReflectionSupport;

/** States the words of graphs and rules, with the defaults that stored files rely on. */
final class LanguageSurface {
  /** An op that takes more operands than this takes any number. */
  private static final int MANY = 5;

  private static final Pattern CHOICE = Pattern.compile("\"\\w+\"");

  private LanguageSurface() {}

  static List<String> ops() {
    return Ops.all().stream()
        .flatMap(op -> facts(op.signature()).map(fact -> op.mnemonic() + ": " + fact))
        .toList();
  }

  static List<String> rules() throws ClassNotFoundException {
    List<String> lines = new ArrayList<>();
    for (Object guard : Class.forName("dev.ingot.patterns.rule.Guard").getEnumConstants()) {
      lines.add("guard " + guard + peek(guard, "parameters"));
    }
    for (Object function :
        Class.forName("dev.ingot.patterns.rule.RuleFunction").getEnumConstants()) {
      lines.add(
          "function "
              + function
              + peek(function, "parameters")
              + " gives "
              + peek(function, "result"));
    }
    for (Trait trait : Trait.values()) {
      Ops.all().stream()
          .filter(op -> op.has(trait))
          .forEach(op -> lines.add("trait " + trait + " has " + op.mnemonic()));
    }
    return lines;
  }

  private static Stream<String> facts(Signature signature) {
    List<String> required =
        signature.attributes().stream()
            .filter(Attribute::isRequired)
            .map(Attribute::name)
            .sorted()
            .toList();
    return Stream.of(
            Stream.of("requires " + required),
            IntStream.rangeClosed(0, MANY)
                .filter(signature::takes)
                .mapToObj(count -> "takes " + count),
            signature.attributes().stream().flatMap(LanguageSurface::facts))
        .flatMap(facts -> facts);
  }

  private static Stream<String> facts(Attribute<?> attribute) {
    String expected = attribute.expected();
    return Stream.concat(
        Optional.ofNullable(peek(attribute, "fallback"))
            .map(value -> attribute.name() + " is by default " + value)
            .stream(),
        CHOICE
            .matcher(expected)
            .results()
            .map(choice -> attribute.name() + " may be " + choice.group()));
  }

  /** Reads a field that the product has no reason to show. */
  private static Object peek(Object owner, String name) {
    Field field =
        ReflectionSupport.findFields(
                owner.getClass(),
                found -> found.getName().equals(name),
                HierarchyTraversalMode.BOTTOM_UP)
            .get(0);
    return ReflectionSupport.tryToReadFieldValue(field, owner)
        .getOrThrow(IllegalStateException::new);
  }
}
