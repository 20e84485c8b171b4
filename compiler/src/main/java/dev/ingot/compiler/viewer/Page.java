package dev.ingot.compiler.viewer;

import dev.ingot.ir.graph.Source;
import java.util.List;

/**
 * All that a page shows. It travels as JSON, whose types {@code model.js} repeats. Things refer to
 * each other by index and never by name, because names may collide.
 *
 * @param sources the nodes of the user's model
 * @param folded the sources that the importer left no node for
 */
record Page(
    String title,
    List<Step> stages,
    List<Drawing> drawings,
    List<Source> sources,
    List<Integer> folded,
    List<Note> remarks,
    List<Abbreviation> abbreviations,
    List<String> notices) {

  /** A stage. One that changed nothing has the drawing of the stage before. */
  record Step(String name, int drawing) {}

  /** A graph, with operands before their readers, and where its parts go. */
  record Drawing(List<Box> boxes, Layout layout, List<Heat> heat) {}

  /** The measured time of a box, and its share of all time. */
  record Heat(int box, double millis, double share) {}

  /**
   * A node.
   *
   * @param work whether it counts as a kernel
   * @param once whether it runs at load
   * @param statement its line in the text IR, if it is computed
   */
  record Box(
      String name,
      String value,
      List<String> ops,
      String type,
      String device,
      boolean work,
      boolean once,
      boolean output,
      String statement,
      List<Operand> operands,
      List<Integer> sources,
      Face face) {}

  /** What a node reads: another box, or else a constant. */
  record Operand(String value, String type, int box) {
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
