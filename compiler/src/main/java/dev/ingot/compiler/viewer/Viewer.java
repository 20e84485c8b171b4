package dev.ingot.compiler.viewer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import dev.ingot.compiler.plan.PlannedStage;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Source;
import dev.ingot.patterns.Remark;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes the viewer's page. Most callers want {@code Format.HTML.render(inspection)}.
 *
 * <p>User text enters the page only inside its JSON, and the scripts put it only into text nodes.
 * Behind that stands a policy that lets nothing run but those scripts, and nothing load at all.
 */
public final class Viewer {
  private static final List<String> STYLES = List.of("theme.css", "page.css", "graph.css");

  /** They share one scope, and only the last does anything when it is loaded. */
  private static final List<String> SCRIPTS =
      List.of(
          "dom.js",
          "model.js",
          "search.js",
          "camera.js",
          "scene.js",
          "minimap.js",
          "locator.js",
          "widgets.js",
          "panel.js",
          "main.js");

  private static final Pattern SLOT = Pattern.compile("\\{\\{(\\w+)}}");
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]");

  /** Gson escapes {@code <} and {@code &}, so no string can end the element that holds the JSON. */
  private static final Gson JSON =
      new GsonBuilder()
          .registerTypeAdapter(
              String.class,
              (JsonSerializer<String>) (text, type, context) -> new JsonPrimitive(visible(text)))
          .create();

  private Viewer() {}

  /**
   * Returns a page that needs no other file. The same arguments give the same text.
   *
   * @param graphs the graph at each stage to show, of which there is at least one
   * @param remarks those made on the way to these stages
   * @param folded the source nodes that the importer left no node for
   * @param notices what a user should know about how the model was read
   * @param plan that of the last graph, to show as the planned stage
   * @param millis the measured time of each of the plan's steps, or none at all
   */
  public static String html(
      Map<Stage, Graph> graphs,
      List<Remark> remarks,
      List<Source> folded,
      List<String> notices,
      Optional<PlannedStage> plan,
      List<Double> millis) {
    String style = resources(STYLES);
    String script = resources(SCRIPTS);
    Map<String, String> slots =
        Map.of(
            "style", style,
            "styleHash", hash(style),
            "script", script,
            "scriptHash", hash(script),
            "data", JSON.toJson(PageBuilder.build(graphs, remarks, folded, notices, plan, millis)));
    // One pass, so that a name which looks like a slot is never filled.
    return SLOT.matcher(resource("page.html"))
        .replaceAll(
            slot -> Matcher.quoteReplacement(Objects.requireNonNull(slots.get(slot.group(1)))));
  }

  /** Escapes characters that are invisible or reorder their neighbours, as the text IR does. */
  private static String visible(String text) {
    return INVISIBLE
        .matcher(text)
        .replaceAll(
            found -> found.group().chars().mapToObj("\\\\u%04x"::formatted).collect(joining()));
  }

  private static String resources(List<String> names) {
    return names.stream().map(Viewer::resource).collect(joining("\n"));
  }

  private static String resource(String name) {
    try (InputStream in = Objects.requireNonNull(Viewer.class.getResourceAsStream(name), name)) {
      // A browser hashes a script after it has made line ends uniform.
      return new String(in.readAllBytes(), UTF_8).replace("\r\n", "\n");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String hash(String text) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return "sha256-" + Base64.getEncoder().encodeToString(digest);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }
}
