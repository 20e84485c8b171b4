package dev.ingot.contracts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.cli.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code ingot serve} and {@code ingot table --servers}, in a JVM that has Ignite's flags. */
class ServeCommandTest {
  @Test
  void servesTablesUntilItIsStopped(@TempDir Path folder) throws Exception {
    Path push = Files.writeString(folder.resolve("push.txt"), "7 0 1 1 -2");
    Path log = folder.resolve("log");
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@../../integrations/ignite/conf/jvm.options",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Djava.io.tmpdir=" + folder,
                "-cp",
                System.getProperty("java.class.path"),
                ServeCommandTest.class.getName(),
                "127.0.0.1:" + freePorts(),
                push.toString())
            .redirectOutput(log.toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try {
      assertThat(process.waitFor(3, TimeUnit.MINUTES)).isTrue();
    } finally {
      process.destroyForcibly();
    }
    assertThat(Files.readAllLines(log))
        .containsExactly(
            "create 0",
            "push 0",
            "revert 2 table t: has never been confirmed, so there is nothing to revert to",
            "confirm 0",
            "clear 0",
            "pull 0 7\t0.0",
            "revert 0",
            "pull 0 7\t2.0",
            "send 0",
            "receive 0 3\thello",
            "promote 0",
            "stop 0",
            "serve 0");
  }

  /** Serves on an address, works on a table there, and prints how each command has ended. */
  public static void main(String[] args) {
    PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
    CompletableFuture<Integer> server =
        CompletableFuture.supplyAsync(
            () -> Main.run(nowhere, nowhere, "serve", "--listen", args[0], "--memory", "64m"));
    String[][] commands = {
      {"create", "t", "--width=1", "--set=initial_range=0", "--set=learning_rate=1"},
      {"push", "t", args[1]},
      {"revert"},
      {"confirm"},
      {"clear"},
      {"pull", "t", "7"},
      {"revert"},
      {"pull", "t", "7"},
      {"send", "1", "greeting", "hello", "--sender=3"},
      {"receive", "1", "greeting"},
      {"promote"},
      {"stop"}
    };
    for (String[] command : commands) {
      List<String> words = new ArrayList<>(List.of("table"));
      words.addAll(List.of(command));
      words.addAll(List.of("--servers", args[0], "--connect-timeout=120"));
      StringWriter text = new StringWriter();
      int status =
          Main.run(new PrintWriter(text), new PrintWriter(text), words.toArray(String[]::new));
      System.out.println((command[0] + " " + status + " " + text).strip());
    }
    System.out.println("serve " + server.join());
    System.exit(0);
  }

  /**
   * Returns the first of three, below those that the system hands out and that other tests take.
   */
  private static int freePorts() {
    return IntStream.iterate(
            15_000 + (int) (ProcessHandle.current().pid() % 1000) * 3, port -> port + 3)
        .filter(port -> IntStream.range(port, port + 3).allMatch(ServeCommandTest::isFree))
        .findFirst()
        .orElseThrow();
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException taken) {
      return false;
    }
  }
}
