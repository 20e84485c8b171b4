package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jetbrains.annotations.ApiStatus;

/**
 * A server's address. A server also listens on the two ports that follow, for its peers.
 *
 * @hidden
 */
@ApiStatus.Internal
public record Endpoint(String host, int port) {
  private static final int MAX_PORT = 65_533;
  private static final Pattern FORM =
      Pattern.compile("(?:\\[([\\p{XDigit}:.]+)]|([\\w.-]+)):(\\d{1,5})");

  public Endpoint {
    if (port < 1024 || port > MAX_PORT) {
      throw new IngotException(
          "a server's port must be from 1024 to %d, but is %d".formatted(MAX_PORT, port));
    }
  }

  /** Reads {@code host:port}, where an IPv6 address is in brackets. */
  public static Endpoint parse(String text) {
    Matcher match = FORM.matcher(text);
    if (!match.matches()) {
      throw new IngotException("a server's address is HOST:PORT, but not " + text);
    }
    String host = match.group(1) != null ? match.group(1) : match.group(2);
    return new Endpoint(host, Integer.parseInt(match.group(3)));
  }

  /** Prints the address of the port that is {@code offset} above this one. */
  public String toString(int offset) {
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + (port + offset);
  }

  @Override
  public String toString() {
    return toString(0);
  }
}
