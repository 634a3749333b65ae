package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.Interval;
import dev.sluice.internal.compiler.facts.nest.Timetable;
import dev.sluice.internal.compiler.facts.nest.Timetable.Time;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * Finds how far a leader may run ahead of a follower, which it feeds and whose buffer it shares. An
 * access of the leader is free if the follower's accesses to its bytes need an element that is sent
 * after it. Any other must wait at a gate. What it cannot tell is an {@link Obstacle}.
 */
final class RunAhead {
  private static final int MOST_QUESTIONS = 1_000_000;

  /** Gates that are closer make rounds so short that the serial form is faster. */
  private static final long FEWEST_ELEMENTS = 8192;

  private static final long FEW_GATES = 8;

  private final Flow flow;
  private final Sharing.End leading;
  private final Sharing.End following;
  private final Timetable leader;
  private final Timetable follower;
  private final List<Timetable.Entry> leaders;
  private final List<Timetable.Entry> followers;

  /** All hops between the two, and those of one way, from the follower back. */
  private final List<Flow.Hop> hops = new ArrayList<>();

  private final List<Flow.Hop> way = new ArrayList<>();
  private final List<Gates.Gate> gates = new ArrayList<>();
  private long questions;

  RunAhead(Flow flow, Sharing.End leading, Sharing.End following) {
    this.flow = flow;
    this.leading = leading;
    this.following = following;
    leader = flow.timetable(leading.stage());
    follower = flow.timetable(following.stage());
    leaders = leader.accesses(leading.parameter());
    followers = follower.accesses(following.parameter());
  }

  /** Returns whether the two may touch the same bytes at all. */
  boolean meets() {
    return firstMeeting(followers, new Interval(-1, follower.last()), -1, leader.last())
        .isPresent();
  }

  List<Gates.Gate> gates() {
    hops.addAll(flow.between(leading.stage(), following.stage()));
    for (Flow.Hop hop : hops) {
      if (hop.reader().equals(way.isEmpty() ? follower : sending().writer())
          && hop.reader().calls(hop.read()) > 0) {
        way.add(hop);
      }
    }
    if (way.isEmpty() || !sending().writer().equals(leader)) {
      throw Flow.unknown();
    }
    guard(-1, follower.last());
    return gates;
  }

  private Flow.Hop sending() {
    return way.get(way.size() - 1);
  }

  private long sent(long iterations) {
    return leader.moved(sending().written(), Time.startOf(iterations));
  }

  /** Sets the gates that some iterations of the follower need. */
  private void guard(long from, long to) {
    long horizon = horizon(to);
    if (isFree(from, to, horizon)) {
      firstMeeting(followers, new Interval(from, to), horizon + 1, leader.last())
          .ifPresent(
              iteration ->
                  // The leader stops at its last write before that iteration, and the follower has
                  // passed when it reads again.
                  gates.add(
                      new Gates.Gate(
                          sending().ring(),
                          sent(iteration) - 1,
                          way.get(0).ring(),
                          received(to + 1) + 1)));
    } else if (from == to) {
      throw Flow.unknown();
    } else {
      guard(from, (from + to) >> 1);
      guard(((from + to) >> 1) + 1, to);
    }
    if (gates.size() > FEW_GATES + sent(leader.last() + 1) / FEWEST_ELEMENTS) {
      throw Flow.unknown();
    }
  }

  private long received(long iterations) {
    return follower.moved(way.get(0).read(), Time.startOf(iterations));
  }

  /**
   * Returns the last iteration of the leader that no gate can hold back while the follower has not
   * passed one of its own. A parallel form runs an iteration whole or not at all.
   */
  private long horizon(long iteration) {
    Map<Timetable, Long> needed = new HashMap<>();
    needed.put(
        follower,
        follower
            .whenMoved(way.get(0).read(), received(iteration + 1) + 1)
            .map(Time::iteration)
            .orElse(-2L));
    if (needed.containsValue(-2L)) {
      return leader.last();
    }
    for (Flow.Hop hop : hops) {
      needed.merge(
          hop.writer(),
          whenWritten(hop, Time.startOf(needed.getOrDefault(hop.reader(), -1L) + 1)).iteration(),
          Math::max);
    }
    return leader
        .whenMoved(sending().written(), sent(needed.getOrDefault(leader, -1L) + 1) + 1)
        .map(Time::iteration)
        .orElse(leader.last());
  }

  /** Returns when a ring's writer has sent all that its reader has at a time. */
  private Time whenWritten(Flow.Hop hop, Time time) {
    ask(hop.writer().calls(hop.written()));
    return hop.writer()
        .whenMoved(hop.written(), hop.reader().moved(hop.read(), time))
        .orElseThrow(Flow::unknown);
  }

  /** Returns a time that the leader is sure to have reached when the follower is at one. */
  private Time reached(Time time) {
    Time result = time;
    for (Flow.Hop hop : way) {
      result = whenWritten(hop, result);
    }
    return result;
  }

  /**
   * Returns whether the leader's accesses up to a horizon are free, as far as some iterations of
   * the follower go.
   */
  private boolean isFree(long from, long to, long horizon) {
    Interval own = new Interval(from, to);
    if (firstMeeting(followers, own, reached(Time.startOf(from)).iteration(), horizon).isEmpty()) {
      return true;
    }
    if (from == to) {
      return followers.stream().allMatch(access -> isFree(access, from, horizon));
    }
    long near = Math.min(horizon, horizon(to));
    OptionalLong period =
        firstMeeting(followers, own, near + 1, horizon).isEmpty()
            ? period(own, near)
            : OptionalLong.empty();
    long middle = (from + to) >> 1;
    return period.isPresent()
        ? isFree(from, from + period.getAsLong() - 1, near)
        : isFree(from, middle, horizon) && isFree(middle + 1, to, horizon);
  }

  private boolean isFree(Timetable.Entry access, long iteration, long horizon) {
    Time passed = reached(new Time(iteration, access.index()));
    Optional<Interval> bytes = follower.touched(List.of(access), Interval.of(iteration));
    return bytes.isEmpty()
        || (firstMeeting(bytes.get(), passed.iteration() + 1, horizon).isEmpty()
            && !meets(
                bytes.get(),
                leaders.stream().filter(other -> other.index() >= passed.index()).toList(),
                Interval.of(passed.iteration())));
  }

  /**
   * Returns after how many of the follower's iterations everything repeats at the same distance, so
   * that the first stand for all.
   */
  private OptionalLong period(Interval own, long near) {
    long calls = way.stream().mapToLong(hop -> hop.writer().calls(hop.written())).max().orElse(1);
    return follower.periods().stream()
        .flatMap(period -> Stream.of(period, period * calls))
        .sorted()
        .mapToLong(period -> period)
        .filter(period -> 2 * period <= own.most() - own.least() + 1 && repeats(own, period, near))
        .findFirst();
  }

  private boolean repeats(Interval own, long ownPeriod, long near) {
    OptionalLong shift = follower.shift(followers, own, ownPeriod);
    Interval range = own;
    long period = ownPeriod;
    for (Flow.Hop hop : way) {
      long before = hop.reader().moved(hop.read(), Time.startOf(range.least()));
      long elements = hop.reader().moved(hop.read(), Time.startOf(range.least() + period)) - before;
      if (shift.isEmpty()
          || before == 0
          || elements == 0
          || !hop.reader().repeats(hop.read(), range, period)) {
        return false;
      }
      long first = whenWritten(hop, Time.startOf(range.least())).iteration();
      period = whenWritten(hop, Time.startOf(range.least() + period)).iteration() - first;
      range =
          new Interval(
              first,
              Math.max(
                  hop.equals(sending()) ? near : first,
                  whenWritten(hop, Time.startOf(range.most() + 1)).iteration()));
      if (period == 0
          || !hop.writer().repeats(hop.written(), range, period)
          || hop.writer().moved(hop.written(), Time.startOf(first + period))
                  - hop.writer().moved(hop.written(), Time.startOf(first))
              != elements) {
        return false;
      }
    }
    return leader.shift(leaders, range, period).equals(shift);
  }

  /**
   * Returns the first of some iterations of the leader that may touch what the follower does in
   * some of its own.
   */
  private OptionalLong firstMeeting(
      List<Timetable.Entry> accesses, Interval own, long from, long to) {
    Optional<Interval> bytes = follower.touched(accesses, own);
    return bytes.isEmpty() ? OptionalLong.empty() : firstMeeting(bytes.get(), from, to);
  }

  private OptionalLong firstMeeting(Interval bytes, long from, long to) {
    if (from > to || !meets(bytes, leaders, new Interval(from, to))) {
      return OptionalLong.empty();
    }
    long middle = (from + to) >> 1;
    OptionalLong early = from == to ? OptionalLong.of(from) : firstMeeting(bytes, from, middle);
    return early.isPresent() ? early : firstMeeting(bytes, middle + 1, to);
  }

  private boolean meets(Interval bytes, List<Timetable.Entry> accesses, Interval iterations) {
    ask(accesses.size());
    long distance = following.start() - leading.start();
    return leader
        .touched(accesses, iterations)
        .filter(
            own -> own.least() <= bytes.most() + distance && bytes.least() + distance <= own.most())
        .isPresent();
  }

  /** Ranges the work, which would else grow with the stream. */
  private void ask(long count) {
    questions += 1 + count / 4;
    if (questions > MOST_QUESTIONS) {
      throw Flow.unknown();
    }
  }
}
