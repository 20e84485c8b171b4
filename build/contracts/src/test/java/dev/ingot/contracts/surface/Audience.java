package dev.ingot.contracts.surface;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.properties.CanBeAnnotated;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.domain.properties.HasName;
import dev.ingot.contracts.Product;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.Op;
import dev.ingot.runtime.program.UsedByGeneratedCode;
import java.util.Comparator;

/** Who may rely on a type or a member. Each audience may use what those before it may. */
enum Audience {
  USERS,
  GENERATED_CODE,
  INGOT;

  private static final String INTERNAL = "org.jetbrains.annotations.ApiStatus$Internal";

  static Audience of(JavaClass type) {
    if (!type.getPackageName().startsWith("dev.ingot.")) {
      return USERS;
    }
    if (!isVisible(type)) {
      return INGOT;
    }
    if (isOp(type)) {
      return GENERATED_CODE;
    }
    Audience around =
        type.getEnclosingClass()
            .map(Audience::of)
            .orElseGet(() -> type.getPackage().isAnnotatedWith(INTERNAL) ? INGOT : USERS);
    return marked(type, around);
  }

  static Audience of(JavaMember member) {
    if (!isVisible(member) || member.getModifiers().contains(JavaModifier.SYNTHETIC)) {
      return INGOT;
    }
    if (isOp(member.getOwner())) {
      return member instanceof JavaField field && field.getRawType().equals(member.getOwner())
          ? GENERATED_CODE
          : INGOT;
    }
    Audience owner = of(member.getOwner());
    boolean beyondGeneratedCode = owner == GENERATED_CODE && neededFor(member) == INGOT;
    return beyondGeneratedCode ? INGOT : marked(member, owner);
  }

  /** Returns the audience of what a class outside the product uses. What is gone has none. */
  static Audience of(JavaAccess<?> access) {
    String signature = signature(access.getTarget());
    JavaClass owner = Product.CLASSES.get(access.getTargetOwner().getName());
    return owner.getAllMembers().stream()
        .filter(member -> signature(member).equals(signature))
        .map(Audience::of)
        .min(Comparator.naturalOrder())
        .orElse(INGOT);
  }

  /** Returns the widest audience that may use every type in a member's signature. */
  static Audience neededFor(JavaMember member) {
    return member.getAllInvolvedRawTypes().stream()
        .map(Audience::of)
        .max(Comparator.naturalOrder())
        .orElse(USERS);
  }

  /** Generated code names an op by its enum constant, and uses nothing else of the op set. */
  private static boolean isOp(JavaClass type) {
    return type.isAssignableTo(Op.class) && !type.isEquivalentTo(Lowered.class);
  }

  private static Audience marked(CanBeAnnotated element, Audience otherwise) {
    if (element.isAnnotatedWith(UsedByGeneratedCode.class)) {
      return GENERATED_CODE;
    }
    return element.isAnnotatedWith(INTERNAL) ? INGOT : otherwise;
  }

  private static boolean isVisible(HasModifiers element) {
    return element.getModifiers().contains(JavaModifier.PUBLIC)
        || element.getModifiers().contains(JavaModifier.PROTECTED);
  }

  /** Returns the name and the parameters, without the class. */
  private static String signature(HasName.AndFullName member) {
    return member.getFullName().replaceFirst("^[^(]*\\.", "");
  }
}
