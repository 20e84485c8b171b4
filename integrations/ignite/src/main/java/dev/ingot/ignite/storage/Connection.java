package dev.ingot.ignite.storage;

import dev.ingot.ignite.protocol.Caches;
import dev.ingot.ignite.protocol.IgniteErrors;
import dev.ingot.ignite.protocol.Reply;
import dev.ingot.ignite.protocol.Request;
import dev.ingot.ignite.quorum.Availability.State;
import dev.ingot.runtime.table.Servers;
import dev.ingot.tensor.IngotException;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.ignite.IgniteException;
import org.apache.ignite.client.ClientException;
import org.jspecify.annotations.Nullable;

/** A worker's connection to a store. It sends a failed request again, under the same id. */
final class Connection implements AutoCloseable {

  private static final System.Logger LOG = System.getLogger(Connection.class.getName());
  private static final long PAUSE_MILLIS = 500;

  /** How long a reply may take before the worker asks how the servers are. */
  private static final long WATCH_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** How far the clocks of workers and servers may differ. */
  private static final long SKEW_MILLIS = TimeUnit.HOURS.toMillis(1);

  private sealed interface AttemptResult {
    record Done(@Nullable Object answer) implements AttemptResult {}

    /** It has failed, and {@code replied} tells whether a server has said so itself. */
    record Failed(String reason, boolean replied) implements AttemptResult {}
  }

  @FunctionalInterface
  private interface Attempt {
    AttemptResult make() throws InterruptedException;
  }

  private final Servers servers;
  private final Routes routes;
  private final Deque<RequestSequence> idle = new ConcurrentLinkedDeque<>();
  private final long requestLifeMillis;
  private volatile boolean closed;

  /** Connects to any server, even one that refuses requests, since that can still be promoted. */
  Connection(Servers servers) {
    this.servers = servers;
    this.routes = new Routes(servers);
    // For each server, an attempt may wait to choose it, to connect and for the reply.
    long attempt =
        2L
            * servers.addresses().size()
            * servers.requestTimeout().plus(servers.connectTimeout()).toMillis();
    this.requestLifeMillis = SKEW_MILLIS + (servers.retries() + 1L) * attempt;
    try {
      retrying(
          "cannot connect", System.nanoTime() + servers.connectTimeout().toNanos(), this::connect);
      routes.checkJoined();
    } catch (RuntimeException failure) {
      routes.close();
      throw failure;
    }
  }

  private AttemptResult connect() throws InterruptedException {
    return routes.survey().isEmpty() ? noServer() : new AttemptResult.Done(null);
  }

  /** Sends a request that is safe to repeat, and returns its answer. */
  @Nullable Object ask(Request request, @Nullable Object... arguments) {
    return retrying("a request failed", System.nanoTime(), () -> attempt(request, arguments));
  }

  /** Returns those of the entries that there are. */
  @SuppressWarnings("unchecked")
  Map<Object, byte[]> get(String cache, Collection<?> keys) {
    return (Map<Object, byte[]>) Objects.requireNonNull(ask(Request.GET, cache, keys.toArray()));
  }

  /** Returns the keys of a cache, or of one of its partitions. */
  List<Object> keys(String cache, @Nullable Integer partition) {
    return List.of((Object[]) Objects.requireNonNull(ask(Request.KEYS, cache, partition)));
  }

  /** Returns the value of a cell in the shared cache. */
  byte @Nullable [] valueOf(String key) {
    return Cell.valueOf(get(Caches.SHARED, List.of(key)).get(key));
  }

  /** Applies an operation to a cell in the shared cache, and returns its answer. */
  @Nullable Object apply(String key, CellOperation operation, Object... arguments) {
    return applyAll(Caches.SHARED, List.of(key), operation, arguments).get(key);
  }

  /** Applies an operation to each cell once, and returns the answers that there are. */
  Map<?, ?> applyAll(
      String cache, Collection<?> keys, CellOperation operation, Object... arguments) {
    if (keys.isEmpty()) {
      return Map.of();
    }
    RequestSequence sequence = Objects.requireNonNullElseGet(idle.poll(), RequestSequence::new);
    try {
      Object[] request =
          ExactlyOnce.request(sequence.next(requestLifeMillis), operation, arguments);
      return (Map<?, ?>) Objects.requireNonNull(ask(Request.APPLY, cache, keys.toArray(), request));
    } finally {
      idle.push(sequence);
    }
  }

  /** Stops the servers of the store, and those named that are cut off from it. */
  void stopServers() {
    retrying("cannot stop them", System.nanoTime(), this::stop);
  }

  private AttemptResult stop() throws InterruptedException {
    List<Route> answering = routes.surveyAll();
    List<Route> serving = routes.in(State.SERVING);
    AttemptResult outcome = noServer();
    for (Route route : answering) {
      // The first that serves tells all that serve with it.
      if (serving.indexOf(route) <= 0) {
        AttemptResult own = send(route, Request.STOP);
        outcome = outcome instanceof AttemptResult.Done ? outcome : own;
      }
    }
    return outcome;
  }

  /** Makes servers that refuse requests go on without those that they miss, if none serves. */
  void promote() {
    retrying("cannot promote them", System.nanoTime(), this::promoteOnce);
  }

  private AttemptResult promoteOnce() throws InterruptedException {
    List<Route> answering = routes.survey();
    if (!routes.in(State.SERVING).isEmpty()) {
      return new AttemptResult.Done(null);
    }
    return answering.isEmpty() ? noServer() : send(answering.get(0), Request.PROMOTE);
  }

  private AttemptResult noServer() {
    return new AttemptResult.Failed(routes.troubles(), /* replied= */ false);
  }

  /** Passing over a server that is dead or hung, for another that serves, uses up no retry. */
  private AttemptResult attempt(Request request, @Nullable Object[] arguments)
      throws InterruptedException {
    for (int others = servers.addresses().size() - 1; ; others--) {
      Optional<Route> route = routes.choose();
      AttemptResult outcome = route.isEmpty() ? noServer() : send(route.get(), request, arguments);
      boolean passOver =
          outcome instanceof AttemptResult.Failed failed
              && !failed.replied()
              && others > 0
              && !routes.in(State.SERVING).isEmpty();
      if (!passOver) {
        return outcome;
      }
    }
  }

  private AttemptResult send(Route route, Request request, @Nullable Object... arguments)
      throws InterruptedException {
    try {
      Reply reply = await(route, route.client().send(request.encode(routes.store(), arguments)));
      if (reply.failure() != null) {
        return failed(route, reply.failure(), /* replied= */ true);
      }
      if (request.isFenced()) {
        routes.keepTo(reply.store());
      }
      return new AttemptResult.Done(reply.answer());
    } catch (TimeoutException silent) {
      return failed(route, "it has not replied in time", /* replied= */ false);
    } catch (ClientException | IgniteException | ExecutionException broken) {
      return failed(route, IgniteErrors.root(broken), /* replied= */ false);
    }
  }

  private AttemptResult failed(Route route, String reason, boolean replied) {
    route.forget();
    return new AttemptResult.Failed(routes.at(route, reason), replied);
  }

  /** Waits until the time is up, or until there is no use in waiting any longer. */
  private Reply await(Route route, Future<Reply> reply)
      throws InterruptedException, ExecutionException, TimeoutException {
    long sent = System.nanoTime();
    long deadline = sent + servers.requestTimeout().toNanos();
    while (true) {
      try {
        return reply.get(Math.min(WATCH_NANOS, deadline - System.nanoTime()), TimeUnit.NANOSECONDS);
      } catch (TimeoutException late) {
        if (System.nanoTime() - deadline >= 0 || routes.isLeftBehind(route, sent)) {
          throw late;
        }
      }
    }
  }

  /** Tries until both the retries and the time up to {@code deadline} are used up. */
  private @Nullable Object retrying(String what, long deadline, Attempt attempt) {
    try {
      for (int failures = 1; !closed; failures++) {
        AttemptResult outcome = attempt.make();
        if (outcome instanceof AttemptResult.Done done) {
          return done.answer();
        }
        String message = this + ": " + what + ": " + ((AttemptResult.Failed) outcome).reason();
        if (failures > servers.retries() && System.nanoTime() - deadline >= 0) {
          throw new IngotException(message);
        }
        LOG.log(System.Logger.Level.DEBUG, () -> message + ", and is retried");
        Thread.sleep(PAUSE_MILLIS * Math.min(failures, 4));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IngotException(this + ": a request was interrupted", e);
    }
    throw new IngotException("the table store is closed");
  }

  @Override
  public void close() {
    closed = true;
    routes.close();
  }

  @Override
  public String toString() {
    return routes.toString();
  }
}
