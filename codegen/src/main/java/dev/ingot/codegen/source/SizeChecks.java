package dev.ingot.codegen.source;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a generated class requires of a call's sizes, with messages that name their nodes. A rewrite
 * may rely on a requirement and remove its node, so a jar's last stage need not imply them all. To
 * compile a jar again, they are read back from its source, whose form may therefore not change.
 */
public final class SizeChecks {
  private static final String METHOD = "\n  protected void record(";
  private static final Pattern PART = Pattern.compile("(?m)^ +([\\w.]*?)(\\w+)\\.record\\(k\\);$");

  /** No user's text can start a line, since comments and strings begin with marks of their own. */
  private static final Pattern STATEMENT =
      Pattern.compile(
          "(?m)^ +(?:[\\w.]*Value (?<input>\\S+) = k\\.input\\((?<index>\\d+)\\)"
              + "|(?:long|[\\w.]*Number) (?<symbol>\\S+) = (?<of>\\S+)\\.(?:size|symbol)\\((?<axis>\\d+)\\)"
              + "|k\\.require(?<relation>Equal|AtLeast)\\((?<sizes>[^\"\\n]*),\\n +(?<message>(?s:\".*?\"))\\));$");

  private SizeChecks() {}

  /** Lists what inference could not prove of {@code nodes}. */
  public static List<Requirement> of(List<Node> nodes) {
    return nodes.stream().flatMap(node -> node.namedRequirements().stream()).toList();
  }

  /** Lists what a model's first stage requires of the sizes that are known on entry. */
  public static List<Requirement> onEntry(Graph original) {
    return of(original.ancestry(original.outputs())).stream()
        .filter(check -> Collections.disjoint(check.symbols(), original.definedSymbols()))
        .toList();
  }

  /** Reads the checks in the {@code source} that was generated for {@code graph}. */
  public static List<Requirement> parse(String source, Graph graph) {
    if (!graph.isStraightLine()) {
      // Such a graph states its checks itself.
      return List.of();
    }
    Map<String, Node> inputs = new HashMap<>();
    Map<String, Dim> symbols = new HashMap<>();
    List<Requirement> checks = new ArrayList<>();
    Matcher next = STATEMENT.matcher(recording(source));
    while (next.find()) {
      if (next.group("input") != null) {
        int index = Integer.parseInt(next.group("index"));
        // Further inputs are bags, which bring no symbol of their own.
        if (index < graph.inputs().size()) {
          inputs.put(next.group("input"), graph.inputs().get(index));
        }
      } else if (next.group("symbol") != null) {
        Node input = inputs.get(next.group("of"));
        if (input != null) {
          symbols.put(
              next.group("symbol"), input.type().size(Integer.parseInt(next.group("axis"))));
        }
      } else {
        List<Dim> sides = JavaSizesParser.parse(next.group("sizes"), symbols);
        Requirement.Relation relation =
            next.group("relation").equals("Equal")
                ? Requirement.Relation.EQUAL
                : Requirement.Relation.AT_LEAST;
        checks.add(
            new Requirement(
                sides.get(0), relation, sides.get(1), JavaText.parseString(next.group("message"))));
      }
    }
    return checks;
  }

  /** Puts sizes in place of symbols. A check that they fail stays, and refuses every call. */
  public static List<Requirement> bound(List<Requirement> checks, Map<String, Dim> symbols) {
    return checks.stream().map(check -> check.substitute(symbols)).toList();
  }

  /** Returns the statements that record the whole model, and not those of a GPU's host phases. */
  private static String recording(String source) {
    String method = member(source, METHOD);
    StringBuilder statements = new StringBuilder(method);
    PART.matcher(method)
        .results()
        .forEach(
            part ->
                statements.append(
                    member(source, "\n  private static final class " + part.group(2) + " {\n")));
    return statements.toString();
  }

  private static String member(String source, String header) {
    int start = source.indexOf(header);
    int end = start < 0 ? -1 : source.indexOf("\n  }\n", start);
    if (end < 0) {
      throw new IngotException("the jar's source is damaged: it lacks " + header.strip());
    }
    return source.substring(start, end + 1);
  }
}
