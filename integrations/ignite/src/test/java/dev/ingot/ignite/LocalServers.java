package dev.ingot.ignite;

import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.ServerOptions;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.TableServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/** Real servers on loopback, in this process or in their own. */
public final class LocalServers {
  /** Below the ports that the system hands out, and apart from those of a parallel build. */
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(20_000 + (int) (ProcessHandle.current().pid() % 100) * 100);

  private static LocalServers shared;
  private static List<TableServer> sharedPair = List.of();

  public final List<Endpoint> addresses;

  /** Picks the addresses of {@code count} servers, and starts none. */
  public LocalServers(int count) {
    this(Collections.nCopies(count, "127.0.0.1"));
  }

  /** As the other constructor, with one server on each of these loopback addresses. */
  public LocalServers(List<String> hosts) {
    addresses = hosts.stream().map(host -> new Endpoint(host, freePorts())).toList();
  }

  /**
   * Returns two running servers, with an address for a third. They end with the process. If that
   * has stalled for longer than a lease, they have given each other up for good, and two new ones
   * take their place.
   */
  public static synchronized LocalServers shared() {
    if (shared == null || sharedPair.stream().anyMatch(server -> server.status().servers() < 2)) {
      sharedPair.forEach(TableServer::close);
      shared = new LocalServers(3);
      sharedPair = List.of(shared.start(0), shared.start(1));
      awaitSharedPair();
    }
    return shared;
  }

  private static void awaitSharedPair() {
    try {
      await(() -> sharedPair.stream().allMatch(server -> server.status().servers() == 2));
    } catch (InterruptedException e) {
      throw new IllegalStateException("interrupted while the servers join", e);
    }
  }

  TableServer start(int index) {
    return TableServer.start(options(addresses.get(index), addresses));
  }

  static ServerOptions options(Endpoint address, List<Endpoint> peers) {
    return ServerOptions.defaults()
        .withListen(address.toString())
        .withServers(peers.stream().map(Endpoint::toString).toList());
  }

  /** Starts a server in a process of its own, which ends if this one does. */
  public Process spawn(int index) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("@conf/jvm.options", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    // A killed server leaves its work folder behind.
    command.add("-Djava.io.tmpdir=" + Path.of("target").toAbsolutePath());
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), LocalServers.class.getName()));
    command.add(addresses.get(index).toString());
    command.addAll(all().addresses());
    return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
  }

  /** Pauses or resumes a spawned server, by the signal {@code STOP} or {@code CONT}. */
  static void signal(Process server, String signal) throws IOException, InterruptedException {
    String command = "kill -" + signal + " " + server.pid();
    if (new ProcessBuilder("sh", "-c", command).start().waitFor() != 0) {
      throw new IllegalStateException(command + " failed");
    }
  }

  /**
   * Serves on the first address. For each count that it reads, it says when so many are balanced.
   */
  public static void main(String[] args) throws Exception {
    List<Endpoint> addresses = Arrays.stream(args).map(Endpoint::parse).toList();
    TableServer server = TableServer.start(options(addresses.get(0), addresses));
    try {
      for (int count = System.in.read(); count >= 0; count = System.in.read()) {
        TableServer.Status balanced = new TableServer.Status(count, true);
        await(() -> server.status().equals(balanced));
        System.out.println("balanced");
      }
    } catch (IllegalStateException waitedInVain) {
      System.out.println(server.status());
    } finally {
      // Ignite's threads would keep the process alive, and the test waiting for its answer.
      Runtime.getRuntime().halt(0);
    }
  }

  /**
   * Waits until a {@linkplain #spawn spawned} server sees {@code count}, and all rows have moved.
   */
  public static void awaitBalance(Process server, int count) throws IOException {
    server.getOutputStream().write(count);
    server.getOutputStream().flush();
    String line = server.inputReader().readLine();
    if (!"balanced".equals(line)) {
      throw new IllegalStateException("the server said: " + line);
    }
  }

  public Servers all() {
    return Servers.at(addresses.stream().map(Endpoint::toString).toList());
  }

  /** Returns the settings of a worker that knows of one server. */
  public Servers only(int index) {
    return Servers.at(List.of(addresses.get(index).toString()));
  }

  public static void await(BooleanSupplier condition) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(5);
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException("waited for five minutes");
      }
      Thread.sleep(20);
    }
  }

  private static int freePorts() {
    while (true) {
      int port = NEXT_PORT.getAndAdd(3);
      if (isFree(port) && isFree(port + 1) && isFree(port + 2)) {
        return port;
      }
    }
  }

  private static boolean isFree(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (BindException taken) {
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
