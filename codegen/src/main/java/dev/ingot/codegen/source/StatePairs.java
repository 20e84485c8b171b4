package dev.ingot.codegen.source;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.IfElse;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.StateSpec;
import dev.ingot.runtime.StateSpec.Update;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.regex.Pattern;

/**
 * Finds the outputs that a caller feeds back to inputs. An output that is an input with something
 * appended shows that in the graph. Other state, such as a recurrent layer's, shows only in its
 * names: {@code past.0} and {@code present.0}, {@code h0} and {@code hn}, {@code state} and {@code
 * new_state}.
 */
final class StatePairs {
  private static final Pattern BEFORE =
      Pattern.compile("^(past_key_values|past|prev|initial|init|in)[_.]|(_in|_?0)$");
  private static final Pattern AFTER =
      Pattern.compile(
          "^(present_key_values|present|next|new|final|out)[_.]|(_out|_next|_new|_?n)$");

  private final Graph graph;
  private final Set<Node> paired = new HashSet<>();
  private final List<StateSpec> found = new ArrayList<>();

  private StatePairs(Graph graph) {
    this.graph = graph;
  }

  static List<StateSpec> of(Graph graph) {
    StatePairs pairs = new StatePairs(graph);
    pairs.match(pairs::appended);
    pairs.match(pairs::named);
    return List.copyOf(pairs.found);
  }

  private void match(BiFunction<Node, Node, Optional<StateSpec>> test) {
    for (Node input : graph.inputs()) {
      for (Node output : graph.outputs()) {
        if (!paired.contains(input) && !paired.contains(output) && alike(input, output)) {
          Optional<StateSpec> state = test.apply(input, output);
          if (state.isPresent()) {
            found.add(state.get());
            paired.add(input);
            paired.add(output);
          }
        }
      }
    }
  }

  /** Tells whether the output can have a type that the input takes. */
  private static boolean alike(Node input, Node output) {
    TensorType before = input.type();
    TensorType after = output.type();
    boolean alike =
        before.element() == after.element() && before.rank() == after.rank() && !before.isRagged();
    for (int axis = 0; alike && axis < before.rank(); axis++) {
      alike =
          !before.size(axis).isConstant()
              || !after.size(axis).isConstant()
              || before.size(axis).equals(after.size(axis));
    }
    return alike;
  }

  private Optional<StateSpec> appended(Node input, Node output) {
    for (StateUpdate route : routes(input, output)) {
      Optional<StateUpdate> wide =
          graph.isStraightLine() ? widened(input, route.result()) : Optional.empty();
      Optional<Integer> axis = wide.orElse(route).appendedAxis();
      if (axis.isPresent() && !input.type().size(axis.get()).isConstant()) {
        return Optional.of(
            new StateSpec(
                input.name(), output.name(), Update.APPEND, axis.get(), wide.isPresent()));
      }
    }
    return Optional.empty();
  }

  /** Returns the route between the casts that put a state of 16-bit floats into f32 and back. */
  private Optional<StateUpdate> widened(Node input, Node result) {
    List<Node> users = graph.users(input);
    if (users.size() == 1 && users.get(0).is(Placement.SYNC)) {
      users = graph.users(users.get(0));
    }
    return input.type().element().isHalf()
            && users.size() == 1
            && users.get(0).is(Conversion.CAST)
            && users.get(0).type().element() == ElementType.F32
            && result.is(Conversion.CAST)
            && graph.users(result).stream()
                .allMatch(user -> user.is(Placement.SYNC) && graph.users(user).isEmpty())
        ? Optional.of(new StateUpdate(Optional.of(users.get(0)), origin(result.operand(0))))
        : Optional.empty();
  }

  private Optional<StateSpec> named(Node input, Node output) {
    String before = input.name().toLowerCase(Locale.ROOT);
    String after = output.name().toLowerCase(Locale.ROOT);
    String stem = AFTER.matcher(after).replaceFirst("");
    if (stem.isEmpty()
        || stem.equals(after)
        || !(stem.equals(before) || stem.equals(BEFORE.matcher(before).replaceFirst("")))) {
      return Optional.empty();
    }
    int axis = StateSpec.NO_AXIS;
    for (int i = 1; before.startsWith("past") && i < input.type().rank(); i++) {
      axis = input.type().size(i).isConstant() ? axis : i;
    }
    List<StateUpdate> routes = routes(input, output);
    boolean kept = !routes.isEmpty() && routes.stream().allMatch(StateUpdate::keeps);
    return Optional.of(
        new StateSpec(input.name(), output.name(), kept ? Update.KEEP : Update.REPLACE, axis));
  }

  /**
   * Returns the ways in which straight-line code makes {@code output} and sees {@code input}. That
   * is the graph itself, or the branches of an {@code if} that is the only reader of the input and
   * the only writer of the output. There are none if the state would pass through several plans.
   */
  private List<StateUpdate> routes(Node input, Node output) {
    Node value = origin(output);
    if (graph.isStraightLine()) {
      return List.of(new StateUpdate(Optional.of(input), value));
    }
    if (!(value.definition() instanceof Definition.Result result)
        || !(value.operand(0).definition() instanceof IfElse choice)
        || !graph.users(input).equals(List.of(value.operand(0)))
        || !graph.users(value).stream().allMatch(graph::isAlias)
        || !choice.subgraphs().stream().allMatch(Graph::isStraightLine)) {
      return List.of();
    }
    List<StateUpdate> routes = new ArrayList<>();
    for (Graph branch : choice.subgraphs()) {
      int captured = choice.captured(branch, value.operand(0).operands()).indexOf(input);
      routes.add(
          new StateUpdate(
              captured < 0 ? Optional.empty() : Optional.of(choice.standIns(branch).get(captured)),
              origin(branch.outputs().get(result.index()))));
    }
    return routes;
  }

  /** Looks through the nodes that only name a value or move it between devices. */
  static Node origin(Node node) {
    Node value = node;
    while (value.is(Movement.IDENTITY) || value.is(Placement.SYNC)) {
      value = value.operand(0);
    }
    return value;
  }

  /** Straight-line code that gives {@code result}, and may read the state as {@code input}. */
  private record StateUpdate(Optional<Node> input, Node result) {
    Optional<Integer> appendedAxis() {
      return result.is(Assembly.CONCAT) && input.equals(Optional.of(origin(result.operand(0))))
          ? result
              .plainCall()
              .filter(concat -> concat.get(Attributes.X_PERM).isEmpty())
              .map(concat -> concat.get(Attributes.AXIS))
          : Optional.empty();
    }

    /** Tells whether the result is the input, an empty dummy, or made without the input. */
    boolean keeps() {
      return input.isEmpty()
          || input.get().equals(result)
          || result.type().shape().contains(Dim.ZERO);
    }
  }
}
