package dev.sluice.internal.runtime.schedule;

import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.launch.Launch;
import dev.sluice.internal.runtime.placement.Topology;
import dev.sluice.internal.runtime.stage.ChainMemory;
import dev.sluice.internal.runtime.stage.LaunchGroup;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What earlier calls leave to later ones. A program has one, and each running loop another, as its
 * rounds must not see the calls that come after it. Thread-safe.
 */
final class CallHistory {
  /** The launch of an endless kernel, and the place of its call. */
  private record Server(Launch launch, LaunchGroup call) {}

  /** The latest launch of each endless kernel, which serves later launches too. */
  private final Map<String, Server> servers = new ConcurrentHashMap<>();

  /** The latest launches on each set of connected kernels. */
  final Map<Integer, LaunchGroup> latest = new ConcurrentHashMap<>();

  /**
   * The servers that have one launch for all rounds of this loop, and so need none for each call.
   */
  final Set<Launch> standing = ConcurrentHashMap.newKeySet();

  final ChainMemory memory;
  private final Topology topology;
  private final long[] place;

  /** When the application launched the outermost loop, if this is a loop's. */
  private final OptionalLong launchedAt;

  private final AtomicLong calls = new AtomicLong();

  CallHistory(Topology topology, ChainMemory memory) {
    this(topology, memory, new long[0], OptionalLong.empty());
  }

  private CallHistory(
      Topology topology, ChainMemory memory, long[] place, OptionalLong launchedAt) {
    this.topology = topology;
    this.memory = memory;
    this.place = place;
    this.launchedAt = launchedAt;
  }

  private static long[] followedBy(long[] place, long number) {
    long[] longer = Arrays.copyOf(place, place.length + 1);
    longer[place.length] = number;
    return longer;
  }

  /** Returns some launches, and after them the endless kernels that serve them. */
  List<Launch> withServers(List<Launch> members) {
    servers.values().removeIf(server -> !isOpen(server.launch));
    List<Launch> all = new ArrayList<>(members);
    servers.values().stream()
        .map(Server::launch)
        .filter(
            server ->
                members.stream().noneMatch(member -> member.name().equals(server.name()))
                    && members.stream().anyMatch(member -> component(member) == component(server)))
        .forEach(all::add);
    return all;
  }

  /**
   * Returns the servers that can stand for a whole loop over some calls. The others take their
   * turns round by round: those that the loop launches itself, that share memory with it or with
   * its other servers, or that are placed with one of its pipelines.
   */
  List<Launch> standingFor(List<List<Launch>> calls, Predicate<Launch> sharesMemory) {
    Set<Launch> serving = new LinkedHashSet<>();
    Set<String> inRounds = new HashSet<>();
    for (List<Launch> members : calls) {
      List<Launch> all = withServers(members);
      serving.addAll(all.subList(members.size(), all.size()));
      (topology.closure(all).isClosed() ? all : members).forEach(own -> inRounds.add(own.name()));
    }
    serving.removeIf(
        server ->
            !standing.contains(server)
                && (inRounds.contains(server.name()) || sharesMemory.test(server)));
    return List.copyOf(serving);
  }

  static boolean isOpen(Launch server) {
    return server.accesses().stream()
        .noneMatch(access -> access.mode() != Access.Mode.REACH && access.resource().isClosed());
  }

  /**
   * Forgets a server that has failed at a place, unless it was launched anew after that, or all
   * rounds of this loop come before.
   */
  void forget(Launch failed, long[] at) {
    if (Arrays.compare(followedBy(place, Long.MAX_VALUE), at) > 0) {
      servers
          .values()
          .removeIf(server -> server.launch.equals(failed) && !server.call.beginsAfter(at));
    }
  }

  void forgetAllServers() {
    servers.clear();
  }

  private int component(Launch launch) {
    return topology.component(launch.name());
  }

  @Nullable LaunchGroup latestBeside(Launch launch) {
    return latest.get(component(launch));
  }

  /** An endless kernel serves later launches with its latest arguments. */
  void noteServers(List<Launch> members, LaunchGroup call) {
    members.stream()
        .filter(launch -> launch.kernel().signature.endless())
        .forEach(launch -> servers.put(launch.name(), new Server(launch, call)));
  }

  /** Gives a call the next place. */
  void add(LaunchGroup group, List<Launch> members) {
    group.place = followedBy(place, calls.incrementAndGet());
    group.launchedAt = launchedAt.orElseGet(System::nanoTime);
    members.forEach(launch -> latest.put(component(launch), group));
    noteServers(members, group);
  }

  /** Gives a loop the next place, and returns its history. Its group comes after all its rounds. */
  CallHistory addLoop(LaunchGroup group, List<Launch> members, ChainMemory own) {
    Map<String, Server> earlierServers = Map.copyOf(servers);
    Map<Integer, LaunchGroup> earlier = Map.copyOf(latest);
    add(group, members);
    CallHistory loop =
        new CallHistory(topology, own, group.place, OptionalLong.of(group.launchedAt));
    loop.servers.putAll(earlierServers);
    loop.latest.putAll(earlier);
    group.place = followedBy(group.place, Long.MAX_VALUE);
    return loop;
  }
}
