package dev.ingot.ignite.server;

import dev.ingot.ignite.protocol.Caches;
import dev.ingot.ignite.protocol.IgniteErrors;
import dev.ingot.ignite.protocol.Reply;
import dev.ingot.ignite.protocol.Request;
import dev.ingot.ignite.quorum.Availability;
import dev.ingot.ignite.storage.ExactlyOnce;
import dev.ingot.tensor.IngotException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import javax.cache.Cache;
import org.apache.ignite.Ignite;
import org.apache.ignite.IgniteCache;
import org.apache.ignite.cache.query.QueryCursor;
import org.apache.ignite.cache.query.ScanQuery;
import org.apache.ignite.lang.IgniteClosure;
import org.jspecify.annotations.Nullable;

/** Answers each {@link Request} on a server, and fences off those that it may not answer. */
final class Dispatcher {
  private static final System.Logger LOG = System.getLogger(Dispatcher.class.getName());

  private final Ignite node;
  private final Membership membership;
  private final Capacity capacity;
  private volatile boolean stopped;

  Dispatcher(Ignite node, Membership membership, Capacity capacity) {
    this.node = node;
    this.membership = membership;
    this.capacity = capacity;
  }

  /** Tells whether a worker has asked this server, or any that it serves with, to stop. */
  boolean isToStop() {
    return stopped || node.cache(Caches.CONTROL).localPeek(Caches.STOP) != null;
  }

  Reply reply(@Nullable Object[] request) {
    UUID store = node.cluster().id();
    try {
      if (request[1] != null && !store.equals(request[1])) {
        throw new IngotException(Reply.OTHER_STORE);
      }
      Object[] arguments = Arrays.copyOfRange(request, Request.HEADER, request.length);
      Request kind = Request.valueOf((String) request[0]);
      return new Reply(
          store, null, kind.isFenced() ? fenced(kind, arguments) : answer(kind, arguments));
    } catch (RuntimeException failure) {
      LOG.log(System.Logger.Level.DEBUG, () -> "a request " + request[0] + " failed", failure);
      return new Reply(store, IgniteErrors.root(failure), null);
    }
  }

  private @Nullable Object answer(Request request, Object[] arguments) {
    return switch (request) {
      case REPORT -> membership.report().encode();
      case STOP -> done(this::stop);
      case PROMOTE -> done(membership::promote);
      case HEARTBEAT -> membership.vote((UUID) arguments[0], List.of((UUID[]) arguments[1]));
      case FAREWELL -> done(() -> membership.farewell((UUID) arguments[0]));
      case FOLLOW_PROMOTION -> done(membership::followPromotion);
      case CREATE_CACHE -> done(() -> createCache((String) arguments[0]));
      case KEYS -> keys(cache(arguments), (Integer) arguments[1]);
      case GET -> new HashMap<>(cache(arguments).getAll(sorted(arguments[1])));
      case PUT_IF_ABSENT -> cache(arguments).getAndPutIfAbsent(arguments[1], (byte[]) arguments[2]);
      case PUT -> done(() -> cache(arguments).put(arguments[1], (byte[]) arguments[2]));
      case APPLY -> apply(cache(arguments), sorted(arguments[1]), (Object[]) arguments[2]);
    };
  }

  /**
   * Ignite ends a change without its backup once it has given that server up, on either side of a
   * partition. So it is the check after the work that keeps an acknowledged change from being lost.
   * Where the work fails too, the refusal is the better reason.
   */
  private @Nullable Object fenced(Request request, Object[] arguments) {
    membership.checkServing();
    try {
      return answer(request, arguments);
    } finally {
      membership.checkServing();
    }
  }

  private void stop() {
    if (membership.availability().is(Availability.State.SERVING)) {
      node.cache(Caches.CONTROL).put(Caches.STOP, true);
    }
    stopped = true;
  }

  private void createCache(String name) {
    if (node.cache(name) == null) {
      capacity.checkRoom();
    }
    node.getOrCreateCache(name);
  }

  private static Object[] keys(IgniteCache<Object, byte[]> cache, @Nullable Integer partition) {
    try (QueryCursor<Object> keys =
        cache.query(new ScanQuery<Object, byte[]>().setPartition(partition), new KeyOf())) {
      return keys.getAll().toArray();
    }
  }

  private Map<Object, Object> apply(
      IgniteCache<Object, byte[]> cache, Set<Object> keys, Object[] request) {
    if (ExactlyOnce.addsData(request)) {
      capacity.checkRoom();
    }
    Map<Object, Object> answers = new HashMap<>();
    cache
        .invokeAll(keys, new ExactlyOnce(), request)
        .forEach((key, answer) -> answers.put(key, answer.get()));
    return answers;
  }

  private IgniteCache<Object, byte[]> cache(Object[] arguments) {
    return Objects.requireNonNull(node.cache((String) arguments[0]), "there is no such table");
  }

  /** Ignite locks the keys of a batch in the order given, and two orders stall each other. */
  private static Set<Object> sorted(Object keys) {
    return new TreeSet<>(Arrays.asList((Object[]) keys));
  }

  private static Object done(Runnable work) {
    work.run();
    return true;
  }

  private static final class KeyOf implements IgniteClosure<Cache.Entry<Object, byte[]>, Object> {
    private static final long serialVersionUID = 1L;

    @Override
    public Object apply(Cache.Entry<Object, byte[]> entry) {
      return entry.getKey();
    }
  }
}
