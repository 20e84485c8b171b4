package dev.ingot.compiler.viewer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import dev.ingot.compiler.inspect.Format;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.tensor.AtomicFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Opens pages in one shared browser, acts on them, and checks that each loaded nothing else. */
abstract class BrowserFixture {
  private static final Gson JSON = new Gson();

  @TempDir private static Path profile;
  static Browser browser;

  @TempDir private Path folder;
  private Path page;

  record Rect(double x, double y, double width, double height) {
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

  void openTimed() {
    page = folder.resolve("page.html");
    AtomicFile.write(page, Samples.grouped().page(Samples.MILLIS));
    browser.open(page);
  }

  void open(String graph) {
    open(Samples.compile(graph));
  }

  void open(Inspection inspection) {
    page = folder.resolve("page.html");
    Format.HTML.write(inspection, page);
    browser.open(page);
  }

  static void search(String query) {
    browser.press("Escape");
    browser.press("/");
    browser.type(query);
  }

  static void click(String selector) {
    Rect target = rect(selector);
    clickAt(target.middleX(), target.middleY());
  }

  static void clickAt(double x, double y) {
    browser.mouse("mousePressed", x, y);
    browser.mouse("mouseReleased", x, y);
  }

  /** Finds the first opaque pixel in a column of the strip, which only a mark has. */
  static Rect paintedMark(double column) {
    String script =
        """
        (canvas => canvas.getContext('2d').getImageData(%d, 0, 1, canvas.height).data
            .findIndex((level, i) => i %% 4 === 3 && level === 255) >> 2
        )(document.getElementById('minimap-picture'))
        """;
    int row = browser.evaluate(script.formatted((int) column)).getAsInt();
    assertThat(row).isNotNegative();
    Rect strip = rect("#minimap-picture");
    return new Rect(strip.x() + column, strip.y() + row, 1, 1);
  }

  /** Counts the matching elements that lie wholly inside the viewport. */
  static long inView(String selector) {
    String script =
        "[...document.querySelectorAll(%s)].map(found => found.getBoundingClientRect().toJSON())";
    JsonElement rects = browser.evaluate(script.formatted(JSON.toJson(selector)));
    return Stream.of(JSON.fromJson(rects, Rect[].class))
        .filter(rect("#viewport")::contains)
        .count();
  }

  static String fact(String term) {
    assertThat(texts("#panel dt")).contains(term);
    return texts("#panel dd").get(texts("#panel dt").indexOf(term));
  }

  /** Checks all text on the page, of which {@code sample} must be one. */
  static void assertContrastOf(String sample) {
    List<Contrast> all = Contrast.ofAllText(browser);
    assertThat(all).extracting(Contrast::text).contains(sample);
    assertThat(all).filteredOn(contrast -> contrast.ratio() < 4.5).isEmpty();
  }

  static Rect rect(String selector) {
    String script = "document.querySelector(%s).getBoundingClientRect().toJSON()";
    return JSON.fromJson(browser.evaluate(script.formatted(JSON.toJson(selector))), Rect.class);
  }

  static String text(String selector) {
    return texts(selector).get(0);
  }

  static List<String> texts(String selector) {
    String script = "[...document.querySelectorAll(%s)].map(found => found.textContent)";
    JsonElement texts = browser.evaluate(script.formatted(JSON.toJson(selector)));
    return List.of(JSON.fromJson(texts, String[].class));
  }

  static int backgroundRed() {
    return browser
        .evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        .getAsInt();
  }
}
