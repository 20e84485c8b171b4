package dev.ingot.compiler.viewer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.inspect.PlanOptions;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Cpu;
import dev.ingot.runtime.PlanStep;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Uses the page as a person would, with a real mouse and keyboard in a real browser. */
class ViewerBrowserTest extends BrowserFixture {
  @Test
  void showsEachStepWithItsTimeAndAllNodesThatItCovers() {
    openTimed();
    assertThat(text("#stages [aria-pressed=true]")).isEqualTo("planned4");
    assertThat(texts(".timed .time"))
        .containsExactly("1.000 ms, 12.5%", "6.000 ms, 75.0%", "0.000 ms, 0.0%", "1.000 ms, 12.5%");
    assertThat(texts(".box[title='step 2'] .name")).containsExactly("first", "second", "third");
    assertThat(texts("#panel h3")).contains("Slowest first (4)", "Slow fallbacks (1)");
    assertThat(texts(".box[title='step 3'] .tag")).containsExactly("slow", "#3");
    assertThat(texts("#panel .item:first-child > *"))
        .startsWith("step 2: matmul", "6.000 ms, 75.0% · ingot_avx2", "first", "second", "third");

    click("#panel .item");
    assertThat(fact("Time")).isEqualTo("6.000 ms, 75.0%");
    assertThat(fact("Runs")).isEqualTo("ingot_avx2");
    assertThat(texts("#panel .reason")).containsExactly("depth-first: `second` stays in cache");
    click("#panel .item");
    assertThat(text("#stages [aria-pressed=true]")).startsWith("placed");
    assertThat(texts(".selected .name")).containsExactly("first");
    browser.press("]");
    assertThat(text("#panel h2")).isEqualTo("step 2");
  }

  @ParameterizedTest(name = "stage {0}")
  @ValueSource(strings = {"1", "4"})
  void showsATimeForWhateverIsClicked(String stage) {
    openTimed();
    browser.press(stage);
    Map.of(
            "x", "none, as no step runs it",
            "first", "7.000 ms, 87.5%, in 2 steps, shared with 2 other nodes",
            "second", "6.000 ms, 75.0%, shared with 2 other nodes",
            "last", "1.000 ms, 12.5%, in 2 steps")
        .forEach(
            (node, time) -> {
              click(".box[title=" + node + "]");
              assertThat(fact("Time")).isEqualTo(time);
            });
  }

  @ParameterizedTest(name = "on a GPU: {0}")
  @ValueSource(booleans = {false, true})
  void showsThePlannersStepsAndReasons(boolean gpu) {
    // Planning for this machine would ask JCuda for a GPU. Without a driver that fails for good,
    // and later tests in this JVM could not use the stand-in.
    Inspection placed = gpu ? Samples.compileForGpu(Samples.BLOCK) : Samples.compile(Samples.BLOCK);
    Inspection planned = placed.plan(PlanOptions.defaults().withCpu(Cpu.AVX2));
    List<PlanStep> steps = planned.steps();
    open(planned);
    assertThat(texts(".implementation"))
        .isEqualTo(steps.stream().map(PlanStep::implementation).toList());
    assertThat(texts(".timed")).isEmpty();
    assertThat(texts(".box.kernel .op")).hasSize(2);
    assertThat(texts(".box .name")).doesNotContain("w.cuda");
    for (int i = 0; i < steps.size(); i++) {
      search("step " + (i + 1));
      browser.press("Enter");
      assertThat(texts("#panel .reason")).isEqualTo(steps.get(i).reasons());
      assertThat(texts("#panel .item code")).containsAll(steps.get(i).nodes());
    }
  }

  @Test
  void followsANodeToTheGpuAndNamesNoDeviceBeforeOneIsChosen() {
    open(Samples.compileForGpu(Samples.BLOCK));
    browser.press("3");
    click(".box[title=y]");
    assertThat(fact("Device")).isEqualTo("not chosen yet");
    browser.press("4");
    assertThat(texts(".selected .op")).containsExactly("abs");
    assertThat(fact("Device")).isEqualTo("cuda:0");

    browser.press("f");
    click(".box[title=y]");
    assertThat(List.of(fact("Op"), fact("Device"))).containsExactly("sync", "host");
    browser.press("3");
    assertThat(texts(".selected .op")).containsExactly("abs");
    browser.press("4");
    assertThat(texts(".selected .op")).containsExactly("sync");
  }

  @Test
  void steppingBackShowsAllSourceNodesAndCountsThoseOffScreen() {
    open(Samples.chainAfterTower("abs", "exp", "tanh", "neg", "sigmoid", "sqrt", "log"));
    search("p6");
    browser.press("Enter");
    browser.press("Escape");
    double width = rect(".selected").width();
    browser.press("1");
    assertThat(texts(".kin")).hasSize(8);
    assertThat(inView(".kin")).isEqualTo(8);
    assertThat(texts("#panel h3")).contains("Related nodes (8)");
    assertThat(texts("#off-screen:not([hidden])")).isEmpty();
    browser.press("4");
    assertThat(rect(".selected").width()).isCloseTo(width, within(0.5));

    browser.press("1");
    browser.press("ArrowUp");
    browser.press("ArrowUp");
    assertThat(text("#off-screen:not([hidden])"))
        .startsWith("Off screen: %d of 8 related nodes".formatted(8 - inView(".kin")));
    click("#off-screen");
    assertThat(inView(".kin")).isEqualTo(8);
  }

  @Test
  void clickInTheStripShowsTheMarkedBoxOrElseTheNearest() {
    open(Samples.fan(12));
    Rect strip = rect("#minimap");
    for (double y : List.of(2.0, 30.0, 300.0)) {
      clickAt(strip.x() + strip.width() - 16, strip.y() + y);
      assertThat(inView(".box")).isPositive();
    }
    search("y0");
    Rect mark = paintedMark(3);
    clickAt(mark.x(), mark.y());
    assertThat(texts(".selected .name")).containsExactly("y0");
    assertThat(inView(".selected")).isOne();

    browser.press("Escape");
    mark = paintedMark(strip.width() - 4);
    clickAt(mark.x(), mark.y());
    assertThat(inView(".selected.missed")).isOne();
  }

  @Test
  void narrowingTheWindowKeepsBoxesAndTheSelectionInView() {
    open(Samples.tower(10));
    browser.resize(400, 800);
    assertThat(inView(".box[title=v0]")).isOne();
    browser.resize(1400, 800);
    click(".box[title=v2]");
    browser.resize(400, 800);
    assertThat(inView(".selected")).isOne();
  }

  @Test
  void ringsTheSelectionAfterFit() {
    open(Samples.tower(60));
    search("v30");
    browser.press("Enter");
    assertThat(rect("#ring").width()).isZero();
    click("#fit");
    assertThat(rect(".selected").height()).isLessThan(8);
    assertThat(rect("#ring").height()).isGreaterThan(24);
    assertThat(rect("#ring").contains(rect(".selected"))).isTrue();
  }

  @Test
  void chipsFindWhatTheyCount() {
    open(
        """
        graph g(x: f32[2, 8]) -> (y) {
          param w: f32[8, 8] = glorot(seed=1)
          before_softmax = linear(x, w)
          y = softmax(before_softmax, axis=1)
        }
        """);
    assertThat(text(".counts :last-child")).isEqualTo("1 softmax");
    click(".counts :last-child");
    assertThat(texts(".match .name")).containsExactly("y");
    search("softmax");
    assertThat(texts(".match")).hasSize(2);
  }

  @Test
  void searchesDevicesAndRules() {
    open(Samples.compileForGpu(Samples.BLOCK));
    search("cuda:0");
    assertThat(texts(".match .op")).contains("linear", "abs");
    assertThat(texts(".match .tag")).doesNotContain("@host");
    search("fuse-unary");
    assertThat(texts("#panel .item small"))
        .containsExactly("rewritten by fuse-unary", "near miss of fuse-unary");
    assertThat(texts(".match .op")).containsExactly("linear", "abs");
  }

  @Test
  void searchesImplementationsAndReasons() {
    openTimed();
    assertThat(text("section .counts button")).isEqualTo("2 layout");
    click("section .counts button");
    assertThat(texts(".match .op")).containsExactly("reorder", "reorder");
    for (String query : List.of("avx2", "in cache", "second")) {
      search(query);
      assertThat(texts(".match .op")).containsExactly("matmul");
    }
  }

  @Test
  void walksNearMissesAndTellsThePlaceAmongThem() {
    open(Samples.fan(3));
    assertThat(texts("#panel h3")).contains("Near misses (3)");
    for (int place : List.of(1, 2, 3, 1)) {
      browser.press("m");
      assertThat(text(".walk h3")).isEqualTo("Near miss " + place + " of 3");
      assertThat(text(".walk .rejected")).startsWith("`" + text(".selected .name") + "`");
    }
    click(".walk .previous");
    assertThat(text(".walk h3")).isEqualTo("Near miss 3 of 3");
  }

  @Test
  void reasonsNameNodesAsTheBoxesDo() {
    open(Samples.LABELLED);
    assertThat(text("#panel .rejected"))
        .startsWith("`magnitude` stays apart from `second`: `second` is also a graph output");
    click(".box[title=magnitude]");
    assertThat(texts("#panel .item > code")).contains("second").doesNotContain("h");
  }

  @ParameterizedTest
  @ValueSource(strings = {"light", "dark"})
  void allTextHasEnoughContrastEvenOnTheHottestBox(String scheme) {
    openTimed();
    browser.preferColours(scheme);
    assertContrastOf("matmul");
    click(".box[title='step 2']");
    assertContrastOf("depth-first");
    browser.press("1");
    assertContrastOf("reshape");
    open(Samples.compileForGpu(Samples.BLOCK));
    assertContrastOf("relu");
  }

  @Test
  void stepsThroughStagesAndFollowsTheSelectedNode() {
    open(Samples.BLOCK);
    assertThat(text("#stages [aria-pressed=true]")).startsWith("placed");
    assertThat(texts(".box .op")).containsExactly("input", "linear", "linear", "abs");

    click("#stages button");
    assertThat(texts(".box .name")).containsExactly("x", "pre", "sum", "act", "unread", "h", "y");
    click(".box[title=sum]");
    browser.press("3");
    assertThat(texts(".selected .post-op")).containsExactly("add", "relu");
    assertThat(texts(".selected .name")).containsExactly("pre", "sum", "act");
    browser.press("[");
    assertThat(text("#stages [aria-pressed=true]")).startsWith("simplified");
    assertThat(texts(".selected .name")).containsExactly("sum");
  }

  @Test
  void detailsShowTypeDeviceConstantsAndRewrites() {
    open(Samples.BLOCK);
    click(".box[title=act]");
    assertThat(text("#panel pre")).isEqualTo("act = linear(x, w) |> add(_, x) |> relu");
    assertThat(texts("#panel dd")).contains("f32[n, 8]", "host");
    assertThat(texts("#panel .item")).contains("wconstant f32[8, 8]");
    assertThat(texts("#panel .applied small"))
        .hasSize(2)
        .allMatch(caption -> caption.matches("fused #\\d+ · [\\w-]+ · [\\w-]+\\.pat:\\d+"));
    browser.press("Escape");
    assertThat(texts(".selected")).isEmpty();
  }

  @Test
  void marksAndListsNearMissesFromTheirStageOn() {
    open(Samples.BLOCK);
    assertThat(texts(".missed .name")).containsExactly("y");
    assertThat(text("#panel .rejected")).contains("`h` is also a graph output", "fuse-unary");
    click("#panel .rejected");
    assertThat(texts(".selected .name")).containsExactly("y");
    browser.press("2");
    assertThat(texts(".missed")).isEmpty();
  }

  @Test
  void searchesSwallowedNodesOpsConstantsAndWhatIsGone() {
    open(Samples.BLOCK);
    search("PRE");
    assertThat(text("#panel .item")).isEqualTo("actcovers linear pre");
    search("second_w");
    assertThat(texts(".match .name")).containsExactly("h");
    search("linear");
    browser.press("Enter");
    browser.press("Enter");
    assertThat(text("#panel h2")).isEqualTo("h");
    search("no such node");
    assertThat(text("#panel h2")).isEqualTo("Nothing matches");

    search("unread");
    assertThat(text("#panel h3")).isEqualTo("Not in this stage (1)");
    click("#panel .item");
    assertThat(texts(".selected .op")).containsExactly("exp");
    click("#stages :last-child:is(button)");
    assertThat(text("#panel")).contains("no output needs `unread`");
  }

  @Test
  void pansAndZoomsByMouseWheelAndKeyboard() {
    open(Samples.BLOCK);
    String box = ".box[title=act]";
    Rect start = rect(box);
    browser.mouse("mousePressed", start.middleX(), start.middleY());
    browser.mouse("mouseMoved", start.middleX() + 50, start.middleY() + 30);
    browser.mouse("mouseReleased", start.middleX() + 50, start.middleY() + 30);
    assertThat(rect(box).x()).isCloseTo(start.x() + 50, within(1.0));
    assertThat(texts(".selected")).isEmpty();

    browser.wheel(100, 300, 30, 0);
    assertThat(rect(box).y()).isCloseTo(start.y(), within(1.0));
    Rect before = rect(box);
    browser.wheel(before.middleX(), before.middleY(), -100, Browser.CTRL);
    assertThat(rect(box).width()).isGreaterThan(before.width());
    assertThat(rect(box).middleY()).isCloseTo(before.middleY(), within(2.0));

    click("#fit");
    assertThat(rect(box)).isEqualTo(start);
    browser.press("ArrowDown");
    assertThat(rect(box).y()).isLessThan(start.y());
    browser.press("-");
    assertThat(rect(box).width()).isLessThan(start.width());
  }

  @Test
  void followsTheSystemsThemeUntilItIsToggled() {
    open(Samples.BLOCK);
    browser.preferColours("light");
    assertThat(backgroundRed()).isGreaterThan(200);
    browser.preferColours("dark");
    assertThat(backgroundRed()).isLessThan(50);
    click("#theme");
    assertThat(backgroundRed()).isGreaterThan(200);
    browser.press("t");
    assertThat(backgroundRed()).isLessThan(50);
  }

  @ParameterizedTest(name = "name {index}")
  @FieldSource("dev.ingot.compiler.viewer.Samples#AWKWARD_NAMES")
  void namesStayText(String name) {
    open(Samples.named(name));
    assertThat(text("#title")).isEqualTo(name);
    assertThat(texts(".box .name")).containsExactly("x", name, "y");
    assertThat(text("#panel .rejected")).contains(name);
    search(name);
    browser.press("Enter");
    assertThat(text("#panel h2")).isEqualTo(name);
    assertThat(rect("#viewport").contains(rect(".selected"))).isTrue();
    assertThat(texts("script, img")).hasSize(2);
    assertThat(browser.evaluate("document.title").getAsString()).isEqualTo(name + " · Ingot");
  }

  @Test
  void spellsOutInvisibleCharacters() {
    open(Samples.named("a\0\n" + (char) 0x2028 + (char) 0x202e + (char) 0xd800));
    assertThat(texts(".box .name")).contains("a\\u0000\\u000a\\u2028\\u202e\\ud800");
  }

  @Test
  void tellsApartNodesOfOneName() {
    open(
        """
        graph twins(x: f32[2]) -> (a, c) {
          a = exp(x) as twin
          b = softmax(a, axis=0) as twin
          c = softmax(b, axis=0) as twin
        }
        """);
    search("twin");
    for (String value : List.of("a (output)", "b", "c (output)")) {
      browser.press("Enter");
      assertThat(texts("#panel dd")).contains(value);
    }
  }

  @Test
  void showsDevicesOfAGraphWithoutHistory() {
    open(
        Inspection.ofPlaced(
            GraphParser.parse(
                """
                graph placed(x: f32[2]) -> (y) {
                  param w: f32[2] = ones
                  init {
                    w.cuda = sync(w) @cuda:0
                  }
                  x.cuda = sync(x) @cuda:0
                  y.cuda = add(x.cuda, w.cuda) @cuda:0
                  y = sync(y.cuda) @host
                }
                """)));
    assertThat(texts("#stages button")).singleElement().asString().startsWith("placed");
    assertThat(texts(".box[title='w.cuda'] .tag")).containsExactly("@cuda:0", "init");
    assertThat(texts(".box[title=y] .tag")).containsExactly("@host", "output");
    browser.press("[");
    assertThat(texts(".box")).hasSize(5);
  }

  @Test
  void staysUsableAtTwoThousandNodes() {
    open(Samples.tower(500));
    Rect viewport = rect("#viewport");
    assertThat(viewport.contains(rect(".box[title=v0]"))).isTrue();
    assertThat(rect(".box[title=v0]").width()).isGreaterThan(100);

    search("c400");
    browser.press("Enter");
    Rect fused = rect(".selected");
    assertThat(viewport.contains(fused)).isTrue();
    click("#stages button");
    assertThat(texts(".box")).hasSize(2001);
    assertThat(texts(".selected .name")).containsExactly("v400");
    assertThat(rect(".selected").middleY()).isCloseTo(fused.middleY(), within(2.0));

    click("#minimap");
    assertThat(viewport.contains(rect(".selected"))).isFalse();
    browser.press("End");
    assertThat(viewport.contains(rect(".box[title=v500]"))).isTrue();
    browser.press("f");
    assertThat(List.of(rect(".box[title=v0]"), rect(".box[title=v500]")))
        .allMatch(viewport::contains);
  }
}
