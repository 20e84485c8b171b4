package dev.ingot.samples;

import static org.assertj.core.api.Assertions.assertThat;

import java.awt.Color;
import java.awt.Font;
import java.awt.Graphics2D;
import java.awt.RenderingHints;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** The tests with pretrained models run under {@code -Dingot.pretrained=FOLDER}, PaddleOCR's. */
class MainTest {
  private static final List<String> LINES =
      List.of("Ingot reads this picture", "Invoice 2048, total 375.90", "The quick brown fox");

  @TempDir Path folder;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  void namesWhatIsMissing() {
    assertThat(run("search", folder.toString(), "why")).isEqualTo(2);
    assertThat(run("read", folder.toString(), "page.png")).isEqualTo(2);
    assertThat(err.toString()).contains("holds no text", "ppocr_keys_v1.txt: cannot be read");
  }

  @Test
  @EnabledIfSystemProperty(named = "ingot.pretrained", matches = ".+")
  void findsAPassageThatSharesNoWordWithTheQuestion() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("notes.txt"),
            "Shares fell sharply.\n\nKittens drink milk.\n\nBuses leave hourly.");
    assertThat(
            run("search", file.toString(), "what do young cats eat", "stock market", "--top", "1"))
        .isZero();
    assertThat(out.toString())
        .containsSubsequence("notes.txt:3", "notes.txt:1")
        .doesNotContain("Buses");
  }

  @Test
  @EnabledIfSystemProperty(named = "ingot.pretrained", matches = ".+")
  void readsAPageHoweverItIsTurned() throws IOException {
    List<String> words = new ArrayList<>(List.of("read", System.getProperty("ingot.pretrained")));
    List<String> expected = new ArrayList<>();
    for (int degrees : new int[] {0, 180, 15, 90}) {
      Path file = folder.resolve(degrees + ".png");
      ImageIO.write(page(degrees), "png", file.toFile());
      words.add(file.toString());
      LINES.forEach(line -> expected.add(file + ": " + line));
    }
    assertThat(run(words.toArray(String[]::new))).isZero();
    assertThat(out.toString().lines()).containsExactlyElementsOf(expected);
  }

  private static BufferedImage page(int degrees) {
    BufferedImage page = new BufferedImage(600, 600, BufferedImage.TYPE_INT_RGB);
    Graphics2D pen = page.createGraphics();
    pen.fillRect(0, 0, 600, 600);
    pen.setRenderingHint(
        RenderingHints.KEY_TEXT_ANTIALIASING, RenderingHints.VALUE_TEXT_ANTIALIAS_ON);
    pen.setColor(Color.BLACK);
    pen.setFont(new Font(Font.SANS_SERIF, Font.PLAIN, 32));
    pen.rotate(Math.toRadians(degrees), 300, 300);
    for (int i = 0; i < LINES.size(); i++) {
      pen.drawString(LINES.get(i), 70, 240 + 70 * i);
    }
    pen.dispose();
    return page;
  }

  private int run(String... words) {
    return Main.run(new PrintWriter(out, true), new PrintWriter(err, true), words);
  }
}
