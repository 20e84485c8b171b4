package dev.ingot.ignite.server;

import dev.ingot.ignite.protocol.Backoff;
import dev.ingot.ignite.protocol.Daemon;
import dev.ingot.ignite.protocol.Reply;
import dev.ingot.ignite.protocol.Request;
import dev.ingot.ignite.protocol.ServerReport;
import dev.ingot.ignite.quorum.Availability;
import dev.ingot.ignite.quorum.Availability.State;
import dev.ingot.ignite.quorum.ClockReading;
import dev.ingot.ignite.quorum.Member;
import dev.ingot.ignite.quorum.Quorum;
import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.NodeSettings;
import dev.ingot.runtime.table.Servers;
import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.ignite.Ignite;
import org.apache.ignite.cluster.ClusterNode;
import org.apache.ignite.events.Event;
import org.apache.ignite.events.EventType;
import org.apache.ignite.spi.discovery.DiscoverySpi;

/** Feeds a server's {@link Quorum} with the servers that Ignite sees, and with their answers. */
final class Membership implements AutoCloseable {
  static final Availability STOPPING = Availability.refusing("it is stopping");

  private static final long REFRESH_MILLIS = 100;

  /** A request waits for so many leases: for Ignite to give a server up, and for its lease. */
  private static final int SETTLING_LEASES = 3;

  private static final Availability EXPELLED =
      Availability.refusing("it was cut off, and the other servers went on without it. Restart it");

  private final Ignite node;
  private final DiscoverySpi discovery;
  private final List<Endpoint> listed;
  private final Servers settings;
  private final Duration lease;
  private final Member self;
  private final Quorum quorum;
  private final Capacity capacity;
  private final Outsiders outsiders;
  private final Map<Member, Peer> peers = new HashMap<>();
  private final Map<Member, List<Endpoint>> everSeen = new HashMap<>();

  /** Whether this server has joined none, and does not know yet that there is none to join. */
  private boolean founding;

  /** Whether it has left for good: it is closed, or Ignite has taken it out of its cluster. */
  private boolean ended;

  Membership(Ignite node, NodeSettings options, Duration lease, Capacity capacity) {
    this.node = node;
    this.discovery = node.configuration().getDiscoverySpi();
    this.listed = options.peers().stream().filter(peer -> !peer.equals(options.address())).toList();
    Servers plain = Servers.at(List.of(options.address().toString())).withConnectTimeout(lease);
    this.settings = options.tls().map(plain::withTls).orElse(plain);
    this.lease = lease;
    this.self = Nodes.memberOf(node.cluster().localNode());
    this.quorum = new Quorum(self, lease);
    this.capacity = capacity;
    this.outsiders = new Outsiders(settings, this::sees);
    this.founding = self.order() == 1;
    if (founding) {
      quorum.obstruct(Availability.settling("it is looking for the other servers"));
    }
  }

  /**
   * Starts the threads, and waits for a lease's time at most until the server serves or refuses.
   */
  void start() throws InterruptedException {
    node.events().localListen(this::onSegmentation, EventType.EVT_NODE_SEGMENTED);
    Daemon.start("ingot-membership", this::follow);
    Daemon.start("ingot-founding", this::found);
    Backoff backoff = new Backoff(lease);
    while (!isProtected() && !availability().is(State.REFUSING) && backoff.pause()) {
      // The threads do the work.
    }
  }

  /** Tells whether the server may answer requests now. */
  synchronized Availability availability() {
    refresh();
    return quorum.availability(ClockReading.now());
  }

  /** Tells whether the server is serving, and would notice the death of any other. */
  synchronized boolean isProtected() {
    return availability().is(State.SERVING)
        && peers.entrySet().stream()
            .allMatch(peer -> peer.getValue().isWatched() || !sees(peer.getKey().id()));
  }

  /** Waits while the servers settle, and throws unless this one may then answer requests. */
  void checkServing() {
    Backoff backoff = new Backoff(lease.multipliedBy(SETTLING_LEASES));
    Availability availability = availability();
    try {
      while (availability.is(State.SETTLING) && backoff.pause()) {
        availability = availability();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (!availability.is(State.SERVING)) {
      throw new IngotException(Reply.REFUSES + availability.reason());
    }
  }

  synchronized ServerReport report() {
    Availability availability = availability();
    List<UUID> view = quorum.view().stream().map(Member::id).toList();
    List<String> known = everSeen.keySet().stream().map(Member::address).distinct().toList();
    return new ServerReport(self.id(), node.cluster().id(), availability, view, known);
  }

  /** Answers a heartbeat. */
  synchronized Object[] vote(UUID sender, List<UUID> senderView) {
    refresh();
    if (ended) {
      throw new IngotException("the server has left its store");
    }
    return Peer.encode(
        quorum.vote(sender, Set.copyOf(senderView), ClockReading.now()), capacity.usedShare());
  }

  /** Goes on without the missing servers, unless one of them is seen to be running. */
  void promote() {
    List<Endpoint> suspects = new ArrayList<>();
    List<Peer> present;
    synchronized (this) {
      if (ended) {
        throw new IngotException(Reply.REFUSES + availability().reason());
      }
      refresh();
      quorum.missing().forEach(member -> suspects.addAll(everSeen.get(member)));
      suspects.addAll(founding ? listed : List.of());
      present = present();
    }
    Optional<Endpoint> running = outsiders.running(suspects);
    if (running.isPresent()) {
      throw new IngotException(
          "it cannot go on without %s, which is still running and may have later changes"
              .formatted(running.get()));
    }
    present.forEach(peer -> peer.ask(Request.FOLLOW_PROMOTION));
    followPromotion();
  }

  synchronized void followPromotion() {
    if (!ended) {
      refresh();
      founding = false;
      quorum.promote();
    }
  }

  /** Notes that a server which sees this one has stopped serving, and is about to end. */
  void farewell(UUID sender) {
    quorum.sawLeave(sender);
  }

  /** Stops serving, and only then tells the others, which need not wait for any lease. */
  @Override
  public void close() {
    List<Peer> present;
    synchronized (this) {
      refresh();
      present = present();
      end(STOPPING);
    }
    present.forEach(peer -> peer.tell(Request.FAREWELL, self.id()));
  }

  private List<Peer> present() {
    return quorum.view().stream().filter(peers::containsKey).map(peers::get).toList();
  }

  private synchronized void end(Availability reason) {
    ended = true;
    quorum.obstruct(reason);
    peers.values().forEach(Peer::close);
    peers.clear();
  }

  private boolean onSegmentation(Event event) {
    end(EXPELLED);
    return true;
  }

  private void follow() throws InterruptedException {
    while (refresh()) {
      Thread.sleep(REFRESH_MILLIS);
    }
  }

  /**
   * Takes the view from the ring itself, which drops a server before any cache hears of it. Returns
   * false once there is nothing more to follow.
   */
  private synchronized boolean refresh() {
    if (ended) {
      return false;
    }
    Map<Member, ClusterNode> others = new HashMap<>();
    discovery.getRemoteNodes().forEach(other -> others.put(Nodes.memberOf(other), other));
    Set<Member> view = new HashSet<>(others.keySet());
    view.add(self);
    quorum.see(view);
    capacity.retain(view);
    others.forEach((member, other) -> peers.computeIfAbsent(member, any -> meet(member, other)));
    ClockReading now = ClockReading.now();
    for (var peer : Map.copyOf(peers).entrySet()) {
      if (!quorum.concerns(peer.getKey(), now)) {
        peers.remove(peer.getKey());
        peer.getValue().close();
      }
    }
    return true;
  }

  private Peer meet(Member member, ClusterNode other) {
    List<Endpoint> addresses = Nodes.endpointsOf(other);
    everSeen.put(member, addresses);
    return new Peer(node, member, addresses, settings, quorum, capacity);
  }

  /**
   * A server that has been restarted is empty. If it cannot join the others, it must not take
   * itself for a new store, unless each of them is down.
   */
  private void found() throws InterruptedException {
    Backoff settling = new Backoff(lease);
    while (isFounding()) {
      Optional<Endpoint> rival = outsiders.possible(listed);
      State state = settling.pause() ? State.SETTLING : State.REFUSING;
      synchronized (this) {
        if (isFounding() && rival.isEmpty()) {
          founding = false;
          quorum.establish();
        } else if (isFounding()) {
          quorum.obstruct(new Availability(state, cannotJoin(rival.get())));
        }
      }
      Thread.sleep(rival.isEmpty() ? 0 : 10 * REFRESH_MILLIS);
    }
  }

  private synchronized boolean isFounding() {
    return founding && !ended;
  }

  private static String cannotJoin(Endpoint rival) {
    return ("it has no tables, and could not join %s, which may have them. Restart it once that"
            + " server answers. To begin a new store without it, run `ingot table promote`")
        .formatted(rival);
  }

  private synchronized boolean sees(UUID server) {
    refresh();
    return quorum.view().stream().map(Member::id).anyMatch(server::equals);
  }
}
