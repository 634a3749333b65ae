package dev.sluice.internal.compiler.strategy;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.transform.sweep.Sweep;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * All sweeps of a pipeline that has its channels to itself. Their counts tell beforehand in which
 * batches they can run, so they go to one queue without the host waiting for any. Their rings lie
 * in scratch memory. Immutable.
 *
 * @param bytes that the rings take together
 */
public record Chain(List<Link> links, List<Batch> batches, long bytes) {
  private static final int MOST_BATCHES = 4096;

  /** A sweep, with the place of each of its rings. */
  public record Link(Placement.Part part, List<Slots> rings) {}

  /** So many elements from a byte on. Their number is a power of two, even where less is used. */
  public record Slots(long base, long count) {}

  /** The steps of a link from one to before another. */
  public record Batch(int link, long from, long to) {}

  /** One sweep's use of a ring. */
  private record Use(int link, Sweep.Ring ring, long total) {}

  /** A ring with its one writer and all that read it. */
  private record Stream(Use writer, List<Use> readers) {
    long slots(long bytes) {
      long least =
          readers.stream()
                  .mapToLong(use -> use.ring.mostMoved() + use.ring.history())
                  .max()
                  .orElse(0)
              + writer.ring.mostMoved();
      long wanted = Math.min(writer.total, Math.max(2 * least, bytes / writer.ring.port().bytes()));
      return Long.highestOneBit(2 * Math.max(1, wanted) - 1);
    }

    long bytes(long slots) {
      return Layout.roundUp(
          Math.min(slots, writer.total) * writer.ring.port().bytes(), Layout.LARGEST_ALIGNMENT);
    }
  }

  /**
   * Returns nothing unless all forms are sweeps, and all that is written is read, within a budget.
   */
  public static Optional<Chain> of(
      Request request, Collection<Placement.Form> forms, ChannelGraph channels, Tuning tuning) {
    List<Placement.Part> parts = new ArrayList<>();
    for (Placement.Form form : forms) {
      if (form instanceof Placement.Swept swept) {
        parts.addAll(swept.parts());
      } else if (!(form instanceof Placement.Fused)) {
        return Optional.empty();
      }
    }
    return of(
        parts,
        ring ->
            ring.port().channel().kind() == Variable.Kind.AUTOMATIC
                ? ring.port().channel()
                : request.stage(ring.stage()).ring(ring.port(), channels).orElseThrow(),
        tuning);
  }

  /** Returns the elements that pass through each of the program's own rings. */
  public Map<Integer, Long> traffic(Request request, ChannelGraph channels) {
    Map<Integer, Long> traffic = new HashMap<>();
    for (Link link : links) {
      Sweep sweep = link.part.sweep();
      for (Sweep.Ring ring : sweep.rings()) {
        if (ring.port().writes() && ring.port().channel().kind() != Variable.Kind.AUTOMATIC) {
          traffic.merge(
              request.stage(ring.stage()).ring(ring.port(), channels).orElseThrow(),
              ring.moved(sweep.end()),
              Long::sum);
        }
      }
    }
    return traffic;
  }

  /** Takes a function that gives the same object for the ends of one ring. */
  private static Optional<Chain> of(
      List<Placement.Part> unordered, Function<Sweep.Ring, Object> rings, Tuning tuning) {
    List<Placement.Part> parts = new ArrayList<>();
    Set<Placement.Part> seen = new HashSet<>();
    unordered.forEach(part -> addAfterWriters(part, unordered, rings, seen, parts));
    Map<Object, List<Use>> uses = new LinkedHashMap<>();
    for (int link = 0; link < parts.size(); link++) {
      Sweep sweep = parts.get(link).sweep();
      for (Sweep.Ring ring : sweep.rings()) {
        if (ring.moved(sweep.end()) > 0) {
          uses.computeIfAbsent(rings.apply(ring), key -> new ArrayList<>())
              .add(new Use(link, ring, ring.moved(sweep.end())));
        }
      }
    }
    Map<Object, Stream> streams = new LinkedHashMap<>();
    uses.forEach(
        (ring, own) -> {
          List<Use> readers = own.stream().filter(use -> !use.ring.port().writes()).toList();
          boolean isRead =
              !readers.isEmpty()
                  || own.get(0).ring.port().channel().kind() == Variable.Kind.AUTOMATIC;
          if (isRead
              && own.size() == readers.size() + 1
              && own.stream().allMatch(use -> use.total == own.get(0).total)) {
            streams.put(
                ring,
                new Stream(
                    own.stream().filter(use -> use.ring.port().writes()).findFirst().orElseThrow(),
                    readers));
          }
        });
    if (streams.size() < uses.size()
        || parts.stream().filter(part -> part.sweep().partialBytes() > 0).count() > 1) {
      return Optional.empty();
    }
    for (long each = tuning.chainRingBytes(); ; each *= 4) {
      Map<Object, Slots> places = new HashMap<>();
      long bytes = 0;
      boolean isWhole = true;
      for (Map.Entry<Object, Stream> stream : streams.entrySet()) {
        long slots = stream.getValue().slots(each);
        places.put(stream.getKey(), new Slots(bytes, slots));
        bytes += stream.getValue().bytes(slots);
        isWhole &= slots >= stream.getValue().writer.total;
      }
      List<Batch> batches =
          bytes > tuning.device().scratchBytes()
              ? List.of()
              : batches(parts, streams.values(), each);
      if (!batches.isEmpty()) {
        return Optional.of(
            new Chain(
                parts.stream()
                    .map(
                        part ->
                            new Link(
                                part,
                                part.sweep().rings().stream()
                                    .map(
                                        ring ->
                                            places.getOrDefault(rings.apply(ring), new Slots(0, 1)))
                                    .toList()))
                    .toList(),
                batches,
                bytes));
      }
      if (isWhole || bytes > tuning.device().scratchBytes()) {
        return Optional.empty();
      }
    }
  }

  private static void addAfterWriters(
      Placement.Part part,
      List<Placement.Part> all,
      Function<Sweep.Ring, Object> rings,
      Set<Placement.Part> seen,
      List<Placement.Part> ordered) {
    if (seen.add(part)) {
      List<Object> read =
          part.sweep().rings().stream().filter(ring -> !ring.port().writes()).map(rings).toList();
      all.stream()
          .filter(
              other ->
                  other.sweep().rings().stream()
                      .anyMatch(ring -> ring.port().writes() && read.contains(rings.apply(ring))))
          .forEach(writer -> addAfterWriters(writer, all, rings, seen, ordered));
      ordered.add(part);
    }
  }

  /**
   * Lets each link in turn run as far as it can. Returns none if they get stuck, or need too many
   * batches.
   */
  private static List<Batch> batches(
      List<Placement.Part> parts, Collection<Stream> streams, long ringBytes) {
    List<Batch> batches = new ArrayList<>();
    long[] done = new long[parts.size()];
    for (int before = -1; before < batches.size() && batches.size() <= MOST_BATCHES; ) {
      before = batches.size();
      for (int link = 0; link < parts.size(); link++) {
        long to = parts.get(link).sweep().end();
        for (Stream stream : streams) {
          long written = stream.writer.ring.moved(done[stream.writer.link]);
          for (Use reader : stream.readers) {
            long freed = Math.max(0, reader.ring.moved(done[reader.link]) - reader.ring.history());
            to = reader.link == link ? reader.ring.lastWithin(written, done[link], to) : to;
            to =
                stream.writer.link == link
                    ? stream.writer.ring.lastWithin(freed + stream.slots(ringBytes), done[link], to)
                    : to;
          }
        }
        if (to > done[link]) {
          batches.add(new Batch(link, done[link], to));
          done[link] = to;
        }
      }
    }
    return IntStream.range(0, parts.size())
            .allMatch(link -> done[link] == parts.get(link).sweep().end())
        ? batches
        : List.of();
  }
}
