package dev.ingot.compiler.viewer;

import dev.ingot.ir.graph.Source;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that a page shows. It travels as JSON, whose types {@code model.js} repeats. Things refer to
 * each other by index and never by name, because names may collide.
 *
 * @param sources the nodes of the user's model
 * @param folded the sources that the importer left no node for
 * @param target what the planned stage was made for, if the page has that stage
 */
record Page(
    String title,
    List<Tab> stages,
    List<Drawing> drawings,
    List<Source> sources,
    List<Integer> folded,
    List<Note> remarks,
    @Nullable PlanTarget target,
    List<Abbreviation> abbreviations,
    List<String> notices) {

  /** A stage. One that changed nothing has the drawing of the stage before. */
  record Tab(String name, int drawing) {}

  /** A graph, with operands before their readers, and where its parts go. */
  record Drawing(List<PageBox> boxes, GraphLayout layout) {}

  /** The machine and the input types of a plan. */
  record PlanTarget(String machine, List<Input> inputs) {
    record Input(String name, String type) {}
  }

  /**
   * A node, or a step of the plan.
   *
   * @param value the name of a node's result; empty for a step
   * @param values all values by which other stages know it, its own first
   * @param device empty unless the node is given one
   * @param work whether it counts as a kernel
   * @param once whether it runs at load
   * @param statement its line in the text IR, if it is a computed node
   */
  record PageBox(
      String name,
      String value,
      List<String> values,
      List<String> ops,
      String type,
      String device,
      boolean work,
      boolean once,
      boolean output,
      String statement,
      List<BoxOperand> operands,
      List<Integer> sources,
      Face face,
      @Nullable StepDetails step) {

    boolean isComputed() {
      return !statement.isEmpty();
    }

    /** Returns each box that it reads once. */
    List<Integer> reads() {
      return operands.stream()
          .map(BoxOperand::box)
          .filter(from -> from != BoxOperand.CONSTANT)
          .distinct()
          .toList();
    }
  }

  /**
   * What only a step has.
   *
   * @param nodes the boxes of the placed stage that it covers
   */
  record StepDetails(
      String implementation,
      List<Integer> nodes,
      List<StepReason> reasons,
      boolean slowFallback,
      @Nullable Time time) {}

  /** Why the planner made or refused a decision. */
  record StepReason(String topic, String text) {}

  /** The measured time of a step, and its share of all time. */
  record Time(double millis, double share) {}

  /** What a node reads: another box, or else a constant. */
  record BoxOperand(String value, String type, int box) {
    static final int CONSTANT = -1;
  }

  /** A remark, with its stage and sources as indices. */
  record Note(
      int stage,
      String outcome,
      int number,
      String node,
      String rule,
      String place,
      String reason,
      List<Integer> sources) {}

  /** What boxes write in place of a long symbol. */
  record Abbreviation(String brief, String symbol) {}
}
