package dev.ingot.ignite.quorum;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.ingot.ignite.quorum.Availability.State;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One server's part in making sure that at most one side of a partition serves, and that this side
 * has every acknowledged change. A <em>view</em> is the set of servers that this one sees.
 *
 * <ol>
 *   <li>A server <em>accepts</em> a view that is a quorum of the last agreed view, and of each that
 *       it has accepted since. A quorum has more than half of the members, or exactly half with the
 *       oldest. Members that are <em>gone</em> do not count.
 *   <li>A view is <em>agreed</em> once all its members accept it, and one of them is established.
 *   <li>The answer to a heartbeat grants a <em>lease</em>: until it has run out, the server accepts
 *       no view without the sender. A server serves while its view is agreed and it holds the lease
 *       of every member. So a paused server has stopped before the others go on.
 *   <li>A member is gone if it says so, or is seen to end while its lease holds, as it cannot have
 *       served in a view without this server then. One that ends later may have, and still counts.
 * </ol>
 */
public final class Quorum {
  /** A heartbeat that is under way. The lease that it earns counts from when it was sent. */
  public record Heartbeat(Set<Member> view, long round, ClockReading sent) {}

  private final Member self;
  private final Duration lease;

  /** Longer than the lease, for clocks that run at different rates. */
  private final Duration promise;

  private Set<Member> view;
  private long round;
  private boolean agreed;
  private boolean established;

  /** What keeps this server from accepting any view, if anything does. */
  private @Nullable Availability obstacle;

  private final Set<Set<Member>> accepted = new LinkedHashSet<>();
  private final Set<Member> gone = new HashSet<>();
  private final Map<Member, Vote> votes = new HashMap<>();
  private final Map<Member, ClockReading> leasesHeld = new HashMap<>();
  private final Map<Member, ClockReading> leasesGranted = new HashMap<>();

  public Quorum(Member self, Duration lease) {
    this.self = self;
    this.lease = lease;
    this.promise = lease.plus(lease.dividedBy(10));
    this.view = Set.of(self);
  }

  /** Notes the servers that this one sees now, with itself among them. */
  public synchronized void see(Set<Member> servers) {
    if (!servers.equals(view)) {
      view = Set.copyOf(servers);
      agreed = false;
      dropVotes();
    }
  }

  /** Drops the votes so far, and starts a round in which those still under way do not count. */
  private void dropVotes() {
    round++;
    votes.clear();
  }

  public synchronized Set<Member> view() {
    return view;
  }

  /** Keeps the server from accepting views, until it is {@linkplain #establish established}. */
  public synchronized void obstruct(Availability reason) {
    obstacle = reason;
  }

  /** Declares that what this server's view holds is the store. */
  public synchronized void establish() {
    obstacle = null;
    established = true;
  }

  /** Takes an operator's word that all missing members are gone, and establishes the server. */
  public synchronized void promote() {
    gone.addAll(missing());
    dropVotes();
    establish();
  }

  /** Returns the members that still count but are not in the view, oldest first. */
  public synchronized List<Member> missing() {
    return accepted.stream().flatMap(past -> missingFrom(past).stream()).distinct().toList();
  }

  /** Notes that a member's process was seen to have ended, no earlier than {@code now}. */
  public synchronized void sawEnd(Member member, ClockReading now) {
    if (holdsLeaseOf(member, now)) {
      gone.add(member);
    }
  }

  /** Notes a member's own word that it has stopped for good, while it still saw this server. */
  public synchronized void sawLeave(UUID member) {
    Stream.concat(view.stream(), missing().stream())
        .filter(known -> known.id().equals(member))
        .forEach(gone::add);
  }

  /** Tells whether a member's heartbeats or its end can still make a difference. */
  public synchronized boolean concerns(Member member, ClockReading now) {
    return view.contains(member) || holdsLeaseOf(member, now);
  }

  public synchronized Heartbeat heartbeat(ClockReading now) {
    return new Heartbeat(view, round, now);
  }

  /** Answers the heartbeat of {@code sender}, which sees {@code senderView}. */
  public synchronized Vote vote(UUID sender, Set<UUID> senderView, ClockReading now) {
    Map<UUID, Member> members = view.stream().collect(toMap(Member::id, member -> member));
    Member holder = members.get(sender);
    if (holder != null) {
      leasesGranted.put(holder, now);
    }
    Availability onView =
        senderView.equals(members.keySet())
            ? tryToAccept(now)
            : Availability.settling("it sees other servers");
    return new Vote(holder != null, established, onView);
  }

  /** Counts the answer of {@code voter} to a heartbeat of this server. */
  public synchronized void count(Member voter, Heartbeat heartbeat, Vote vote) {
    if (vote.grantsLease()) {
      leasesHeld.put(voter, heartbeat.sent());
    }
    if (heartbeat.round() == round && view.contains(voter)) {
      votes.put(voter, vote);
    }
  }

  /** Tells whether the server may answer a request now. */
  public synchronized Availability availability(ClockReading now) {
    Availability availability =
        obstacle != null ? obstacle : agreed ? Availability.SERVING : tryToAgree(now);
    if (availability.is(State.SERVING)) {
      for (Member member : view) {
        if (!member.equals(self) && !holdsLeaseOf(member, now)) {
          return unheard(member);
        }
      }
    }
    return availability;
  }

  private Availability tryToAgree(ClockReading now) {
    Availability own = tryToAccept(now);
    if (!own.is(State.SERVING)) {
      return own;
    }
    for (Member member : view) {
      Vote vote = votes.get(member);
      if (vote == null && !member.equals(self)) {
        return unheard(member);
      }
      if (vote != null && !vote.onView().is(State.SERVING)) {
        return new Availability(
            vote.onView().state(),
            "it has joined %s, and %s".formatted(member.address(), vote.onView().reason()));
      }
    }
    if (!established && votes.values().stream().noneMatch(Vote::established)) {
      return Availability.refusing(
          "it lost sight of the store's servers while it was joining them. Restart it");
    }
    agreed = true;
    established = true;
    accepted.retainAll(Set.of(view));
    gone.retainAll(view);
    leasesHeld.keySet().retainAll(view);
    leasesGranted.keySet().retainAll(view);
    return Availability.SERVING;
  }

  private Availability tryToAccept(ClockReading now) {
    if (obstacle != null) {
      return obstacle;
    }
    for (Set<Member> past : accepted) {
      if (!isQuorumOf(past)) {
        List<Member> missing = missingFrom(past);
        boolean mayYetBeGone = missing.stream().anyMatch(member -> holdsLeaseOf(member, now));
        return new Availability(
            mayYetBeGone ? State.SETTLING : State.REFUSING, cutOffFrom(missing));
      }
    }
    for (Map.Entry<Member, ClockReading> granted : leasesGranted.entrySet()) {
      Member holder = granted.getKey();
      if (isMissing(holder) && !now.isSurelyPast(granted.getValue(), promise)) {
        return Availability.settling(
            "it waits for the lease of " + holder.address() + " to run out");
      }
    }
    accepted.add(view);
    return Availability.SERVING;
  }

  private boolean isQuorumOf(Set<Member> past) {
    List<Member> counting = past.stream().filter(member -> !gone.contains(member)).toList();
    long twicePresent = 2 * counting.stream().filter(view::contains).count();
    Optional<Member> oldest = counting.stream().min(Comparator.comparingLong(Member::order));
    return twicePresent > counting.size()
        || (twicePresent == counting.size() && view.contains(oldest.orElseThrow()));
  }

  private List<Member> missingFrom(Set<Member> past) {
    return past.stream()
        .filter(this::isMissing)
        .sorted(Comparator.comparingLong(Member::order))
        .toList();
  }

  private boolean isMissing(Member member) {
    return !view.contains(member) && !gone.contains(member);
  }

  private boolean holdsLeaseOf(Member member, ClockReading now) {
    ClockReading since = leasesHeld.get(member);
    return since != null && now.isSurelyWithin(since, lease);
  }

  private static Availability unheard(Member member) {
    return Availability.settling("it has no answer from " + member.address());
  }

  private static String cutOffFrom(List<Member> missing) {
    return ("it is cut off from %s, which may have gone on without it. If another server serves,"
            + " restart this one. If they have ended for good, run `ingot table promote`")
        .formatted(missing.stream().map(Member::address).collect(joining(", ")));
  }
}
