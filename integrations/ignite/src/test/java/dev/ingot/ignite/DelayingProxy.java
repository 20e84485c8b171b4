package dev.ingot.ignite;

import dev.ingot.ignite.protocol.Daemon;
import dev.ingot.runtime.table.Endpoint;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Passes connections on to a server on loopback, and holds back each of its replies for a while.
 */
final class DelayingProxy implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ScheduledExecutorService deliveries = Executors.newSingleThreadScheduledExecutor();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  DelayingProxy(Endpoint server, Duration delay) throws IOException {
    start(
        () -> {
          while (true) {
            Socket worker = opened(listener.accept());
            Socket target = opened(new Socket(server.host(), server.port()));
            start(() -> worker.getInputStream().transferTo(target.getOutputStream()));
            start(() -> delay(target.getInputStream(), worker.getOutputStream(), delay));
          }
        });
  }

  String address() {
    return listener.getInetAddress().getHostAddress() + ":" + listener.getLocalPort();
  }

  /** Replies are late as on a long wire, where one does not wait for the other. */
  private Void delay(InputStream from, OutputStream to, Duration delay) throws IOException {
    byte[] buffer = new byte[1 << 16];
    for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
      byte[] reply = Arrays.copyOf(buffer, count);
      Callable<Void> delivery =
          () -> {
            to.write(reply);
            return null;
          };
      deliveries.schedule(delivery, delay.toNanos(), TimeUnit.NANOSECONDS);
    }
    return null;
  }

  private Socket opened(Socket socket) throws IOException {
    socket.setTcpNoDelay(true);
    sockets.add(socket);
    return socket;
  }

  /** The work ends by an exception when its socket is closed. */
  private static void start(Callable<?> work) {
    Daemon.start("proxy", new FutureTask<>(work)::run);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
    deliveries.shutdownNow();
  }
}
