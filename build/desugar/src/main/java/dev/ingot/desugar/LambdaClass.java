package dev.ingot.desugar;

import static org.objectweb.asm.Opcodes.ACC_FINAL;
import static org.objectweb.asm.Opcodes.ACC_PRIVATE;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ACC_SUPER;
import static org.objectweb.asm.Opcodes.ACC_SYNTHETIC;

import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.GeneratorAdapter;
import org.objectweb.asm.commons.Method;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;

/**
 * The class that {@link java.lang.invoke.LambdaMetafactory} would generate for one call site. It
 * has a field for each captured value, and a static factory with the call site's own signature. A
 * lambda that captures nothing has one instance, so evaluating it allocates nothing.
 */
final class LambdaClass {
  private static final Type OBJECT = Type.getType(Object.class);
  private static final String INSTANCE = "INSTANCE";

  private final ClassNode node = new ClassNode();
  private final Type type;
  private final Method factory;
  private final Type[] captured;
  private final Method constructor;

  /** The method of the functional interface, erased. */
  private final Method implemented;

  /** The signature of {@link #implemented} with the call site's type arguments. */
  private final Type instantiated;

  private final Handle target;

  LambdaClass(String name, InvokeDynamicInsnNode site, Handle target) {
    this.type = Type.getObjectType(name);
    this.factory = new Method("create", site.desc);
    this.captured = factory.getArgumentTypes();
    this.constructor = new Method("<init>", Type.VOID_TYPE, captured);
    this.implemented = new Method(site.name, ((Type) site.bsmArgs[0]).getDescriptor());
    this.instantiated = (Type) site.bsmArgs[2];
    this.target = target;
  }

  /** Returns the instruction that takes the call site's place. */
  MethodInsnNode factoryCall() {
    return new MethodInsnNode(
        Opcodes.INVOKESTATIC, type.getInternalName(), factory.getName(), factory.getDescriptor());
  }

  ClassNode generate(int classFileVersion) {
    node.visit(
        classFileVersion,
        ACC_FINAL | ACC_SUPER | ACC_SYNTHETIC,
        type.getInternalName(),
        null,
        OBJECT.getInternalName(),
        new String[] {factory.getReturnType().getInternalName()});
    emitConstructor();
    emitFactory();
    emitForwarder();
    return node;
  }

  private void emitConstructor() {
    GeneratorAdapter code = begin(ACC_PRIVATE, constructor);
    code.loadThis();
    code.invokeConstructor(OBJECT, Method.getMethod("void <init>()"));
    for (int i = 0; i < captured.length; i++) {
      node.visitField(ACC_PRIVATE | ACC_FINAL, field(i), captured[i].getDescriptor(), null, null);
      code.loadThis();
      code.loadArg(i);
      code.putField(type, field(i), captured[i]);
    }
    code.returnValue();
  }

  private void emitFactory() {
    GeneratorAdapter code = begin(ACC_STATIC, factory);
    if (captured.length > 0) {
      instantiate(code);
    } else {
      node.visitField(
          ACC_PRIVATE | ACC_STATIC | ACC_FINAL, INSTANCE, type.getDescriptor(), null, null);
      GeneratorAdapter initializer = begin(ACC_STATIC, Method.getMethod("void <clinit>()"));
      instantiate(initializer);
      initializer.putStatic(type, INSTANCE, type);
      initializer.returnValue();
      code.getStatic(type, INSTANCE, type);
    }
    code.returnValue();
  }

  private void instantiate(GeneratorAdapter code) {
    code.newInstance(type);
    code.dup();
    code.loadArgs();
    code.invokeConstructor(type, constructor);
  }

  /** Emits the interface's method, which passes the captured values and its own to the target. */
  private void emitForwarder() {
    GeneratorAdapter code = begin(ACC_PUBLIC, implemented);
    Type owner = Type.getObjectType(target.getOwner());
    Type result = Type.getReturnType(target.getDesc());
    List<Type> parameters = new ArrayList<>(List.of(Type.getArgumentTypes(target.getDesc())));
    if (target.getTag() == Opcodes.H_NEWINVOKESPECIAL) {
      code.newInstance(owner);
      code.dup();
      result = owner;
    } else if (target.getTag() != Opcodes.H_INVOKESTATIC) {
      parameters.add(0, owner);
    }
    for (int i = 0; i < captured.length; i++) {
      code.loadThis();
      code.getField(type, field(i), captured[i]);
    }
    Type[] erased = implemented.getArgumentTypes();
    for (int i = 0; i < erased.length; i++) {
      Type actual = instantiated.getArgumentTypes()[i];
      code.loadArg(i);
      convert(code, erased[i], actual);
      convert(code, actual, parameters.get(captured.length + i));
    }
    code.visitMethodInsn(
        opcode(), target.getOwner(), target.getName(), target.getDesc(), target.isInterface());
    // A method may return with values left on its stack, so an unwanted result needs no pop.
    if (!implemented.getReturnType().equals(Type.VOID_TYPE)) {
      convert(code, result, implemented.getReturnType());
    }
    code.returnValue();
  }

  private int opcode() {
    return switch (target.getTag()) {
      case Opcodes.H_INVOKESTATIC -> Opcodes.INVOKESTATIC;
      case Opcodes.H_NEWINVOKESPECIAL -> Opcodes.INVOKESPECIAL;
      // javac wraps super::method in a lambda, so any other special call is of a private method.
      default -> target.isInterface() ? Opcodes.INVOKEINTERFACE : Opcodes.INVOKEVIRTUAL;
    };
  }

  /** Widens, boxes, unboxes or casts the value on top of the stack. */
  private static void convert(GeneratorAdapter code, Type from, Type to) {
    if (from.equals(to)) {
      return;
    }
    if (Primitives.includes(from) && Primitives.includes(to)) {
      code.cast(from, to);
    } else if (Primitives.includes(from)) {
      code.valueOf(from);
    } else if (Primitives.includes(to)) {
      Type unboxed = Primitives.inside(from, to);
      code.unbox(unboxed);
      code.cast(unboxed, to);
    } else {
      code.checkCast(to);
    }
  }

  private GeneratorAdapter begin(int access, Method method) {
    return new GeneratorAdapter(access, method, null, null, node);
  }

  private static String field(int index) {
    return "captured" + index;
  }
}
