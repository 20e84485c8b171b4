package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.type.Dim;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The C++ struct of one kernel, as it is written. Its fields are the buffers and the symbolic sizes
 * that its methods mention, numbered in that order, so that like kernels have equal text.
 */
final class KernelStruct {
  private final List<Backing.Buffer> reads = new ArrayList<>();
  private final List<Dim> sizes = new ArrayList<>();
  private final List<Node> covered = new ArrayList<>();
  private final StringBuilder members = new StringBuilder();
  private int depth = 1;
  private int variables;
  private int lanes = 1;

  /** Returns how many neighbouring elements of the result a thread computes. */
  int lanes() {
    return lanes;
  }

  /** Gives each thread a vector of the result, along the coordinate that is marked for that. */
  void useVectors() {
    lanes = View.VECTOR;
  }

  /** Adds a line in which each {@code $} is the next argument. Braces set its indentation. */
  void line(String template, Object... arguments) {
    String text = text(template, arguments);
    depth -= text.startsWith("}") ? 1 : 0;
    members.append(text.startsWith("#") ? "" : "  ".repeat(depth)).append(text).append('\n');
    depth += text.endsWith("{") ? 1 : 0;
  }

  /** Fills in a template. It emits a size, a coordinate or a float as C++. */
  String text(String template, Object... arguments) {
    String[] pieces = template.split("\\$", -1);
    if (pieces.length != arguments.length + 1) {
      throw new IllegalArgumentException(template + " is given " + arguments.length + " arguments");
    }
    StringBuilder text = new StringBuilder(pieces[0]);
    for (int i = 0; i < arguments.length; i++) {
      text.append(emit(arguments[i])).append(pieces[i + 1]);
    }
    return text.toString();
  }

  /** Declares a variable with this value, and returns its name. */
  String let(String template, Object... arguments) {
    String name = "v" + variables++;
    line("auto $ = $;", name, text(template, arguments));
    return name;
  }

  /** Adds a method that returns a size. */
  void sizeMethod(String name, Dim size) {
    line("INLINE int $() const { return $; }", name, size);
  }

  /** Opens a loop over the lanes, whose counter is {@code lane}. */
  void forEachLane() {
    line("#pragma unroll");
    line("for (int lane = 0; lane < $; lane++) {", lanes);
  }

  /** Closes the blocks that are open, down to the method's own. */
  void closeBlocks() {
    while (depth > 2) {
      line("}");
    }
  }

  String pointer(View view) {
    Backing.Buffer buffer = (Backing.Buffer) view.backing();
    if (!reads.contains(buffer)) {
      reads.add(buffer);
    }
    return "in" + reads.indexOf(buffer);
  }

  /** Returns the offset in {@code view} of a position, to whose last axes the view is broadcast. */
  String offset(View view, List<Coordinate> position) {
    List<Coordinate> at = Lists.from(position, position.size() - view.rank());
    List<Coordinate> coordinates = new ArrayList<>();
    List<Dim> strides = new ArrayList<>();
    for (int axis : view.order()) {
      Dim stride = view.strides().get(axis);
      Coordinate next = at.get(axis);
      if (view.shape().get(axis).is(1) || stride.is(0) || next.size().is(1)) {
        continue;
      }
      int last = coordinates.size() - 1;
      Optional<Coordinate> joined =
          last >= 0 && strides.get(last).equals(stride.times(next.size()))
              ? coordinates.get(last).joined(next)
              : Optional.empty();
      if (joined.isPresent()) {
        coordinates.remove(last);
        strides.remove(last);
      }
      coordinates.add(joined.orElse(next));
      strides.add(stride);
    }
    List<String> terms = new ArrayList<>();
    for (int i = 0; i < coordinates.size(); i++) {
      terms.add(
          strides.get(i).is(1)
              ? emit(coordinates.get(i))
              : text("$ * $", coordinates.get(i), strides.get(i)));
    }
    if (terms.isEmpty() || !view.offset().is(0)) {
      terms.add(emit(view.offset()));
    }
    return String.join(" + ", terms);
  }

  /** Returns an expression for one element. */
  String element(View view, List<Coordinate> position) {
    return view.backing() instanceof Backing.Literal literal
        ? emit(literal.value())
        : text("load($ + ($))", pointer(view), offset(view, position));
  }

  /** Returns an expression for the elements of all lanes. */
  String vector(View view, List<Coordinate> position) {
    int axis = laneAxis(view, position);
    if (axis < 0 || view.backing() instanceof Backing.Literal) {
      return text("repeated<$>($)", lanes, element(view, position));
    }
    String address = text("$ + ($)", pointer(view), offset(view, position));
    return view.hasVectorsAlong(axis)
        ? text("load_aligned($)", address)
        : text("load_strided<$>($, $)", lanes, address, view.strides().get(axis));
  }

  /** Loads an operand, and returns an expression for its element in the current {@code lane}. */
  String operand(View view, List<Coordinate> position) {
    if (view.backing() instanceof Backing.Literal) {
      return element(view, position);
    }
    return laneAxis(view, position) < 0
        ? let("$", element(view, position))
        : let("$", vector(view, position)) + "[lane]";
  }

  /** Stores the lanes of {@code value} in the result, which {@code view} lays out. */
  void store(View view, List<Coordinate> position, String value) {
    int axis = laneAxis(view, position);
    if (axis >= 0 && view.hasVectorsAlong(axis)) {
      line("store_aligned(out + ($), $);", offset(view, position), value);
    } else {
      line(
          "store_strided(out + ($), $, $);",
          offset(view, position),
          axis < 0 ? Dim.ZERO : view.strides().get(axis),
          value);
    }
  }

  /** Notes that the kernel also computes {@code inlined}, which comes before those noted so far. */
  void cover(Node inlined) {
    covered.add(0, inlined);
  }

  List<Node> covered() {
    return List.copyOf(covered);
  }

  List<Backing.Buffer> reads() {
    return List.copyOf(reads);
  }

  List<Dim> sizes() {
    return List.copyOf(sizes);
  }

  /** Returns all between the struct's braces, with its fields in the order of the launch's. */
  String body(View result) {
    StringBuilder body = new StringBuilder();
    for (int i = 0; i < reads.size(); i++) {
      body.append("  const " + reads.get(i).stored() + "* in" + i + ";\n");
    }
    body.append("  " + result.storedType() + "* out;\n");
    IntStream.range(0, sizes.size()).forEach(i -> body.append("  int size" + i + ";\n"));
    return body.append('\n').append(members).toString();
  }

  /** Returns the axis of {@code view} along which lanes differ, or -1 if they share one element. */
  private int laneAxis(View view, List<Coordinate> position) {
    for (int axis = 0; axis < view.rank() && lanes > 1; axis++) {
      if (position.get(position.size() - view.rank() + axis).lanes()
          && !view.shape().get(axis).is(1)
          && !view.strides().get(axis).is(0)) {
        return axis;
      }
    }
    return -1;
  }

  private String emit(Object value) {
    if (value instanceof Dim size) {
      if (!size.isConstant() && !sizes.contains(size)) {
        sizes.add(size);
      }
      return size.isConstant() ? Long.toString(size.value()) : "size" + sizes.indexOf(size);
    }
    if (value instanceof Coordinate coordinate) {
      return position(coordinate);
    }
    if (value instanceof Float number) {
      return Float.isFinite(number)
          ? new AttributeValue.RealValue(number).toString().replaceFirst("^(-?\\d+)$", "$1.") + "f"
          : text("__uint_as_float(0x$u)", Integer.toHexString(Float.floatToIntBits(number)));
    }
    return value.toString();
  }

  /** No thread ever stands in an empty shape, but a constant divisor of zero would not compile. */
  private String position(Coordinate at) {
    if (at.size().is(1) || at.divisor().is(0) || (at.wraps() && at.size().is(0))) {
      return "0";
    }
    String divided = at.divisor().is(1) ? "" : " / " + emit(at.divisor());
    String wrapped = at.wraps() ? " % " + emit(at.size()) : "";
    return (divided + wrapped).isEmpty()
        ? at.source()
        : "int(unsigned(" + at.source() + ")" + divided + wrapped + ")";
  }
}
