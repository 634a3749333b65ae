package dev.sluice.internal.runtime.placement;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.build.BuiltProgram;
import dev.sluice.internal.build.Signature;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.order.Access;
import dev.sluice.internal.runtime.launch.Launch;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Which kernels of a program are connected through channels. An end is a ring's number, or a pipe.
 * Thread-safe.
 */
public final class Topology {
  /** The launched kernels with the autorun kernels that they reach, and the ends that they use. */
  public record Closure(
      List<String> autoruns,
      Set<Object> read,
      Set<Object> written,
      Set<Object> polled,
      boolean known) {
    /** Returns whether every channel has both its ends here. */
    public boolean isClosed() {
      return isClosedBut(Set.of());
    }

    /** Does so, apart from those that kernels which poll read. */
    public boolean isClosedButForPolls() {
      return isClosedBut(polled);
    }

    /** Does so, apart from some that are only read. */
    public boolean isClosedBut(Set<?> ends) {
      return known
          && read.containsAll(written)
          && read.stream().allMatch(end -> written.contains(end) || ends.contains(end));
    }
  }

  private final BuiltProgram built;
  private final Map<String, Set<Object>> reads = new HashMap<>();
  private final Map<String, Set<Object>> writes = new HashMap<>();
  private final Map<String, Integer> components = new HashMap<>();

  public Topology(BuiltProgram built) {
    this.built = built;
    Map<String, Set<Object>> touched = new HashMap<>();
    for (String kernel : built.channels().kernels()) {
      reads.put(
          kernel,
          built.channels().ringsOf(kernel, false).stream().boxed().collect(Collectors.toSet()));
      writes.put(
          kernel,
          built.channels().ringsOf(kernel, true).stream().boxed().collect(Collectors.toSet()));
      Set<Object> all = new HashSet<>(ends(kernel, false));
      all.addAll(ends(kernel, true));
      // Any two pipe parameters may be given the same pipe.
      if (built.channels().calls(kernel).stream()
          .anyMatch(call -> call.channel().kind() == Variable.Kind.PARAMETER)) {
        all.add("pipes");
      }
      int component = touched.size();
      Set<Integer> joined =
          touched.entrySet().stream()
              .filter(other -> !Collections.disjoint(other.getValue(), all))
              .map(other -> component(other.getKey()))
              .collect(Collectors.toSet());
      components.replaceAll((other, own) -> joined.contains(own) ? component : own);
      components.put(kernel, component);
      touched.put(kernel, all);
    }
  }

  /** Returns a number that exactly the kernels which may be connected share. */
  public int component(String kernel) {
    return requireNonNull(components.get(kernel));
  }

  public Set<Object> ends(String kernel, boolean written) {
    return (written ? writes : reads).getOrDefault(kernel, Set.of());
  }

  public Set<Object> ends(Launch launch, boolean written) {
    if (!launch.kernel().streamsPipes) {
      return ends(launch.name(), written);
    }
    Set<Object> all = new HashSet<>(ends(launch.name(), written));
    all.addAll(launch.pipes(written));
    return all;
  }

  public Closure closure(List<Launch> members) {
    Closure closure =
        new Closure(
            new ArrayList<>(),
            new HashSet<>(),
            new HashSet<>(),
            new HashSet<>(),
            !built.parsed().items().isEmpty());
    for (Launch member : members) {
      closure.read.addAll(ends(member, false));
      closure.written.addAll(ends(member, true));
      closure.polled.addAll(built.channels().polls(member.name()) ? ends(member, false) : Set.of());
    }
    List<String> rest =
        built.kernels().values().stream()
            .filter(Signature::autorun)
            .map(Signature::name)
            .collect(Collectors.toCollection(ArrayList::new));
    for (int before = -1; before < closure.autoruns.size(); ) {
      before = closure.autoruns.size();
      for (String kernel : List.copyOf(rest)) {
        if (!Collections.disjoint(ends(kernel, false), closure.written)
            || !Collections.disjoint(ends(kernel, true), closure.read)) {
          rest.remove(kernel);
          closure.autoruns.add(kernel);
          closure.read.addAll(ends(kernel, false));
          closure.written.addAll(ends(kernel, true));
        }
      }
    }
    return closure;
  }

  /** Returns whether two launches use the same memory, and one of them writes it. */
  public static boolean conflict(Launch a, Launch b) {
    for (Access access : a.accesses()) {
      for (Access other : b.accesses()) {
        if (conflict(access, other)) {
          return true;
        }
      }
    }
    return false;
  }

  static boolean conflict(Access a, Access b) {
    return a.overlaps(b) && (a.mode().writes() || b.mode().writes());
  }
}
