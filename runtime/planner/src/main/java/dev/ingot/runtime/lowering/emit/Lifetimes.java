package dev.ingot.runtime.lowering.emit;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.schedule.Constant;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Knows which memory the current node may overwrite. A temporary and its copies in other layouts
 * share one lifetime, since a later reader may be handed any of them.
 */
public final class Lifetimes {
  private static final int FOREVER = Integer.MAX_VALUE;

  /** The position of the last node that makes or reads each value, or a view of it. */
  private final Map<Value, Integer> lastReaders = new HashMap<>();

  private final Map<Storage, Lifetime> lifetimes = new HashMap<>();

  /** What the current node reads. */
  private final Set<Lifetime> read = new HashSet<>();

  /** The names of what the current node reads. */
  private final Map<Lifetime, String> names = new HashMap<>();

  private final Program program;
  private int position = -1;

  public Lifetimes(Program program) {
    this.program = program;
    for (int i = 0; i < program.nodes().size(); i++) {
      lastReaders.put(program.nodes().get(i).result(), i);
      for (Value operand : program.nodes().get(i).operands()) {
        lastReaders.put(operand.root(), i);
      }
    }
    program.outputs().forEach(output -> lastReaders.put(output.root(), FOREVER));
  }

  /** Moves to the next node. */
  public void enter() {
    position++;
    read.clear();
    names.clear();
  }

  /**
   * Notes an operand of the current node. What it reads twice it must not overwrite, as one read
   * may be late.
   */
  public void read(Value value, StepOperand operand) {
    name(operand, value);
    if (!read.add(of(operand))) {
      readAgain(operand);
    }
  }

  /** Has the current node's remarks call {@code operand} by the name of {@code value}. */
  public void name(StepOperand operand, Value value) {
    names.put(of(operand), value.name());
  }

  /** Notes that {@code value} lies in {@code operand}, maybe as one of several aliases. */
  public void define(Value value, StepOperand operand) {
    of(operand).extendTo(lastReaders.getOrDefault(value, position));
  }

  /** Notes that the current node reads {@code operand} more than once. */
  public void readAgain(StepOperand operand) {
    of(operand).readTwiceAt = position;
  }

  /** Notes that {@code operand} is an input, which is never overwritten. */
  public void pin(StepOperand operand) {
    of(operand).isInput = true;
    of(operand).extendTo(FOREVER);
  }

  /** Returns what remarks call {@code operand}, or a copy of it. */
  public Reason nameOf(StepOperand operand) {
    String name = names.get(of(operand));
    return name == null ? Reason.of("an intermediate") : Reason.of("`%s`", name);
  }

  void shareWithCopy(StepOperand original, StepOperand copy) {
    lifetimes.put(copy.storage(), of(original));
  }

  public boolean mayOverwrite(StepOperand operand) {
    Lifetime lifetime = of(operand);
    return lifetime.lastReader <= position && lifetime.readTwiceAt != position;
  }

  /** Tells whether a result in {@code layout} may be written over {@code operand}. */
  public boolean canHold(StepOperand operand, Layout layout) {
    return obstacle(operand, layout) == null;
  }

  /**
   * Tells why a result in {@code layout} may not be written over {@code operand}, if it may not.
   */
  @Nullable Reason obstacle(StepOperand operand, Layout layout) {
    Lifetime lifetime = of(operand);
    if (lifetime.lastReader == FOREVER) {
      boolean constant = operand.storage() instanceof Constant;
      return Reason.of(
          "it is %s", lifetime.isInput ? "an input" : constant ? "a constant" : "an output");
    }
    if (lifetime.lastReader > position) {
      return Reason.of(
          "`%s` still needs its memory", program.nodes().get(lifetime.lastReader).name());
    }
    if (lifetime.readTwiceAt == position) {
      return Reason.of("this node reads it twice");
    }
    boolean fits =
        operand.type() == layout.type()
            && operand.shape().equals(layout.shape())
            && operand.layout().is(layout.format());
    return fits ? null : Reason.of("it is %s, and the result is %s", operand.layout(), layout);
  }

  private Lifetime of(StepOperand operand) {
    Lifetime lifetime = lifetimes.computeIfAbsent(operand.storage(), storage -> new Lifetime());
    if (operand.storage() instanceof Constant) {
      lifetime.extendTo(FOREVER);
    }
    return lifetime;
  }

  private static final class Lifetime {
    int lastReader = -1;
    int readTwiceAt = Integer.MIN_VALUE;
    boolean isInput;

    void extendTo(int reader) {
      lastReader = Math.max(lastReader, reader);
    }
  }
}
