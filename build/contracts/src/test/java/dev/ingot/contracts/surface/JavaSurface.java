package dev.ingot.contracts.surface;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaMember;
import dev.ingot.contracts.Product;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * States what Java code may rely on, a fact to a line. A compatible change only adds lines. So a
 * line says that a class can be extended and not that it is final, and one line has all the methods
 * that an implementer must write.
 */
final class JavaSurface {
  private JavaSurface() {}

  static Stream<String> of(Audience audience) {
    return Product.CLASSES.stream()
        .flatMap(
            type ->
                Stream.concat(
                        Audience.of(type) == audience
                            ? facts(type.reflect())
                                .filter(
                                    fact ->
                                        hasConstructor(type, audience)
                                            || !fact.startsWith("component"))
                            : Stream.empty(),
                        type.getMembers().stream()
                            .filter(member -> Audience.of(member) == audience)
                            .map(JavaMember::reflect)
                            .filter(member -> !isImplied(member))
                            .map(JavaSurface::describe))
                    .map(fact -> shorten(type.getName() + ": " + fact)));
  }

  private static boolean hasConstructor(JavaClass type, Audience audience) {
    return type.getConstructors().stream().anyMatch(member -> Audience.of(member) == audience);
  }

  static Stream<String> facts(Class<?> type) {
    Stream<String> supertypes =
        Stream.concat(
                Stream.ofNullable(type.getGenericSuperclass()),
                Stream.of(type.getGenericInterfaces()))
            .filter(parent -> parent != Object.class && !type.isEnum() && parent != Record.class)
            .map(parent -> "is a " + parent.getTypeName());
    return Stream.of(Stream.of(kind(type)), components(type), supertypes, extension(type).stream())
        .flatMap(facts -> facts);
  }

  static String describe(Member member) {
    String modifiers =
        Modifier.toString(member.getModifiers() & (Modifier.PROTECTED | Modifier.STATIC));
    String rest;
    if (member instanceof Field field) {
      rest = field.getGenericType().getTypeName() + " " + field.getName() + constant(field);
    } else if (member instanceof Method method) {
      rest = method.getGenericReturnType().getTypeName() + " " + method.getName() + call(method);
    } else {
      rest = "new" + call((Constructor<?>) member);
    }
    return (modifiers + " " + rest).strip();
  }

  static String shorten(String line) {
    return line.replaceAll("\\b(dev\\.ingot|java\\.lang|java\\.util)\\.", "");
  }

  private static String kind(Class<?> type) {
    if (type.isEnum()) {
      return "enum";
    }
    if (type.isMemberClass() && !Modifier.isStatic(type.getModifiers())) {
      return "inner class";
    }
    return type.isInterface() ? "interface" : type.isRecord() ? "record" : "class";
  }

  /** Two components of one type could otherwise change places unseen. */
  private static Stream<String> components(Class<?> type) {
    RecordComponent[] all = type.isRecord() ? type.getRecordComponents() : new RecordComponent[0];
    return IntStream.range(0, all.length)
        .mapToObj(i -> "component " + i + " is " + all[i].getName());
  }

  private static Optional<String> extension(Class<?> type) {
    if (Modifier.isFinal(type.getModifiers()) || type.isSealed() || type.isEnum()) {
      return Optional.empty();
    }
    return Optional.of(
        Stream.concat(Stream.of(type.getMethods()), Stream.of(type.getDeclaredMethods()))
            .filter(method -> Modifier.isAbstract(method.getModifiers()))
            .map(method -> method.getName() + call(method))
            .distinct()
            .sorted()
            .collect(Collectors.joining(", ", "can be extended by writing [", "]")));
  }

  /** Every enum and every object has these. */
  static boolean isImplied(Member member) {
    List<String> names =
        member.getDeclaringClass().isEnum()
            ? List.of("values", "valueOf", "toString")
            : List.of("equals", "hashCode", "toString");
    return names.contains(member.getName());
  }

  private static String call(Executable code) {
    String parameters = names(code.getGenericParameterTypes());
    return "("
        + (code.isVarArgs() ? parameters.replaceFirst("\\[]$", "...") : parameters)
        + ")"
        + (code.getExceptionTypes().length == 0
            ? ""
            : " throws " + names(code.getExceptionTypes()));
  }

  private static String names(Type[] types) {
    return Stream.of(types).map(Type::getTypeName).collect(Collectors.joining(", "));
  }

  /** Callers' classes hold a copy of a constant, so its value is part of the surface. */
  private static String constant(Field field) {
    boolean copied = field.getType().isPrimitive() || field.getType() == String.class;
    try {
      return copied && Modifier.isStatic(field.getModifiers()) ? " = " + field.get(null) : "";
    } catch (IllegalAccessException e) {
      throw new AssertionError(e);
    }
  }
}
