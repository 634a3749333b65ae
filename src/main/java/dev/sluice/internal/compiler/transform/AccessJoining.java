package dev.sluice.internal.compiler.transform;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.Builder;
import dev.sluice.internal.compiler.ir.Copier;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Joins aligned neighbours among adjacent loads, or stores, into vectors, which a GPU moves at
 * once. No two arguments of a stage may overlap.
 *
 * <pre>
 * %a = load @x[%i * 8]          =>   float2 %both = load @x[%i * 8]
 * %b = load @x[%i * 8 + 4]
 * </pre>
 */
public final class AccessJoining {
  private static final int WIDEST = 16;

  static final int MOST_LANES = 16;
  private static final int WIDEST_OF_A_CPU = 64;

  private final int joinedBytes;
  private final boolean needsAlignment;

  /** For each joined load's variable, its lanes that take the place of other variables. */
  private final Map<Value, Map<Value, Value>> parts = new HashMap<>();

  private AccessJoining(int joinedBytes, boolean needsAlignment) {
    this.joinedBytes = joinedBytes;
    this.needsAlignment = needsAlignment;
  }

  /** It joins the numbers that have at most so many bytes. */
  public static List<Effect> apply(List<Effect> effects, int joinedBytes) {
    return new AccessJoining(joinedBytes, true).joined(effects);
  }

  /** Joins all numbers, into the longer vectors that a CPU moves at any address. */
  static List<Effect> unaligned(List<Effect> effects) {
    return new AccessJoining(Long.BYTES, false).joined(effects);
  }

  private List<Effect> joined(List<Effect> effects) {
    Copier copier =
        new Copier(new Builder()) {
          @Override
          protected void copy(Effect effect) {
            super.copy(effect);
            effect
                .gives()
                .forEach(
                    variable ->
                        parts
                            .getOrDefault(variable, Map.of())
                            .forEach((part, lanes) -> bind(part, value(lanes))));
          }
        };
    return copier.copied(body(effects));
  }

  private boolean isJoinable(Effect effect) {
    return effect instanceof MemoryAccess access
        && !access.storage().isOwn()
        && !access.storage().isVolatile();
  }

  private List<Effect> body(List<Effect> effects) {
    List<Effect> result = new ArrayList<>();
    for (int i = 0; i < effects.size(); ) {
      Effect first = effects.get(i);
      List<MemoryAccess> run = new ArrayList<>();
      Set<Value> loaded = new HashSet<>();
      for (;
          i < effects.size()
              && isJoinable(effects.get(i))
              && effects.get(i).getClass() == first.getClass()
              && effects.get(i).guard().equals(first.guard());
          i++) {
        MemoryAccess access = (MemoryAccess) effects.get(i);
        if (!loaded.isEmpty() && !Collections.disjoint(access.offset().leaves(), loaded)) {
          break;
        }
        run.add(access);
        loaded.addAll(access.gives());
      }
      if (run.isEmpty()) {
        result.add(Effects.withBody(first, this::body));
        i++;
      }
      bundles(run).forEach(bundle -> join(bundle, result));
    }
    return result;
  }

  /**
   * Sorts accesses into bundles that have one base and lie apart. No store passes one that it may
   * overlap.
   */
  private static List<List<MemoryAccess>> bundles(List<MemoryAccess> run) {
    List<List<MemoryAccess>> bundles = new ArrayList<>();
    for (MemoryAccess access : run) {
      List<MemoryAccess> home = null;
      for (int i = bundles.size() - 1; i >= 0 && home == null; i--) {
        List<MemoryAccess> bundle = bundles.get(i);
        boolean sameStorage = bundle.get(0).storage().equals(access.storage());
        if (sameStorage && bundle.stream().allMatch(access::isApartFrom)) {
          home = bundle;
        } else if (sameStorage && access instanceof MemoryAccess.Store) {
          break;
        }
      }
      if (home == null) {
        bundles.add(new ArrayList<>(List.of(access)));
      } else {
        home.add(access);
      }
    }
    return bundles;
  }

  private void join(List<MemoryAccess> bundle, List<Effect> result) {
    bundle.sort(Comparator.comparingLong(access -> access.offset().addend()));
    for (int next = 0; next < bundle.size(); ) {
      List<MemoryAccess> joined = leading(bundle.subList(next, bundle.size()));
      next += joined.size();
      MemoryAccess first = joined.get(0);
      List<Value> all =
          joined.stream()
              .flatMap(
                  access ->
                      IntStream.range(0, access.value().type.lanes())
                          .mapToObj(access.value()::lane))
              .toList();
      MemoryAccess.Place place =
          new MemoryAccess.Place(first.storage(), first.offset(), first.place().knownAlignment());
      result.add(
          joined.size() == 1
              ? first
              : first instanceof MemoryAccess.Store
                  ? new MemoryAccess.Store(first.guard(), place, Value.vector(all), first.at())
                  : new MemoryAccess.Load(
                      first.guard(), place, whole(joined, all.size()), first.at()));
    }
  }

  private Value whole(List<MemoryAccess> loads, int width) {
    Value first = loads.get(0).value();
    Value whole =
        Value.variable(
            Type.of(first.type.scalar(), width),
            first.declaration().name(),
            first.declaration().at());
    int lane = 0;
    for (MemoryAccess load : loads) {
      int end = lane + load.value().type.lanes();
      parts
          .computeIfAbsent(whole, key -> new HashMap<>())
          .put(
              load.value(),
              Value.vector(IntStream.range(lane, end).mapToObj(whole::lane).toList()));
      lane = end;
    }
    return whole;
  }

  /** Returns the most leading accesses that fill an aligned vector, or the first alone. */
  private List<MemoryAccess> leading(List<MemoryAccess> sorted) {
    MemoryAccess first = sorted.get(0);
    Type.Scalar scalar = first.value().type.scalar();
    long widest =
        scalar == BOOL || scalar.bytes() > joinedBytes
            ? 0
            : needsAlignment
                ? Math.min(WIDEST, first.place().knownAlignment())
                : Math.min(WIDEST_OF_A_CPU, MOST_LANES * scalar.bytes());
    int best = 1;
    long bytes = 0;
    for (int i = 0; i < sorted.size() && bytes < widest; i++) {
      Type type = sorted.get(i).value().type;
      if (type.scalar() != scalar
          || type.lanes() == 3
          || sorted.get(i).offset().addend() != first.offset().addend() + bytes) {
        break;
      }
      bytes += Storage.bytes(type);
      best = Long.bitCount(bytes) == 1 && bytes <= widest ? i + 1 : best;
    }
    return sorted.subList(0, best);
  }
}
