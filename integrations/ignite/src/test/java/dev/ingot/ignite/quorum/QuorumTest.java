package dev.ingot.ignite.quorum;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.ingot.ignite.quorum.Availability.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Servers that are only their quorums, on a clock that the test winds. */
class QuorumTest {
  private static final long LEASE_MILLIS = 1000;

  private final List<Member> members = new ArrayList<>();
  private final List<Quorum> quorums = new ArrayList<>();
  private long millis;
  private long suspendedMillis;

  private ClockReading now() {
    return new ClockReading(millis * 1_000_000, millis + suspendedMillis);
  }

  private int add() {
    int index = members.size();
    members.add(new Member(new UUID(0, index), index + 1, "server" + index));
    quorums.add(new Quorum(members.get(index), Duration.ofMillis(LEASE_MILLIS)));
    return index;
  }

  private void start(int count) {
    int[] all = IntStream.range(0, count).map(i -> add()).toArray();
    quorums.get(0).establish();
    gather(all);
    assertThat(serving()).hasSize(count);
  }

  private Set<Member> viewOf(int... indices) {
    return Arrays.stream(indices).mapToObj(members::get).collect(toSet());
  }

  /** Lets these servers see just each other, and exchange heartbeats until nothing changes. */
  private void gather(int... side) {
    Arrays.stream(side).forEach(i -> quorums.get(i).see(viewOf(side)));
    for (int round = 0; round < 2; round++) {
      for (int from : side) {
        Arrays.stream(side).filter(to -> to != from).forEach(to -> beat(from, to).run());
        availability(from);
      }
    }
  }

  /** Delivers a heartbeat, and returns the delivery of its answer. */
  private Runnable beat(int from, int to) {
    Quorum.Heartbeat heartbeat = quorums.get(from).heartbeat(now());
    Set<UUID> view = heartbeat.view().stream().map(Member::id).collect(toSet());
    Vote vote = quorums.get(to).vote(members.get(from).id(), view, now());
    return () -> quorums.get(from).count(members.get(to), heartbeat, vote);
  }

  private Availability availability(int index) {
    return quorums.get(index).availability(now());
  }

  private List<Integer> serving() {
    return IntStream.range(0, quorums.size())
        .filter(i -> availability(i).is(State.SERVING))
        .boxed()
        .toList();
  }

  private static int[] digits(String text) {
    return text.chars().map(digit -> digit - '0').toArray();
  }

  private void split(String sides) {
    for (int turn = 0; turn < 2; turn++) {
      Arrays.stream(sides.split("/")).forEach(side -> gather(digits(side)));
      millis += turn == 0 ? 2 * LEASE_MILLIS : 0;
    }
  }

  @ParameterizedTest
  @CsvSource({
    "2, 0/1, 0",
    "3, 0/12, 12",
    "3, 0/1/2, ''",
    "4, 03/12, 03",
    "4, 0/123, 123",
    "5, 01/234, 234",
    "3, 0/12 0/1/2, 1",
    "5, 01/234 01/2/34 01/2/3/4, 3"
  })
  void theMajorityOfTheLastViewGoesOnAndTheOldestBreaksATie(int count, String splits, String left) {
    start(count);
    Arrays.stream(splits.split(" ")).forEach(this::split);
    assertThat(serving()).isEqualTo(Arrays.stream(digits(left)).boxed().toList());
  }

  @Test
  void theOthersWaitUntilAPausedServerHasStoppedServing() {
    start(2);
    gather(0);
    assertThat(serving()).containsExactly(1);
    millis += LEASE_MILLIS;
    assertThat(serving()).isEmpty();
    millis += LEASE_MILLIS / 10;
    assertThat(serving()).containsExactly(0);
  }

  @Test
  void aLeaseRunsOutWhileTheMachineIsSuspended() {
    start(2);
    suspendedMillis = LEASE_MILLIS;
    assertThat(serving()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"999, SERVING", "1000, REFUSING"})
  void aDeathCountsOnlyWhileTheDeadServersLeaseHolds(long seenAfter, State state) {
    start(2);
    gather(1);
    millis += seenAfter;
    quorums.get(1).sawEnd(members.get(0), now());
    assertThat(availability(1).state()).isEqualTo(state);
  }

  @Test
  void emptyServersNeitherOutvoteNorServe() {
    start(2);
    split("0/1");
    gather(1, add(), add(), add());
    gather(add(), add());
    assertThat(serving()).containsExactly(0);
  }

  /**
   * Servers drop others, die and join at random, each at its own time, while heartbeats are lost or
   * late. Whoever serves writes a new value to its view, and must find the last one there.
   */
  @Test
  void whoeverServesHasEveryAcknowledgedWrite() {
    int writesAfterALoss = 0;
    for (int seed = 0; seed < Integer.getInteger("ingot.histories", 300); seed++) {
      members.clear();
      quorums.clear();
      start(2 + seed % 4);
      writesAfterALoss += new History(seed).run();
    }
    assertThat(writesAfterALoss).isGreaterThan(10_000);
  }

  private final class History {
    private final int seed;
    private final Random random;
    private final Set<Integer> dead = new HashSet<>();
    private final List<Runnable> underWay = new ArrayList<>();
    private final Set<Set<Member>> served = new HashSet<>();
    private Set<Member> holders = quorums.get(0).view();

    History(int seed) {
      this.seed = seed;
      this.random = new Random(seed);
    }

    int run() {
      Set<Member> founders = holders;
      int writesAfterALoss = 0;
      for (int step = 0; step < 1500; step++) {
        int one = random.nextInt(members.size());
        int other = random.nextInt(members.size());
        millis += random.nextInt(100) == 0 ? LEASE_MILLIS : random.nextInt(10);
        if (dead.contains(one)) {
          continue;
        }
        act(one, other, random.nextInt(300));
        if (!dead.contains(one) && availability(one).is(State.SERVING) && write(one)) {
          writesAfterALoss += holders.containsAll(founders) ? 0 : 1;
        }
      }
      return writesAfterALoss;
    }

    /**
     * A write needs every server of the view to see that view, and a read only the one. Rows move
     * to a new view without any write.
     */
    private boolean write(int server) {
      Set<Member> view = quorums.get(server).view();
      if (Collections.disjoint(view, holders)) {
        fail("seed %d: %s serves, but the last write is on %s", seed, view, holders);
      }
      boolean shared =
          view.stream()
              .allMatch(member -> quorums.get((int) member.order() - 1).view().equals(view));
      holders = served.add(view) || shared ? view : holders;
      return shared;
    }

    private void act(int one, int other, int dice) {
      Set<Member> view = new HashSet<>(quorums.get(one).view());
      Set<Member> otherView = quorums.get(other).view();
      if (dice < 1 && one != other) {
        dead.add(one);
        if (view.contains(members.get(other))) {
          quorums.get(other).sawLeave(members.get(one).id());
        }
      } else if (dice < 2 && members.size() < 7) {
        int joiner = add();
        view.add(members.get(joiner));
        for (Member member : view) {
          Quorum quorum = quorums.get(members.indexOf(member));
          Set<Member> grown = new HashSet<>(quorum.view());
          grown.add(members.get(joiner));
          quorum.see(member.equals(members.get(joiner)) ? view : grown);
        }
      } else if (dice < 6 && one != other) {
        view.remove(members.get(other));
        quorums.get(one).see(view);
      } else if (dice < 30 && dead.contains(other)) {
        quorums.get(one).sawEnd(members.get(other), now());
      } else if (dice < 30 && view.contains(members.get(other))) {
        // It follows a neighbour that still sees it, and gives up one that does not.
        if (otherView.contains(members.get(one))) {
          view.retainAll(otherView);
        } else {
          view.remove(members.get(other));
        }
        quorums.get(one).see(view);
      } else if (dice < 150 && one != other && !dead.contains(other)) {
        underWay.add(beat(one, other));
      } else if (!underWay.isEmpty()) {
        underWay.remove(0).run();
      }
    }
  }
}
