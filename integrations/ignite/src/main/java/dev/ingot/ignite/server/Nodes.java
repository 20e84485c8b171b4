package dev.ingot.ignite.server;

import dev.ingot.ignite.protocol.Caches;
import dev.ingot.ignite.quorum.Member;
import dev.ingot.runtime.table.Endpoint;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.ignite.cluster.ClusterNode;

/** What servers know of each other through the attributes of Ignite's nodes. */
final class Nodes {
  private static final String LISTEN = "ingot.v" + Caches.VERSION + ".listen";

  /** Takes the place of the MAC addresses by which Ignite tells machines apart. */
  private static final String MACHINE = "override.org.apache.ignite.macs";

  private static final Pattern LOOPBACK = Pattern.compile("127\\.[\\d.]+");
  private static final Pattern WILDCARD = Pattern.compile("[0.:]+");

  private Nodes() {}

  /** Each loopback address counts as a machine, so that one computer can stand in for several. */
  static Map<String, String> attributes(Endpoint listen) {
    return LOOPBACK.matcher(listen.host()).matches()
        ? Map.of(LISTEN, listen.toString(), MACHINE, listen.host())
        : Map.of(LISTEN, listen.toString());
  }

  static boolean speaksThisProtocol(ClusterNode node) {
    return node.attribute(LISTEN) != null;
  }

  static Member memberOf(ClusterNode node) {
    String address =
        speaksThisProtocol(node)
            ? endpointsOf(node).get(0).toString()
            : "a server of another release at " + node.addresses();
    return new Member(node.id(), node.order(), address);
  }

  /**
   * Returns where workers may reach a server. One that listens everywhere has several addresses.
   */
  static List<Endpoint> endpointsOf(ClusterNode node) {
    if (!speaksThisProtocol(node)) {
      return List.of();
    }
    Endpoint listen = Endpoint.parse(node.attribute(LISTEN));
    if (!WILDCARD.matcher(listen.host()).matches()) {
      return List.of(listen);
    }
    return node.addresses().stream()
        .sorted(
            Comparator.comparing((String host) -> host.contains(":"))
                .thenComparing(host -> LOOPBACK.matcher(host).matches()))
        .map(host -> new Endpoint(host, listen.port()))
        .toList();
  }
}
