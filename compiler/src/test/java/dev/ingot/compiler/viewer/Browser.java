package dev.ingot.compiler.viewer;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Headless Chromium, driven over its DevTools protocol on loopback, so that no driver is needed.
 */
final class Browser implements AutoCloseable {
  static final int CTRL = 2;

  private static final int PATIENCE_SECONDS = 120;
  private static final String ANNOUNCEMENT = "DevTools listening on ";
  private static final Gson JSON = new Gson();

  private final Process process;
  private final BlockingQueue<JsonObject> inbox = new LinkedBlockingQueue<>();
  private final List<JsonObject> events = new ArrayList<>();
  private WebSocket socket;
  private String session;
  private int serial;

  /** Finds the program that {@code INGOT_BROWSER} names, or else a Chromium on the PATH. */
  static Optional<Path> find() {
    String setting = System.getenv("INGOT_BROWSER");
    if (setting != null) {
      return Optional.of(Path.of(setting));
    }
    return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
        .flatMap(
            folder ->
                Stream.of("chromium", "chromium-browser", "google-chrome")
                    .map(name -> Path.of(folder, name)))
        .filter(Files::isExecutable)
        .findFirst();
  }

  Browser(Path program, Path profile) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                program.toString(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-dev-shm-usage",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--remote-debugging-port=0",
                "--window-size=1400,900",
                "--user-data-dir=" + profile));
    if (System.getProperty("user.name").equals("root")) {
      command.add("--no-sandbox"); // Chromium does not start as root with its sandbox.
    }
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().put("TMPDIR", profile.toString());
    process = builder.start();
    try {
      connect();
    } catch (RuntimeException | AssertionError e) {
      close();
      throw e;
    }
  }

  private void connect() {
    CompletableFuture<URI> address = new CompletableFuture<>();
    new Thread(() -> readOutput(address), "chromium-output").start();
    URI uri = address.orTimeout(PATIENCE_SECONDS, SECONDS).join();
    socket = HttpClient.newHttpClient().newWebSocketBuilder().buildAsync(uri, new Inbox()).join();
    JsonElement target = send("Target.createTarget", Map.of("url", "about:blank")).get("targetId");
    session =
        send("Target.attachToTarget", Map.of("targetId", target, "flatten", true))
            .get("sessionId")
            .getAsString();
    Stream.of("Page", "Runtime", "Log", "Network")
        .forEach(part -> send(part + ".enable", Map.of()));
  }

  private void readOutput(CompletableFuture<URI> address) {
    StringBuilder said = new StringBuilder();
    try (BufferedReader output = process.inputReader()) {
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        said.append(line).append('\n');
        if (line.startsWith(ANNOUNCEMENT)) {
          address.complete(URI.create(line.substring(ANNOUNCEMENT.length())));
        }
      }
      address.completeExceptionally(new IOException("Chromium did not start:\n" + said));
    } catch (IOException e) {
      address.completeExceptionally(e);
    }
  }

  void open(Path page) {
    events.clear();
    resize(1400, 800);
    send("Page.navigate", Map.of("url", page.toUri().toString()));
    if (events("Page.loadEventFired").findAny().isEmpty()) {
      await(message -> isEvent(message, "Page.loadEventFired"));
    }
  }

  JsonElement evaluate(String script) {
    JsonObject reply =
        send("Runtime.evaluate", Map.of("expression", script, "returnByValue", true));
    if (reply.has("exceptionDetails")) {
      throw new AssertionError(script + " failed: " + reply.get("exceptionDetails"));
    }
    return reply.getAsJsonObject("result").get("value");
  }

  void preferColours(String scheme) {
    send(
        "Emulation.setEmulatedMedia",
        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
  }

  /** Returns once the page has drawn a frame, since that is when it hears of a new size. */
  void resize(int width, int height) {
    send(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    awaitFrame();
  }

  void press(String key) {
    send("Input.dispatchKeyEvent", Map.of("type", "rawKeyDown", "key", key));
    send("Input.dispatchKeyEvent", Map.of("type", "keyUp", "key", key));
  }

  void type(String text) {
    send("Input.insertText", Map.of("text", text));
  }

  /**
   * Takes {@code mousePressed}, {@code mouseMoved} or {@code mouseReleased}, of the left button.
   */
  void mouse(String action, double x, double y) {
    send(
        "Input.dispatchMouseEvent",
        Map.of("type", action, "x", x, "y", y, "button", "left", "clickCount", 1));
  }

  /** Returns once the page has drawn a frame, since that is when it gets a wheel's events. */
  void wheel(double x, double y, double down, int modifiers) {
    send(
        "Input.dispatchMouseEvent",
        Map.of(
            "type",
            "mouseWheel",
            "x",
            x,
            "y",
            y,
            "deltaX",
            0,
            "deltaY",
            down,
            "modifiers",
            modifiers));
    awaitFrame();
  }

  private void awaitFrame() {
    send(
        "Runtime.evaluate",
        Map.of("expression", "new Promise(requestAnimationFrame)", "awaitPromise", true));
  }

  /** Returns the address of all that was asked for since the page was opened, itself included. */
  List<String> requests() {
    return events("Network.requestWillBeSent")
        .map(event -> event.getAsJsonObject("request").get("url").getAsString())
        .toList();
  }

  /** Returns the uncaught exceptions, and the errors logged, such as breaches of the policy. */
  List<JsonObject> errors() {
    return Stream.concat(
            events("Runtime.exceptionThrown"),
            events("Log.entryAdded")
                .map(event -> event.getAsJsonObject("entry"))
                .filter(entry -> entry.get("level").getAsString().equals("error")))
        .toList();
  }

  private Stream<JsonObject> events(String method) {
    return events.stream()
        .filter(event -> isEvent(event, method))
        .map(event -> event.getAsJsonObject("params"));
  }

  private static boolean isEvent(JsonObject message, String method) {
    return message.has("method") && message.get("method").getAsString().equals(method);
  }

  private JsonObject send(String method, Map<String, ?> parameters) {
    record Command(int id, String sessionId, String method, Map<String, ?> params) {}
    int id = ++serial;
    socket.sendText(JSON.toJson(new Command(id, session, method, parameters)), true).join();
    JsonObject reply = await(message -> message.has("id") && message.get("id").getAsInt() == id);
    if (reply.has("error")) {
      throw new AssertionError(method + " failed: " + reply.get("error"));
    }
    return reply.getAsJsonObject("result");
  }

  private JsonObject await(Predicate<JsonObject> wanted) {
    try {
      while (true) {
        JsonObject message = inbox.poll(PATIENCE_SECONDS, SECONDS);
        if (message == null) {
          throw new AssertionError("Chromium does not answer");
        }
        if (wanted.test(message)) {
          return message;
        }
        events.add(message);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError(e);
    }
  }

  /** Kills its child processes too, so that none writes to the profile while it is deleted. */
  @Override
  public void close() {
    List<ProcessHandle> family =
        Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList();
    family.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
  }

  private final class Inbox implements WebSocket.Listener {
    private final StringBuilder text = new StringBuilder();

    @Override
    public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
      text.append(part);
      if (last) {
        inbox.add(JsonParser.parseString(text.toString()).getAsJsonObject());
        text.setLength(0);
      }
      from.request(1);
      return null;
    }
  }
}
