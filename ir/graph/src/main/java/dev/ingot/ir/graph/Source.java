package dev.ingot.ir.graph;

/**
 * A node of the user's own model, which any number of IR nodes may stand for.
 *
 * @param node its name, which in a text graph is that of its value
 * @param value the name of its result
 * @param op its operator, as its file names it
 * @param place how a message points to it, such as {@code block.ir:7:7}
 */
public record Source(String node, String value, String op, String place) {
  public boolean isNamed(String name) {
    return node.equals(name) || value.equals(name);
  }
}
