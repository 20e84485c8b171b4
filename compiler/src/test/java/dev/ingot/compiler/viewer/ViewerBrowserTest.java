package dev.ingot.compiler.viewer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.tensor.file.AtomicFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Uses the page as a person would, with a real mouse and keyboard in a real browser. */
class ViewerBrowserTest {
  private static final Gson JSON = new Gson();

  @TempDir private static Path profile;
  private static Browser browser;

  @TempDir private Path folder;
  private Path page;

  private record Rect(double x, double y, double width, double height) {
    double middleX() {
      return x + width / 2;
    }

    double middleY() {
      return y + height / 2;
    }

    boolean contains(Rect other) {
      return other.x >= x
          && other.y >= y
          && other.x + other.width <= x + width
          && other.y + other.height <= y + height;
    }
  }

  @BeforeAll
  static void start() throws IOException {
    if (Browser.find().isPresent()) {
      browser = new Browser(Browser.find().get(), profile);
    }
  }

  @BeforeEach
  void needsBrowser() {
    assumeTrue(browser != null, "Chromium is not on the PATH, and INGOT_BROWSER is not set");
  }

  @AfterEach
  void loadedNothingAndRaisedNoError() {
    if (page != null) {
      assertThat(browser.errors()).isEmpty();
      assertThat(browser.requests()).containsExactly(page.toUri().toString());
    }
  }

  @AfterAll
  static void stop() {
    if (browser != null) {
      browser.close();
    }
  }

  @Test
  void showsTimesAsHeatOnTheLastStage() {
    page = folder.resolve("page.html");
    AtomicFile.write(page, Samples.compile(Samples.BLOCK).page(Map.of("act", 3.0, "y", 1.0)));
    browser.open(page);
    assertThat(texts(".timed .time")).containsExactly("3.000 ms, 75.0%", "1.000 ms, 25.0%");
    browser.press("1");
    assertThat(texts(".timed")).isEmpty();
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

  private void open(String graph) {
    open(Samples.compile(graph));
  }

  private void open(Inspection inspection) {
    page = folder.resolve("page.html");
    Format.HTML.write(inspection, page);
    browser.open(page);
  }

  private static void search(String query) {
    browser.press("Escape");
    browser.press("/");
    browser.type(query);
  }

  private static void click(String selector) {
    Rect target = rect(selector);
    browser.mouse("mousePressed", target.middleX(), target.middleY());
    browser.mouse("mouseReleased", target.middleX(), target.middleY());
  }

  private static Rect rect(String selector) {
    String script = "document.querySelector(%s).getBoundingClientRect().toJSON()";
    return JSON.fromJson(browser.evaluate(script.formatted(JSON.toJson(selector))), Rect.class);
  }

  private static String text(String selector) {
    return texts(selector).get(0);
  }

  private static List<String> texts(String selector) {
    String script = "[...document.querySelectorAll(%s)].map(found => found.textContent)";
    JsonElement texts = browser.evaluate(script.formatted(JSON.toJson(selector)));
    return List.of(JSON.fromJson(texts, String[].class));
  }

  private static int backgroundRed() {
    return browser
        .evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        .getAsInt();
  }
}
