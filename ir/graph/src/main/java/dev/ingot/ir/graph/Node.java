package dev.ingot.ir.graph;

import dev.ingot.ir.blocks.Blocks;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Operand;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Names;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One value and what defines it. A node is typed when it is made, so an ill-typed one cannot exist.
 * It starts detached and nameless, and only the {@link Graph} that adopts it changes it.
 */
public final class Node {
  private final Definition definition;
  private final List<Node> operands;
  private final TensorType type;

  private @Nullable String name;
  private @Nullable String label;

  /** The name as text writes it, which the typing of each reader asks for. */
  private @Nullable String printedName;

  private Site site = Site.DEFAULT;
  private Origin origin = Origin.NONE;

  private Node(Definition definition, List<Node> operands, TensorType type) {
    this.definition = definition;
    this.operands = new ArrayList<>(operands);
    this.type = type;
  }

  public static Node input(TensorType type) {
    return new Node(new Definition.Input(), List.of(), type);
  }

  public static Node parameter(TensorType type, Initializer initializer, boolean trainable) {
    if (!type.isStatic()) {
      throw new TypeException("a parameter's sizes must be numbers, but this one is " + type);
    }
    return new Node(new Definition.Parameter(initializer, trainable), List.of(), type);
  }

  public static Node table(long width) {
    TensorType type = new TensorType(ElementType.F32, List.of(Dim.RAGGED, Dim.of(width)));
    return new Node(new Definition.EmbeddingTable(), List.of(), type);
  }

  public static Node literal(float value) {
    return new Node(new Definition.Literal(value), List.of(), TensorType.of(ElementType.F32));
  }

  /** Returns a literal for an {@code f32} scalar, and a frozen parameter for any other tensor. */
  public static Node constant(Tensor value) {
    return value.rank() == 0 && value.elementType() == ElementType.F32
        ? literal((float) value.getDouble(0))
        : parameter(TensorType.of(value), Initializer.of(value), false);
  }

  public static Node call(Op op, Node... operands) {
    return call(OpCall.of(op), operands);
  }

  public static Node call(OpCall call, Node... operands) {
    return call(call, List.of(operands));
  }

  /** Applies a call, or throws a {@link TypeException}. */
  public static Node call(OpCall call, List<Node> operands) {
    OpCall head = operands.isEmpty() ? call : call.forRank(operands.get(0).type.rank());
    return compute(new Computation(head, operands.size(), List.of()), operands);
  }

  /** Makes a branch or a loop, or throws a {@link TypeException}. */
  public static Node control(Control control, List<Node> operands) {
    Subgraphs.check(control, operands);
    return new Node(control, operands, Control.NO_VALUE);
  }

  /** Returns a new node that reads one result of this branch or loop. */
  public Node result(int index) {
    TensorType result = control().orElseThrow().results().get(index);
    return new Node(new Definition.Result(index), List.of(this), result);
  }

  static Node compute(Computation computation, List<Node> operands) {
    return new Node(computation, operands, computation.infer(describe(operands), unproved -> {}));
  }

  /** Returns a new node that computes this one and then a post-op with these other operands. */
  public Node then(OpCall call, int position, List<Node> others) {
    Computation computation =
        computation()
            .orElseThrow(
                () -> new TypeException(this + " is not computed, so it takes no post-op"));
    List<Node> arguments = new ArrayList<>(others);
    arguments.add(position, this);
    // Typing the step alone first makes an error show this node's name.
    call.infer(describe(arguments), unproved -> {});
    return compute(
        computation.then(new PostOp(call, arguments.size(), position)),
        Lists.concat(operands, others));
  }

  /** Returns a detached node of the same definition over other operands. */
  public Node withOperands(List<Node> newOperands) {
    if (definition instanceof Control control) {
      return control(control, newOperands);
    }
    if (definition instanceof Definition.Result result) {
      return newOperands.get(0).result(result.index());
    }
    return definition instanceof Computation computation
        ? compute(computation, newOperands)
        : new Node(definition, List.of(), type);
  }

  /** As {@link #withOperands}, where each has the type of the one that it stands for. */
  Node copyOver(List<Node> copies) {
    return new Node(definition, copies, type);
  }

  private static List<Operand> describe(List<Node> operands) {
    return operands.stream().map(node -> new Operand(node.toString(), node.type)).toList();
  }

  /** Returns the name of the value, which is unique in its graph. A literal's is its number. */
  public String name() {
    if (name != null) {
      return name;
    }
    return definition instanceof Computation computation
        ? computation.head().op().mnemonic() + "(…)"
        : isLiteral() ? definition.toString() : "a constant";
  }

  /** Returns the name of the node itself, which only an imported one has apart from its value's. */
  public String label() {
    return label != null ? label : name();
  }

  public Definition definition() {
    return definition;
  }

  public List<Node> operands() {
    return Collections.unmodifiableList(operands);
  }

  public Node operand(int index) {
    return operands.get(index);
  }

  public TensorType type() {
    return type;
  }

  public Site site() {
    return site;
  }

  public Origin origin() {
    return origin;
  }

  public Optional<Computation> computation() {
    return definition instanceof Computation computation
        ? Optional.of(computation)
        : Optional.empty();
  }

  public Optional<Control> control() {
    return definition instanceof Control control ? Optional.of(control) : Optional.empty();
  }

  /** Returns the graphs that this node owns, if it is a branch or a loop. */
  public List<Graph> subgraphs() {
    return definition instanceof Control control ? control.subgraphs() : List.of();
  }

  /** Returns the call that this node is, if it is one and has no post-ops. */
  public Optional<OpCall> plainCall() {
    return computation()
        .filter(computation -> computation.postOps().isEmpty())
        .map(Computation::head);
  }

  /** Tells whether this is a call of {@code op} with no post-ops. */
  public boolean is(Op op) {
    return plainCall().filter(call -> call.op() == op).isPresent();
  }

  /** Tells whether this node does work, unlike an input, a parameter, a constant or a view. */
  public boolean isWork() {
    return definition instanceof Control
        || (definition instanceof Computation computation
            && !computation.head().op().has(Trait.VIEW));
  }

  public boolean isTable() {
    return definition instanceof Definition.EmbeddingTable;
  }

  public boolean isLiteral() {
    return definition instanceof Definition.Literal;
  }

  /** Tells whether this is a literal or a frozen parameter. */
  public boolean isConstant() {
    return isLiteral()
        || (definition instanceof Definition.Parameter parameter && !parameter.trainable());
  }

  /** Returns where the elements of a parameter come from. */
  public Initializer initializer() {
    if (definition instanceof Definition.Parameter parameter) {
      return parameter.initializer();
    }
    throw new IllegalStateException(this + " is no parameter");
  }

  /** Returns the elements of a literal, or the initial ones of a parameter. */
  public Tensor load() {
    if (definition instanceof Definition.Literal literal) {
      return Tensor.scalar(literal.value());
    }
    if (definition instanceof Definition.Parameter parameter) {
      return parameter.initializer().load(type);
    }
    throw new IllegalStateException(this + " holds no elements");
  }

  /** As {@link #load}, a block at a time. */
  public Blocks blocks() {
    return definition instanceof Definition.Parameter parameter
        ? parameter.initializer().blocks(type)
        : Blocks.of(load());
  }

  /** Returns the symbols in this node's type and attributes that must be known before it runs. */
  public Set<String> symbols() {
    if (definition instanceof Control control) {
      return control.outerSymbols();
    }
    Set<String> symbols = new LinkedHashSet<>();
    Stream.concat(
            type.shape().stream(),
            computation().stream()
                .flatMap(Computation::calls)
                .flatMap(call -> call.attributes().values().stream())
                .flatMap(AttributeValue::sizes))
        .filter(size -> !size.equals(Dim.RAGGED))
        .forEach(size -> symbols.addAll(size.symbols()));
    symbols.removeAll(definedSymbols());
    return symbols;
  }

  /** Returns the symbols that get their values when this node runs. */
  public Set<String> definedSymbols() {
    if (definition instanceof Control control) {
      return control.definedSymbols();
    }
    return definition instanceof Computation computation
            && computation.head().op() == DataDependent.DEFINE_SIZE
        ? computation.head().get(Attributes.SIZE).symbols()
        : Set.of();
  }

  /** Returns what inference could not prove about the sizes of this node's operands. */
  public List<Requirement> requirements() {
    List<Requirement> unproved = new ArrayList<>();
    if (definition instanceof Computation computation) {
      computation.infer(describe(operands), unproved::add);
    }
    return unproved;
  }

  /** As {@link #requirements}, with messages that name this node. */
  public List<Requirement> namedRequirements() {
    return requirements().stream()
        .map(
            next ->
                new Requirement(
                    next.left(),
                    next.relation(),
                    next.right(),
                    "node " + label() + ": " + next.message()))
        .toList();
  }

  /** Returns how a message points to this node: where its last source stands, or else its name. */
  public String place() {
    List<Source> sources = origin.sources();
    return sources.isEmpty() ? "node " + this : sources.get(sources.size() - 1).place();
  }

  void identify(String newName, String newLabel) {
    this.name = newName;
    this.printedName = null;
    this.label = newLabel.equals(newName) ? null : newLabel;
  }

  void locate(Site newSite, Origin newOrigin) {
    this.site = newSite;
    this.origin = newOrigin;
  }

  void setOperand(int index, Node operand) {
    operands.set(index, operand);
  }

  /** Returns the name as the text IR writes it. */
  @Override
  public String toString() {
    if (name == null) {
      return name();
    }
    if (printedName == null) {
      printedName = Names.print(name);
    }
    return printedName;
  }
}
