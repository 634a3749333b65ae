package dev.sluice.internal.compiler.facts.nest;

import dev.sluice.internal.compiler.analysis.Obstacle;
import dev.sluice.internal.compiler.facts.index.Index;
import dev.sluice.internal.compiler.facts.index.Inversion;
import dev.sluice.internal.compiler.facts.index.Occurrences;
import dev.sluice.internal.compiler.facts.index.Search;
import dev.sluice.internal.compiler.facts.index.Series;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the store that a load from one of a stage's arrays gets its value from. Where the array is
 * shifted, a value keeps its <em>address</em>: its cell, plus the distance of all shifts so far. So
 * shift registers, line buffers, banks and caches are all one case. Not thread-safe.
 */
final class ReachingStores {
  private final LoopNest nest;
  private final Evolution evolution;
  private final Map<Storage, List<Site>> writers = new HashMap<>();
  private final Map<Series, Optional<Inversion>> inversions = new HashMap<>();
  private final Map<Site, Index> cells = new HashMap<>();
  private final Set<Site> entered = new HashSet<>();

  /** The last instance of a site that wrote a cell, if there is one, and what it wrote. */
  private record Write(Site site, Index when, Index instance, Supplier<List<Source>> sources) {}

  ReachingStores(LoopNest nest, Evolution evolution) {
    this.nest = nest;
    this.evolution = evolution;
    for (Site site : nest.sites) {
      if (site.effect().changed() instanceof Storage.Array array) {
        writers.computeIfAbsent(array, key -> new ArrayList<>()).add(0, site);
      }
    }
  }

  /** Returns the sources of a load, for the instances in which it happens. */
  List<Source> of(Site site, Index cell) {
    Storage.Array array = (Storage.Array) ((MemoryAccess.Load) site.effect()).storage();
    try {
      return new Lookup(
              array,
              site,
              site.scope().instance,
              cell,
              evolution.mayHold(site.guard(), site.scope()))
          .sources();
    } catch (ArithmeticException e) {
      throw unknown(array, site, "follow no simple pattern");
    }
  }

  private static Obstacle unknown(Storage array, Site site, String how) {
    return new Obstacle(
        site.effect() instanceof MemoryAccess access ? access.at() : array.at(),
        "the stores to '" + array.name() + "' " + how);
  }

  private static Index isIn(Index cell, long from, long to) {
    return cell.atLeast(from).and(cell.lessThan(to));
  }

  /** One question: what a cell holds at an instance of a site, where a condition holds. */
  private final class Lookup {
    private final Storage.Array array;
    private final Site reader;
    private final Index instance;
    private final Index cell;
    private final Index matters;
    private final List<Site> sites;

    Lookup(Storage.Array array, Site reader, Index instance, Index cell, Index matters) {
      this.array = array;
      this.reader = reader;
      this.instance = instance;
      this.cell = cell;
      this.matters = matters;
      sites = writers.getOrDefault(array, List.of());
    }

    private boolean isNever(Index condition) {
      return Search.rulesOut(matters.and(condition));
    }

    private Index control(Value value, Site site) {
      return evolution
          .of(value, site.scope())
          .orElseThrow(() -> unknown(array, site, "depend on data"));
    }

    private Occurrences happening(Site site) {
      return evolution.where(control(site.guard(), site), site.scope());
    }

    List<Source> sources() {
      List<Source> found = new ArrayList<>();
      Index shifted = Index.ZERO;
      for (Site site : sites) {
        Index inside =
            site.effect() instanceof Effect.Move move
                ? isIn(cell, move.from(), move.to())
                : Index.ZERO;
        if (!isNever(inside)) {
          if (!isNever(inside.and(shifted))) {
            throw unknown(array, site, "shift it in several places");
          }
          shifted = shifted.or(inside);
          found.addAll(latest(site, inside));
        }
      }
      found.addAll(latest(null, shifted.not()));
      return found;
    }

    /** Returns the sources for the cells that one shift moves, or for those that none does. */
    private List<Source> latest(@Nullable Site shift, Index where) {
      if (isNever(where)) {
        return List.of();
      }
      List<Write> writes =
          sites.stream()
              .flatMap(site -> Stream.ofNullable(write(site, shift)))
              .filter(write -> !isNever(where.and(write.when)))
              .toList();
      List<Source> found = new ArrayList<>();
      Index open = where;
      for (int i = 0; i < writes.size(); i++) {
        Write write = writes.get(i);
        Index wins = write.when;
        for (Write other : writes.subList(i + 1, writes.size())) {
          Index later =
              other.when.and(other.instance.atLeast(other.site.before(write.site, write.instance)));
          wins = isNever(open.and(wins).and(later)) ? wins : wins.and(later.not());
        }
        if (!isNever(open.and(wins))) {
          boolean isLast = isNever(open.and(wins.not()));
          Index when = isLast ? where : where.and(wins);
          write.sources.get().forEach(source -> found.add(source.where(when)));
          if (isLast) {
            return found;
          }
          open = open.and(wins.not());
        }
      }
      found.add(new Source(where, nest.root, Index.ZERO, Value.of(array.cell(), 0)));
      return found;
    }

    private Write write(Site site, Index when, Index last, Value value) {
      return new Write(
          site,
          when,
          last,
          () ->
              List.of(
                  nest.home(value).equals(nest.root)
                      ? new Source(Index.ONE, nest.root, Index.ZERO, value)
                      : new Source(Index.ONE, site.scope(), last, value)));
    }

    private @Nullable Write write(Site site, @Nullable Site shift) {
      Effect.Move move = shift == null ? null : (Effect.Move) shift.effect();
      if (site.effect() instanceof MemoryAccess.Store store) {
        return stored(site, store, shift);
      }
      if (move != null
          && !site.equals(shift)
          && site.effect() instanceof Effect.Move other
          && other.from() < move.to()
          && move.from() < other.to()) {
        throw unknown(array, site, "shift it in several places");
      }
      if (!(site.effect() instanceof Effect.Fill fill)) {
        return move != null && site.equals(shift) ? entered(site, move) : null;
      }
      if (move != null
          && fill.from() < move.to()
          && move.from() < fill.to()
          && (fill.from() > move.from() || fill.to() < move.to())) {
        throw unknown(array, site, "fill a part of a shift register");
      }
      Index covers = isIn(cell, fill.from(), fill.to());
      if (covers.is(0)) {
        return null;
      }
      Index last = happening(site).lastBefore(site.before(reader, instance));
      return write(site, covers.and(last.atLeast(0)), last, fill.value());
    }

    private Index address(Index own, Site site, Index at, @Nullable Site shift) {
      return shift == null
          ? own
          : own.plus(
              happening(shift)
                  .before()
                  .at(shift.before(site, at))
                  .times(((Effect.Move) shift.effect()).distance()));
    }

    private @Nullable Write stored(Site site, MemoryAccess.Store store, @Nullable Site shift) {
      Scope scope = site.scope();
      Index own = cells.computeIfAbsent(site, key -> control(store.offset(), site));
      // The lanes of an unrolled loop would else make this quadratic in the costly questions below.
      if (shift == null
          ? own.isApartFrom(cell)
          : own.differsModulo(cell, ((Effect.Move) shift.effect()).distance())) {
        return null;
      }
      Index reaches =
          shift != null && shift.effect() instanceof Effect.Move move
              ? isIn(own, move.from(), move.to())
              : Index.ONE;
      if (reaches.is(0)) {
        return null;
      }
      Occurrences stores =
          evolution.where(Search.decided(control(site.guard(), site).and(reaches)), scope);
      if (stores.count() == 0) {
        return null;
      }
      Series addresses =
          scope.series(address(own, site, scope.instance, shift)).at(stores.positions());
      Inversion.Found found =
          inversions
              .computeIfAbsent(addresses, Inversion::of)
              .orElseThrow(() -> unknown(array, site, "follow no simple pattern"))
              .lastBefore(
                  stores.before().at(site.before(reader, instance)),
                  address(cell, reader, instance, shift));
      return write(site, found.when(), stores.positions().at(found.position()), store.value());
    }

    /** Returns the shift that brought a value in from the cells beside those that it moves. */
    private Write entered(Site site, Effect.Move move) {
      long distance = move.distance();
      Index address = address(cell, reader, instance, site);
      Index beyond =
          distance > 0 ? address.plus(-move.to()) : Index.of(move.from() - 1).minus(address);
      Index lane = beyond.remainder(Math.abs(distance));
      Index from = distance > 0 ? lane.plus(move.to()) : Index.of(move.from() - 1).minus(lane);
      Index last = happening(site).positions().at(beyond.quotient(Math.abs(distance)));
      Index when = beyond.atLeast(0);
      return new Write(
          site,
          when,
          last,
          () -> {
            if (!entered.add(site)) {
              throw unknown(array, site, "shift it in several places");
            }
            try {
              return new Lookup(
                      array,
                      site,
                      last,
                      from,
                      matters.and(isIn(cell, move.from(), move.to())).and(when))
                  .sources();
            } finally {
              entered.remove(site);
            }
          });
    }
  }
}
