package dev.ingot.compiler.viewer;

import dev.ingot.compiler.viewer.Page.Box;
import dev.ingot.compiler.viewer.Page.Drawing;
import dev.ingot.compiler.viewer.Page.Note;
import dev.ingot.compiler.viewer.Page.Operand;
import dev.ingot.compiler.viewer.Page.Step;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.text.Printer;
import dev.ingot.patterns.Remark;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Turns graphs and remarks into a {@link Page}. */
final class PageBuilder {
  private static final Pattern LINE_AND_COLUMN = Pattern.compile(":\\d+:\\d+$");

  /** The folder of the file that a place or a notice starts with. */
  private static final Pattern FOLDER =
      Pattern.compile("(?is)^.*?[/\\\\](?=[^/\\\\]*\\.(?:onnx|ir|pat|golden|model):)");

  private final Map<Source, Integer> sources = new LinkedHashMap<>();
  private final List<Step> steps = new ArrayList<>();
  private final List<Drawing> drawings = new ArrayList<>();
  private final Symbols symbols;

  private PageBuilder(Symbols symbols) {
    this.symbols = symbols;
  }

  static Page build(
      Map<Stage, Graph> graphs,
      List<Remark> remarks,
      List<Source> folded,
      List<String> notices,
      Map<String, Double> millis) {
    List<Stage> stages = graphs.keySet().stream().sorted().toList();
    List<Graph> inOrder = stages.stream().map(graphs::get).toList();
    PageBuilder builder = new PageBuilder(new Symbols(inOrder.get(0)));
    for (int i = 0; i < stages.size(); i++) {
      builder.addStage(stages.get(i), inOrder.get(i));
    }
    builder.heatLastDrawing(millis);
    List<Note> notes =
        remarks.stream()
            .map(remark -> builder.note(remark, stages.indexOf(remark.stage())))
            .toList();
    List<Integer> foldedIndices = builder.indices(folded);
    return new Page(
        inOrder.get(0).name(),
        builder.steps,
        builder.drawings,
        builder.sources.keySet().stream().map(PageBuilder::withBriefPlace).toList(),
        foldedIndices,
        notes,
        builder.symbols.abbreviations(),
        notices.stream().map(PageBuilder::withoutFolder).toList());
  }

  private void addStage(Stage stage, Graph graph) {
    List<Box> boxes = boxes(graph);
    if (drawings.isEmpty() || !drawings.get(drawings.size() - 1).boxes().equals(boxes)) {
      Layout layout =
          Elk.arrange(
              boxes.stream().map(box -> box.face().size()).toList(),
              boxes.stream().map(PageBuilder::reads).toList());
      drawings.add(new Drawing(boxes, layout, List.of()));
    }
    steps.add(new Step(stage.toString(), drawings.size() - 1));
  }

  /** A step goes by its kernel's name, or by its value's if it only copies an output. */
  private void heatLastDrawing(Map<String, Double> millis) {
    Drawing last = drawings.remove(drawings.size() - 1);
    Map<String, Integer> boxes = new HashMap<>();
    for (int i = 0; i < last.boxes().size(); i++) {
      boxes.putIfAbsent(last.boxes().get(i).value(), i);
      boxes.put(last.boxes().get(i).name(), i);
    }
    Map<Integer, Double> byBox = new TreeMap<>();
    millis.forEach(
        (name, time) ->
            Optional.ofNullable(boxes.get(name))
                .ifPresent(box -> byBox.merge(box, time, Double::sum)));
    double total = millis.values().stream().mapToDouble(Double::doubleValue).sum();
    List<Page.Heat> heat =
        byBox.entrySet().stream()
            .filter(box -> box.getValue() > 0)
            .map(box -> new Page.Heat(box.getKey(), box.getValue(), box.getValue() / total))
            .toList();
    drawings.add(new Drawing(last.boxes(), last.layout(), heat));
  }

  private List<Box> boxes(Graph graph) {
    Map<Node, Integer> indices = new HashMap<>();
    List<Box> boxes = new ArrayList<>();
    for (Node node : graph.nodes()) {
      boolean output = graph.isOutput(node);
      if (output || !node.isConstant()) {
        indices.put(node, boxes.size());
        boxes.add(box(node, output, indices));
      }
    }
    return boxes;
  }

  private Box box(Node node, boolean output, Map<Node, Integer> boxes) {
    List<Operand> operands =
        node.operands().stream()
            .map(
                operand ->
                    new Operand(
                        operand.name(),
                        symbols.abbreviate(operand.type()),
                        boxes.getOrDefault(operand, Operand.CONSTANT)))
            .toList();
    return new Box(
        node.label(),
        node.name(),
        Face.ops(node),
        node.type().toString(),
        node.site().deviceOrHost().toString(),
        node.isWork(),
        node.site().once(),
        output,
        node.computation().isPresent() ? Printer.statement(node) : "",
        operands,
        indices(node.origin().sources()),
        Face.of(node, output, symbols.abbreviate(node.type())));
  }

  private static List<Integer> reads(Box box) {
    return box.operands().stream()
        .map(Operand::box)
        .filter(from -> from != Operand.CONSTANT)
        .distinct()
        .toList();
  }

  private Note note(Remark remark, int stage) {
    return new Note(
        stage,
        remark.outcome().toString(),
        remark.number(),
        remark.node(),
        remark.rule(),
        withoutFolder(remark.place()),
        remark.reason(),
        indices(remark.origin().sources()));
  }

  /** Pages get passed around, so they name no folder. A place in ONNX only repeats the name. */
  private static Source withBriefPlace(Source source) {
    String place = source.place();
    int folderEnd = Math.max(place.lastIndexOf('/'), place.lastIndexOf('\\'));
    String brief = LINE_AND_COLUMN.matcher(place).find() ? place.substring(folderEnd + 1) : "";
    return new Source(source.node(), source.value(), source.op(), brief);
  }

  private static String withoutFolder(String text) {
    return FOLDER.matcher(text).replaceFirst("");
  }

  private List<Integer> indices(List<Source> some) {
    some.forEach(source -> sources.putIfAbsent(source, sources.size()));
    return some.stream().map(sources::get).toList();
  }
}
