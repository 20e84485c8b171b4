package dev.ingot.ignite.storage;

import static java.util.stream.Collectors.joining;

import dev.ingot.ignite.protocol.Backoff;
import dev.ingot.ignite.protocol.IgniteErrors;
import dev.ingot.ignite.protocol.Reply;
import dev.ingot.ignite.protocol.ServerReport;
import dev.ingot.ignite.quorum.Availability.State;
import dev.ingot.runtime.table.Servers;
import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses among the servers that a worker names, and keeps to those of one store. */
final class Routes implements AutoCloseable {
  /** How often a server is probed while a request waits. */
  private static final Duration WAITING = Duration.ofMillis(250);

  /** How often one that does not serve is probed while others do. */
  private static final Duration SPARE = Duration.ofSeconds(2);

  /** A probe's own timeouts leave out the time that Ignite's client takes to load. */
  private static final Duration WARM_UP = Duration.ofSeconds(10);

  private final Servers servers;
  private final List<Route> routes;

  /** The store that first answered a request. No other has the changes that it acknowledged. */
  private volatile @Nullable UUID store;

  Routes(Servers servers) {
    this.servers = servers;
    this.routes =
        servers.addresses().stream()
            .distinct()
            .map(address -> new Route(address, servers))
            .toList();
  }

  @Nullable UUID store() {
    return store;
  }

  void keepTo(UUID answering) {
    store = answering;
  }

  /**
   * Probes the servers anew, and returns those that answer. It does not wait for one that a serving
   * one knows of, as that is no stranger and may be hung.
   */
  List<Route> survey() throws InterruptedException {
    return survey(
        route ->
            reports(in(State.SERVING))
                .noneMatch(report -> report.knownAddresses().contains(route.address())));
  }

  /** As {@link #survey()}, and waits for every server. */
  List<Route> surveyAll() throws InterruptedException {
    return survey(route -> true);
  }

  private List<Route> survey(Predicate<Route> isAwaited) throws InterruptedException {
    long start = System.nanoTime();
    Backoff backoff = new Backoff(servers.connectTimeout().plus(WARM_UP));
    routes.forEach(Route::forget);
    List<Route> unknown;
    do {
      unknown = routes.stream().filter(route -> !route.isKnownSince(start)).toList();
      unknown.forEach(route -> route.probeEvery(Duration.ZERO));
    } while (unknown.stream().anyMatch(isAwaited) && backoff.pause());
    return routes.stream()
        .filter(route -> route.report().filter(this::isOfTheStore).isPresent())
        .toList();
  }

  /** Servers that do not know of each other would each keep tables of their own, with no backup. */
  void checkJoined() {
    List<UUID> joined = List.of();
    for (Route route : in(State.SERVING)) {
      List<UUID> view = route.report().map(ServerReport::view).orElse(joined);
      if (!joined.isEmpty() && Collections.disjoint(joined, view)) {
        throw new IngotException(
            "%s: %s has not joined the others; start each with --servers and the addresses of all"
                .formatted(this, route.address()));
      }
      joined = view;
    }
  }

  /**
   * Returns a server that serves, or else one that may soon. It waits for those that are silent:
   * for as long as for a connection if another refuses requests, and otherwise as for a request.
   */
  Optional<Route> choose() throws InterruptedException {
    long start = System.nanoTime();
    Backoff connecting = new Backoff(servers.connectTimeout());
    Backoff requesting = new Backoff(servers.requestTimeout());
    while (true) {
      List<Route> serving = in(State.SERVING);
      for (Route route : routes) {
        if (!serving.contains(route)) {
          route.probeEvery(serving.isEmpty() ? WAITING : SPARE);
        }
      }
      List<Route> usable = serving.isEmpty() ? in(State.SETTLING) : serving;
      if (!usable.isEmpty()) {
        return Optional.of(usable.get(ThreadLocalRandom.current().nextInt(usable.size())));
      }
      if (routes.stream().allMatch(route -> route.isKnownSince(start) && !route.isSilent())
          || !(in(State.REFUSING).isEmpty() ? requesting : connecting).pause()) {
        return Optional.empty();
      }
    }
  }

  /**
   * Tells whether to stop waiting for a server's reply: the others have gone on without it, or it
   * is silent while another has something to say. A lone server may take as long as a request may.
   */
  boolean isLeftBehind(Route awaited, long sentNanos) {
    routes.forEach(route -> route.probeEvery(WAITING));
    if (awaited.isSilent()) {
      return !in(State.SERVING).isEmpty() || !in(State.REFUSING).isEmpty();
    }
    UUID server = awaited.lastServer();
    return reports(
            in(State.SERVING).stream().filter(other -> other.isKnownSince(sentNanos)).toList())
        .anyMatch(report -> report.view().stream().noneMatch(member -> member.equals(server)));
  }

  private static Stream<ServerReport> reports(List<Route> some) {
    return some.stream().flatMap(route -> route.report().stream());
  }

  /** Tells for each server why it is of no use. */
  String troubles() {
    return routes.stream()
        .map(route -> at(route, route.report().map(this::trouble).orElseGet(route::trouble)))
        .collect(joining("; "));
  }

  /** Puts a server's address before what is said of it, unless it is the only one. */
  String at(Route route, String text) {
    return (routes.size() == 1 ? "" : route.address() + ": ") + IgniteErrors.explain(text);
  }

  private String trouble(ServerReport report) {
    return isOfTheStore(report)
        ? Reply.REFUSES + report.availability().reason()
        : Reply.OTHER_STORE;
  }

  List<Route> in(State state) {
    return routes.stream()
        .filter(
            route ->
                route
                    .report()
                    .filter(report -> isOfTheStore(report) && report.availability().is(state))
                    .isPresent())
        .toList();
  }

  private boolean isOfTheStore(ServerReport report) {
    return store == null || report.store().equals(store);
  }

  @Override
  public void close() {
    routes.forEach(Route::close);
  }

  @Override
  public String toString() {
    return "the servers at " + String.join(", ", servers.addresses());
  }
}
