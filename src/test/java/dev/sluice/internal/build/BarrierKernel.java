package dev.sluice.internal.build;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntBinaryOperator;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A random kernel whose barriers stand under conditions that are the same for a whole group, and
 * plain Java that runs the group in step.
 */
final class BarrierKernel {
  /** What may stand around a barrier, or take its place. */
  enum Trait {
    LOOPS,
    NESTS,
    BRANCHES,
    JUMPS,
    SWITCHES,
    HELPERS,
    COLLECTIVES
  }

  static final int GROUPS = 2;

  private enum Exit {
    NEXT,
    BREAK,
    CONTINUE,
    RETURN,
    GOTO
  }

  /** The variables of one group. */
  private final class Group {
    final int number;
    final int[] v = IntStream.range(0, items).map(me -> me + 1).toArray();
    final int[] y = new int[items];
    final int[][] kept = new int[items][2];
    final int[] counters = new int[names];

    Group(int number) {
      this.number = number;
    }
  }

  private record Code(String text, Function<Group, Exit> run) {}

  private record Uniform(String text, ToIntFunction<Group> value) {}

  /** Where a statement stands. */
  private record Place(List<Integer> counters, int depth, boolean breaks, boolean inHelper) {
    Place deeper(boolean canBreak) {
      return new Place(counters, depth + 1, canBreak, inHelper);
    }
  }

  final int items;
  final int[] arguments;
  final String name;
  private final Random random;
  private final Set<Trait> traits;
  private final StringBuilder helpers = new StringBuilder();
  private final Code body;
  private int names;

  BarrierKernel(long seed, Set<Trait> traits) {
    this.traits = traits;
    random = new Random(new Random(seed).nextLong());
    name = "k" + seed;
    items = new int[] {1, 2, 3, 4, 4, 4, 8, 8, 16, 64}[random.nextInt(10)];
    arguments = new int[] {1 + random.nextInt(3), 1 + random.nextInt(3), random.nextInt(3)};
    Place top = new Place(List.of(), 0, false, false);
    body = sequence(List.of(block(top), meeting(top), block(top)));
  }

  String text() {
    return """
    %skernel void %s(global uint *all, int a0, int a1, int a2) {
      local uint tile[64];
      int me = get_local_id(0), n = get_local_size(0);
      global uint *y = all + get_global_id(0);
      uint v = me + 1, kept[2] = {0};
    %s%s  *y += v + kept[0] * 5 + kept[1];
    }
    """
        .formatted(helpers, name, body.text, body.text.contains("goto") ? "done:\n" : "");
  }

  int[] expected() {
    int[] all = new int[GROUPS * items];
    for (int number = 0; number < GROUPS; number++) {
      Group g = new Group(number);
      boolean returned = body.run.apply(g) == Exit.RETURN;
      for (int me = 0; me < items; me++) {
        all[number * items + me] =
            g.y[me] + (returned ? 0 : g.v[me] + g.kept[me][0] * 5 + g.kept[me][1]);
      }
    }
    return all;
  }

  private static Code plain(String text, Consumer<Group> effect) {
    return new Code(
        text + "\n",
        g -> {
          effect.accept(g);
          return Exit.NEXT;
        });
  }

  private static Code sequence(List<Code> parts) {
    return new Code(
        parts.stream().map(Code::text).collect(Collectors.joining()),
        g -> {
          Exit exit = Exit.NEXT;
          for (int i = 0; i < parts.size() && exit == Exit.NEXT; i++) {
            exit = parts.get(i).run.apply(g);
          }
          return exit;
        });
  }

  private Code block(Place place) {
    List<Code> parts = new ArrayList<>();
    for (int i = 1 + random.nextInt(2); i > 0; i--) {
      parts.add(random.nextBoolean() ? own(place) : meeting(place));
    }
    return sequence(parts);
  }

  private Uniform number(Place place) {
    int k = random.nextInt(3);
    int choice = random.nextInt(8);
    if (choice < 3 && !place.counters.isEmpty()) {
      int counter = place.counters.get(random.nextInt(place.counters.size()));
      return new Uniform("i" + counter, g -> g.counters[counter]);
    }
    return choice == 3
        ? new Uniform("(int)get_group_id(0)", g -> g.number)
        : choice == 4
            ? new Uniform("" + (k + 1), g -> k + 1)
            : new Uniform("a" + k, g -> arguments[k]);
  }

  private Uniform condition(Place place) {
    Uniform a = number(place);
    Uniform b = number(place);
    int op = random.nextInt(4);
    return new Uniform(
        a.text + List.of(" < ", " != ", " == ", " >= ").get(op) + b.text,
        g -> {
          int order = Integer.compare(a.value.applyAsInt(g), b.value.applyAsInt(g));
          return (op == 0 ? order < 0 : op == 1 ? order != 0 : op == 2 ? order == 0 : order >= 0)
              ? 1
              : 0;
        });
  }

  /** Returns code with no barrier, in which the work-items may go separate ways. */
  private Code own(Place place) {
    if (random.nextInt(6) > 0) {
      return own(place, condition(place), number(place), random.nextInt(10));
    }
    // A loop with no barrier, and a branch whose arms repeat its test.
    Uniform limit = number(place);
    return sequence(
        List.of(
            own(place, positive(limit), limit, random.nextBoolean() ? 5 : 8),
            own(place, positive(limit), limit, random.nextBoolean() ? 7 : 9)));
  }

  private static Uniform positive(Uniform limit) {
    return new Uniform("0 < " + limit.text, g -> limit.value.applyAsInt(g) > 0 ? 1 : 0);
  }

  private Code own(Place place, Uniform test, Uniform u, int kind) {
    int who = random.nextInt(Math.min(items, 4));
    int c = 10 * (1 + random.nextInt(9));

    String text =
        switch (kind) {
          case 0, 1 -> "if (me == %1$s) *y += %2$s;";
          case 2 -> "if (me < %3$s) *y += v; else v ^= %2$s;";
          case 3 -> "if (v & 2) *y += %3$s; v = v * 3 + %3$s;";
          case 4 -> "for (int k = 0; k < me %% 3; k++) *y += v + k;";
          case 5 -> "for (int k = 0; k < %3$s; k++) { if (me == k) *y += %2$s; v += k; }";
          case 6 -> "kept[v & 1] += %2$s;";
          case 7 -> "if (%4$s) { if (me != %1$s) *y += %2$s; }";
          case 8 -> "for (int k = 0; k < %3$s; k++) v = v * 5 + 1;";
          default ->
              "if (me == %1$s) { if (%4$s) *y += %2$s; } else { if (%4$s) kept[v & 1]++; v++; }";
        };
    return plain(
        text.formatted(who, c, u.text, test.text),
        g -> {
          int value = u.value.applyAsInt(g);
          for (int me = 0; me < items; me++) {
            int v = g.v[me];
            boolean holds = test.value.applyAsInt(g) != 0;
            g.kept[me][v & 1] += kind == 6 ? c : kind == 9 && holds && me != who ? 1 : 0;
            g.y[me] +=
                switch (kind) {
                  case 0, 1 -> me == who ? c : 0;
                  case 2 -> me < value ? v : 0;
                  case 3 -> (v & 2) != 0 ? value : 0;
                  case 4 -> me % 3 * v + me % 3 / 2;
                  case 5 -> me < value ? c : 0;
                  case 7 -> holds && me != who ? c : 0;
                  case 9 -> holds && me == who ? c : 0;
                  default -> 0;
                };
            g.v[me] =
                switch (kind) {
                  case 2 -> me < value ? v : v ^ c;
                  case 3 -> v * 3 + value;
                  case 5 -> v + IntStream.range(0, value).sum();
                  case 8 -> IntStream.range(0, value).reduce(v, (sum, k) -> sum * 5 + 1);
                  case 9 -> me == who ? v : v + 1;
                  default -> v;
                };
          }
        });
  }

  /** Returns code that holds a barrier, or that decides whether one is reached. */
  private Code meeting(Place place) {
    Trait trait = Trait.values()[random.nextInt(Trait.values().length)];
    for (int tries = 0; tries < 2 && !traits.contains(trait); tries++) {
      trait = Trait.values()[random.nextInt(Trait.values().length)];
    }
    if (!traits.contains(trait) || random.nextInt(5) < place.depth) {
      return exchange(place);
    }
    return switch (trait) {
      case LOOPS ->
          place.counters.isEmpty() || traits.contains(Trait.NESTS) ? loop(place) : exchange(place);
      case NESTS -> loop(place);
      case BRANCHES -> branch(place);
      case JUMPS -> jump(place);
      case SWITCHES -> choice(place);
      case HELPERS -> call(place);
      case COLLECTIVES -> collective();
    };
  }

  private Code exchange(Place place) {
    int by = 1 + random.nextInt(3);
    String barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
    Code between = random.nextInt(3) == 0 ? own(place) : sequence(List.of());
    int[][] tile = new int[1][];
    return random.nextInt(6) == 0
        ? plain(barrier, g -> {})
        : sequence(
            List.of(
                plain("tile[me] = v; " + barrier, g -> tile[0] = g.v.clone()),
                between,
                plain(
                    "v += 2 * tile[(me + " + by + ") % n]; " + barrier,
                    g -> Arrays.setAll(g.v, me -> g.v[me] + 2 * tile[0][(me + by) % items]))));
  }

  private Code collective() {
    int kind = random.nextInt(5);
    return plain(
        List.of(
                "v += work_group_reduce_add(v);",
                "v ^= work_group_scan_exclusive_add(v);",
                "v += work_group_broadcast(v, n - 1);",
                "v += sub_group_reduce_add(2) / get_sub_group_size();",
                "{ event_t e = async_work_group_copy(tile, y - me + 2 * n, n, 0);"
                    + " wait_group_events(1, &e); v += tile[me] + 2; barrier(CLK_LOCAL_MEM_FENCE);"
                    + " }")
            .get(kind),
        g -> {
          int[] v = g.v.clone();
          IntBinaryOperator sum = (from, to) -> Arrays.stream(v, from, to).sum();
          Arrays.setAll(
              g.v,
              me ->
                  switch (kind) {
                    case 0 -> v[me] + sum.applyAsInt(0, items);
                    case 1 -> v[me] ^ sum.applyAsInt(0, me);
                    case 2 -> v[me] + v[items - 1];
                    default -> v[me] + 2;
                  });
        });
  }

  private Code loop(Place place) {
    int counter = names++;
    Uniform limit = number(place);
    List<Integer> counters = new ArrayList<>(place.counters);
    counters.add(counter);
    Place inside = new Place(counters, place.depth + 1, true, place.inHelper);
    Code inner = sequence(List.of(block(inside), meeting(inside)));
    // A compiler may copy the loop's own test into the arms of a branch that foretells it.
    Uniform repeats =
        new Uniform(
            "i" + counter + " + 1 < " + limit.text,
            g -> g.counters[counter] + 1 < limit.value.applyAsInt(g) ? 1 : 0);
    Code before =
        random.nextInt(3) == 0
            ? own(place, positive(limit), limit, random.nextBoolean() ? 7 : 9)
            : sequence(List.of());
    Code after =
        switch (random.nextInt(3)) {
          case 0 -> own(inside);
          case 1 -> own(inside, repeats, limit, random.nextBoolean() ? 7 : 9);
          default -> sequence(List.of());
        };
    int form = random.nextInt(5);
    String text =
        switch (form) {
          case 0 -> "{ int i%1$s = 0; do {\n%3$s} while (++i%1$s < %2$s); }\n";
          case 1 -> "{ int i%1$s = -1; while (++i%1$s < %2$s) {\n%3$s} }\n";
          default -> "for (int i%1$s = 0; i%1$s < %2$s; i%1$s++) {\n%3$s}\n";
        };
    Code whole = sequence(List.of(inner, after));
    return new Code(
        before.text + text.formatted(counter, limit.text, whole.text),
        g -> {
          before.run.apply(g);
          for (int i = 0; i < limit.value.applyAsInt(g) || (form == 0 && i == 0); i++) {
            g.counters[counter] = i;
            Exit exit = whole.run.apply(g);
            if (exit != Exit.NEXT && exit != Exit.CONTINUE) {
              return exit == Exit.BREAK ? Exit.NEXT : exit;
            }
          }
          return Exit.NEXT;
        });
  }

  private Code branch(Place place) {
    Uniform test = condition(place);
    Code then = block(place.deeper(place.breaks));
    Code otherwise = random.nextBoolean() ? block(place.deeper(place.breaks)) : sequence(List.of());
    return new Code(
        "if (%s) {\n%s} else {\n%s}\n".formatted(test.text, then.text, otherwise.text),
        g -> (test.value.applyAsInt(g) != 0 ? then : otherwise).run.apply(g));
  }

  private Code jump(Place place) {
    List<Exit> exits = new ArrayList<>(List.of(Exit.RETURN));
    exits.addAll(place.inHelper ? List.of() : List.of(Exit.GOTO));
    exits.addAll(place.breaks ? List.of(Exit.BREAK, Exit.BREAK) : List.of());
    exits.addAll(place.counters.isEmpty() ? List.of() : List.of(Exit.CONTINUE, Exit.CONTINUE));
    Exit exit = exits.get(random.nextInt(exits.size()));
    Uniform test = condition(place);
    Code last = own(place);
    String text =
        switch (exit) {
          case RETURN -> place.inHelper ? "return v;" : "*y += v; return;";
          case GOTO -> "goto done;";
          case BREAK -> "break;";
          default -> "continue;";
        };
    return new Code(
        "if (%s) { %s %s }\n".formatted(test.text, last.text, text),
        g -> {
          if (test.value.applyAsInt(g) == 0) {
            return Exit.NEXT;
          }
          last.run.apply(g);
          Arrays.setAll(g.y, me -> g.y[me] + (text.startsWith("*y") ? g.v[me] : 0));
          return exit;
        });
  }

  private Code choice(Place place) {
    Uniform value = number(place);
    List<Code> arms = new ArrayList<>();
    StringBuilder text = new StringBuilder("switch (" + value.text + ") {\n");
    for (String label : List.of("case 1", "case 2", "default")) {
      Code end = random.nextBoolean() ? new Code("break;\n", g -> Exit.BREAK) : sequence(List.of());
      arms.add(sequence(List.of(block(place.deeper(true).deeper(true)), end)));
      text.append(label).append(":;\n").append(arms.get(arms.size() - 1).text);
    }
    return new Code(
        text + "}\n",
        g -> {
          int chosen = value.value.applyAsInt(g);
          Exit exit =
              sequence(arms.subList(chosen == 1 || chosen == 2 ? chosen - 1 : 2, 3)).run.apply(g);
          return exit == Exit.BREAK ? Exit.NEXT : exit;
        });
  }

  private Code call(Place place) {
    String helper = name + "_helper" + names++;
    boolean loops = place.counters.isEmpty() || traits.contains(Trait.NESTS);
    Place inside = new Place(List.of(), loops ? place.depth + 1 : 5, false, true);
    Code inner = sequence(List.of(meeting(inside), block(inside)));
    helpers.append(
        """
        uint %s(local uint *tile, global uint *y, uint *kept, uint v, int a0, int a1, int a2) {
          int me = get_local_id(0), n = get_local_size(0);
        %s  return v;
        }
        """
            .formatted(helper, inner.text));
    String call = helper + "(tile, y, kept, v, a0, a1, a2)";
    Uniform test =
        traits.contains(Trait.BRANCHES) && random.nextBoolean() ? condition(place) : null;
    return plain(
        test == null ? "v = " + call + ";" : "v = " + test.text + " ? " + call + " : v;",
        g -> {
          if (test == null || test.value.applyAsInt(g) != 0) {
            inner.run.apply(g);
          }
        });
  }
}
