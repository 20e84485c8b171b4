package dev.ingot.ignite.server;

import dev.ingot.runtime.table.Endpoint;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;

/**
 * What an attempt to connect to a server's port tells of its process, even of one that is paused.
 */
enum PortState {
  OPEN,
  /** The machine answers, and nothing listens. */
  CLOSED,
  UNREACHABLE;

  private static final int TIMEOUT_MILLIS = 2000;

  static PortState probe(Endpoint address) {
    try (Socket socket = new Socket()) {
      socket.connect(new InetSocketAddress(address.host(), address.port()), TIMEOUT_MILLIS);
      return OPEN;
    } catch (ConnectException refused) {
      return CLOSED;
    } catch (IOException silent) {
      return UNREACHABLE;
    }
  }
}
