package dev.ingot.compiler.viewer;

import dev.ingot.compiler.plan.PlannedStage;
import dev.ingot.compiler.viewer.Page.Drawing;
import dev.ingot.compiler.viewer.Page.Note;
import dev.ingot.compiler.viewer.Page.PageBox;
import dev.ingot.compiler.viewer.Page.PlanTarget;
import dev.ingot.compiler.viewer.Page.Tab;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Source;
import dev.ingot.patterns.Remark;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Turns graphs, remarks and a plan into a {@link Page}. */
final class PageBuilder {
  private static final Pattern LINE_AND_COLUMN = Pattern.compile(":\\d+:\\d+$");

  /** The folder of the file that a place or a notice starts with. */
  private static final Pattern FOLDER =
      Pattern.compile("(?is)^.*?[/\\\\](?=[^/\\\\]*\\.(?:onnx|ir|pat|golden|model):)");

  private final Map<Source, Integer> sources = new LinkedHashMap<>();
  private final List<Tab> tabs = new ArrayList<>();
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
      Optional<PlannedStage> plan,
      List<Double> millis) {
    List<Stage> stages = graphs.keySet().stream().sorted().toList();
    List<Graph> inOrder = stages.stream().map(graphs::get).toList();
    PageBuilder builder = new PageBuilder(new Symbols(inOrder.get(0)));
    List<NodeNames> names = new ArrayList<>();
    for (int i = 0; i < stages.size(); i++) {
      builder.addStage(
          stages.get(i), NodeBoxes.of(inOrder.get(i), builder.symbols, builder::indices));
      // A stage's remarks speak of the graph that it started from, and of what it has made so far.
      names.add(new NodeNames(inOrder.subList(Math.max(0, i - 1), i + 1)));
    }
    plan.ifPresent(planned -> builder.addPlan(planned, inOrder.get(inOrder.size() - 1), millis));
    List<Note> notes = new ArrayList<>();
    for (Remark remark : remarks) {
      int stage = stages.indexOf(remark.stage());
      notes.add(builder.note(remark, stage, names.get(stage)));
    }
    List<Integer> foldedIndices = builder.indices(folded);
    return new Page(
        inOrder.get(0).name(),
        builder.tabs,
        builder.drawings,
        builder.sources.keySet().stream().map(PageBuilder::withBriefPlace).toList(),
        foldedIndices,
        notes,
        plan.map(PageBuilder::target).orElse(null),
        builder.symbols.abbreviations(),
        notices.stream().map(PageBuilder::withoutFolder).toList());
  }

  private void addStage(Stage stage, List<PageBox> boxes) {
    if (drawings.isEmpty() || !lastBoxes().equals(boxes)) {
      GraphLayout layout =
          Elk.arrange(
              boxes.stream().map(box -> box.face().size()).toList(),
              boxes.stream().map(PageBox::reads).toList());
      drawings.add(new Drawing(boxes, layout));
    }
    tabs.add(new Tab(stage.toString(), drawings.size() - 1));
  }

  private void addPlan(PlannedStage plan, Graph placed, List<Double> millis) {
    NodeNames names = new NodeNames(List.of(placed));
    addStage(Stage.PLANNED, StepBoxes.of(lastBoxes(), names, plan.steps(), millis));
  }

  private List<PageBox> lastBoxes() {
    return drawings.get(drawings.size() - 1).boxes();
  }

  private static PlanTarget target(PlannedStage plan) {
    return new PlanTarget(
        plan.machine(),
        plan.inputs().entrySet().stream()
            .map(input -> new PlanTarget.Input(input.getKey(), input.getValue().toString()))
            .toList());
  }

  private Note note(Remark remark, int stage, NodeNames names) {
    return new Note(
        stage,
        remark.outcome().toString(),
        remark.number(),
        remark.node(),
        remark.rule(),
        withoutFolder(remark.place()),
        names.reword(remark.reason()),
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
