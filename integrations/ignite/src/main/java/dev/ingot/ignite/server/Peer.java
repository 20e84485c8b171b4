package dev.ingot.ignite.server;

import dev.ingot.ignite.protocol.Daemon;
import dev.ingot.ignite.protocol.Reply;
import dev.ingot.ignite.protocol.Request;
import dev.ingot.ignite.protocol.RequestTask;
import dev.ingot.ignite.quorum.Availability;
import dev.ingot.ignite.quorum.ClockReading;
import dev.ingot.ignite.quorum.Member;
import dev.ingot.ignite.quorum.Quorum;
import dev.ingot.ignite.quorum.Vote;
import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.Servers;
import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.apache.ignite.Ignite;
import org.apache.ignite.IgniteException;

/** Another server, as this one keeps in touch with it: by heartbeats, and by a death watch. */
final class Peer implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Peer.class.getName());
  private static final long HEARTBEAT_MILLIS = 250;

  /** Requests wait while the servers settle, so heartbeats are quicker then. */
  private static final long SETTLING_HEARTBEAT_MILLIS = 50;

  private final Ignite node;
  private final Member member;
  private final Quorum quorum;
  private final Capacity capacity;
  private final Duration timeout;
  private final DeathWatch watch;
  private final Thread watcher;
  private volatile boolean closed;

  Peer(
      Ignite node,
      Member member,
      List<Endpoint> addresses,
      Servers settings,
      Quorum quorum,
      Capacity capacity) {
    this.node = node;
    this.member = member;
    this.quorum = quorum;
    this.capacity = capacity;
    this.timeout = settings.connectTimeout();
    this.watch = new DeathWatch(member.id(), addresses, settings);
    this.watcher = Daemon.start("ingot-watch-" + member.address(), this::awaitDeath);
    Daemon.start("ingot-heartbeat-" + member.address(), this::beat);
  }

  static Object[] encode(Vote vote, double usedShare) {
    Availability onView = vote.onView();
    return new Object[] {
      vote.grantsLease(), vote.established(), onView.state().name(), onView.reason(), usedShare
    };
  }

  boolean isWatched() {
    return watch.isArmed();
  }

  /** Sends a request to the peer's threads for heartbeats, which no work on tables can hold up. */
  Reply ask(Request request, Object... arguments) {
    Object reply =
        node.compute(node.cluster().forNodeId(member.id()))
            .withExecutor(NodeConfiguration.HEARTBEAT_POOL)
            .withNoFailover()
            .withTimeout(timeout.toMillis())
            .call(new RequestTask.RequestJob(request.encode(null, arguments)));
    return Reply.decode((Object[]) reply);
  }

  /** As {@link #ask}, for a request that need not arrive. */
  void tell(Request request, Object... arguments) {
    try {
      ask(request, arguments);
    } catch (IgniteException | IngotException | IllegalStateException unanswered) {
      LOG.log(System.Logger.Level.DEBUG, () -> member.address() + " was not told", unanswered);
    }
  }

  private void awaitDeath() throws InterruptedException {
    watch.awaitDeath();
    quorum.sawEnd(member, ClockReading.now());
  }

  private void beat() throws InterruptedException {
    while (!closed) {
      try {
        collectVote();
      } catch (IgniteException | IngotException | IllegalStateException unanswered) {
        LOG.log(System.Logger.Level.TRACE, () -> member.address() + " is silent", unanswered);
      }
      boolean settling = quorum.availability(ClockReading.now()).is(Availability.State.SETTLING);
      Thread.sleep(settling ? SETTLING_HEARTBEAT_MILLIS : HEARTBEAT_MILLIS);
    }
  }

  private void collectVote() {
    Quorum.Heartbeat heartbeat = quorum.heartbeat(ClockReading.now());
    UUID[] view = heartbeat.view().stream().map(Member::id).toArray(UUID[]::new);
    UUID self = node.cluster().localNode().id();
    if (ask(Request.HEARTBEAT, self, view).answer() instanceof Object[] fields) {
      Availability onView =
          new Availability(Availability.State.valueOf((String) fields[2]), (String) fields[3]);
      quorum.count(member, heartbeat, new Vote((Boolean) fields[0], (Boolean) fields[1], onView));
      capacity.note(member, (Double) fields[4]);
    }
  }

  /** The thread of heartbeats is not interrupted, as that could close Ignite's connections. */
  @Override
  public void close() {
    closed = true;
    watcher.interrupt();
  }
}
