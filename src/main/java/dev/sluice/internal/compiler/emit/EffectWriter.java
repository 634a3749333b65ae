package dev.sluice.internal.compiler.emit;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Writes effects as statements. Subclasses say how channels are reached, and where the code can
 * stop and resume.
 */
public class EffectWriter {
  private static final int FEWEST_CHOICES = 4;

  public final Code code = new Code();
  private final boolean onCpu;
  protected final Packing packing;
  private final Map<Storage, Own> own = new HashMap<>();

  /** One of the stage's arrays, whose pointer has been declared. */
  private record Own(Arrangement arrangement, String qualifiers, int lanes) {}

  /**
   * On a CPU it leaves the making of vectors to the driver, which takes them from several
   * iterations.
   */
  public EffectWriter(boolean onCpu) {
    this(onCpu, 0);
  }

  EffectWriter(boolean onCpu, int joinedOnCpu) {
    this.onCpu = onCpu;
    packing = new Packing(code, onCpu ? joinedOnCpu : Long.BYTES);
  }

  /**
   * Declares the pointer to one of the stage's arrays.
   *
   * @param start where its window starts now
   * @param lanes how many work-items' arrays are interleaved there
   */
  public void declare(
      Arrangement array, String qualifiers, String pointer, String start, int lanes) {
    own.put(array.storage(), new Own(array, qualifiers, lanes));
    code.line(
        "%1$s %2$s *%3$s = (%1$s %2$s *)(%4$s);",
        qualifiers, Code.stored(array.storage().cell()), array.storage().name(), pointer);
    if (array.slack() > 0) {
      code.line("int %s = %s;", array.start(), start);
    }
  }

  protected void transfer(Effect.Transfer transfer) {
    throw new IllegalStateException("this form has no channels");
  }

  /** Returns whether an effect is left out. */
  protected boolean omits(Effect effect) {
    return false;
  }

  /** Returns whether an effect needs a block of its own. */
  protected boolean standsAlone(Effect effect) {
    return effect instanceof Effect.Loop;
  }

  /** Writes effects that have one guard. */
  protected void guarded(List<Effect> group, Runnable statements) {
    Value guard = group.get(0).guard();
    if (!guard.is(1)) {
      group.forEach(effect -> effect.gives().forEach(variable -> code.line("%s = 0;", variable)));
    }
    code.block(guard.is(1) ? "" : code.filled("if (%s)", guard), statements);
  }

  protected void enter(Effect.Loop loop) {
    loop.carried().forEach(state -> code.line("%s = %s;", state.variable(), state.first()));
  }

  protected void startIteration(Effect.Loop loop) {}

  protected void endIteration(Effect.Loop loop) {}

  /** Writes effects, after which some values are needed. */
  public void write(List<Effect> all, List<Value> neededAfter) {
    List<Effect> effects = all.stream().filter(effect -> !omits(effect)).toList();
    List<List<Effect>> groups = new ArrayList<>();
    for (int i = 0; i < effects.size(); i++) {
      Effect effect = effects.get(i);
      if (i == 0
          || standsAlone(effect)
          || standsAlone(effects.get(i - 1))
          || !effect.guard().equals(effects.get(i - 1).guard())) {
        groups.add(new ArrayList<>());
      }
      groups.get(groups.size() - 1).add(effect);
    }
    Map<Value, Integer> lastUse = new HashMap<>();
    neededAfter.forEach(value -> note(value, groups.size(), lastUse));
    for (int i = groups.size() - 1; i >= 0; i--) {
      for (Value value : Effect.uses(groups.get(i))) {
        note(value, i, lastUse);
      }
    }
    for (int i = 0; i < groups.size(); i++) {
      List<Effect> group = groups.get(i);
      share(group, i, lastUse);
      guarded(group, () -> statements(group));
    }
  }

  private static void note(Value value, int group, Map<Value, Integer> lastUse) {
    if (lastUse.putIfAbsent(value, group) == null) {
      value.operands.forEach(operand -> note(operand, group, lastUse));
    }
  }

  /** Computes before a block the values that it shares with later code. */
  private void share(List<Effect> group, int number, Map<Value, Integer> lastUse) {
    Map<Value, Boolean> ready = new HashMap<>();
    for (Effect effect : Effect.all(group, Effect.class)) {
      effect.gives().forEach(variable -> ready.put(variable, false));
      if (effect instanceof Effect.Loop loop) {
        loop.carried().forEach(state -> ready.put(state.variable(), false));
      }
    }
    for (Value value : Value.closure(Effect.uses(group))) {
      if (!value.operands.isEmpty()
          && lastUse.getOrDefault(value, 0) > number
          && isReady(value, ready)) {
        code.of(value);
      }
    }
  }

  private static boolean isReady(Value value, Map<Value, Boolean> ready) {
    Boolean known = ready.get(value);
    if (known == null) {
      known = value.operands.stream().allMatch(operand -> isReady(operand, ready));
      ready.put(value, known);
    }
    return known;
  }

  private void statements(List<Effect> group) {
    for (int i = 0; i < group.size(); i++) {
      Effect effect = group.get(i);
      if (effect instanceof Effect.Access first) {
        List<Effect.Access> run = new ArrayList<>(List.of(first));
        while (i + 1 < group.size()
            && group.get(i + 1) instanceof Effect.Access next
            && next.stores() == first.stores()) {
          run.add(next);
          i++;
        }
        accesses(run);
      } else if (effect instanceof Effect.Transfer transfer) {
        transfer(transfer);
      } else if (effect instanceof Effect.Move move) {
        move(move);
      } else if (effect instanceof Effect.Fill fill) {
        code.line(
            "for (int i = %s; i < %s; i++) %s = %s;",
            fill.from(), fill.to(), cell(fill.storage(), "i"), fill.value());
      } else if (effect instanceof Effect.Loop loop) {
        loop(loop);
      } else if (((Effect.Meeting) effect).barrier()) {
        code.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
      }
    }
  }

  private void loop(Effect.Loop loop) {
    enter(loop);
    code.block(
        "for (;;)",
        () -> {
          startIteration(loop);
          write(loop.body(), loop.usesAtEnd());
          endIteration(loop);
          Map<Value, String> chosen = branches(loop);
          List<String> next =
              loop.carried().stream()
                  .map(
                      state ->
                          chosen.containsKey(state.next())
                              ? chosen.get(state.next())
                              : copied(state.next()))
                  .toList();
          code.block(
              code.filled("if (!%s)", loop.again()),
              () -> {
                loop.results()
                    .forEach(result -> code.line("%s = %s;", result.variable(), result.last()));
                code.line("break;");
              });
          IntStream.range(0, next.size())
              .forEach(i -> code.line("%s = %s;", loop.carried().get(i).variable(), next.get(i)));
        });
  }

  /**
   * Where an iteration branches anyway, a CPU does better to choose many states there than one by
   * one. Returns those states.
   */
  private Map<Value, String> branches(Effect.Loop loop) {
    Map<Value, String> chosen = new HashMap<>();
    for (Value condition : loop.body().stream().map(Effect::guard).distinct().toList()) {
      List<Value> choices =
          loop.carried().stream()
              .map(Effect.Carried::next)
              .distinct()
              .filter(
                  next ->
                      onCpu
                          && next.kind == Value.Kind.SELECTION
                          && next.operand(0).equals(condition))
              .toList();
      if (choices.size() >= FEWEST_CHOICES) {
        for (Value choice : choices) {
          String name = code.temporary();
          chosen.put(choice, name);
          code.line("%s %s = %s;", Code.type(choice.type), name, choice.operand(2));
        }
        code.block(
            code.filled("if (%s)", condition),
            () ->
                choices.forEach(
                    choice ->
                        code.line(
                            "%s = %s;", requireNonNull(chosen.get(choice)), choice.operand(1))));
      }
    }
    return chosen;
  }

  /** All states change at once, so one that takes another's value needs a copy. */
  private String copied(Value value) {
    if (value.kind != Value.Kind.VARIABLE) {
      return code.of(value);
    }
    String copy = code.temporary();
    code.line("%s %s = %s;", Code.type(value.type), copy, value);
    return copy;
  }

  /** Writes loads, or stores, with those together that have one base. */
  private void accesses(List<Effect.Access> run) {
    List<List<Effect.Access>> bundles = new ArrayList<>();
    for (Effect.Access access : run) {
      List<Effect.Access> home = null;
      for (int i = bundles.size() - 1; i >= 0 && home == null; i--) {
        List<Effect.Access> bundle = bundles.get(i);
        boolean sameStorage = bundle.get(0).storage().equals(access.storage());
        if (sameStorage && bundle.stream().allMatch(access::isApartFrom)) {
          home = bundle;
        } else if (access.stores()
            && (sameStorage || !(access.storage().isOwn() || bundle.get(0).storage().isOwn()))) {
          break;
        }
      }
      if (home == null) {
        bundles.add(new ArrayList<>(List.of(access)));
      } else {
        home.add(access);
      }
    }
    bundles.forEach(this::bundle);
  }

  /** Writes loads, or stores, that have one base and lie apart. */
  protected void bundle(List<Effect.Access> bundle) {
    Effect.Access first = bundle.get(0);
    Storage storage = first.storage();
    if (storage.isRecord()) {
      code.line(
          "sluice_note(%s, %s, %s);",
          storage.name(),
          first.offset(),
          IntStream.range(0, first.value().type.lanes())
              .mapToObj(lane -> code.of(first.value()) + ".s" + lane)
              .collect(Collectors.joining(", ")));
      return;
    }
    Value base = first.offset().base();
    String from = base == null ? "0" : code.of(base);
    if (!storage.isOwn()) {

      String qualifiers =
          (storage.space() == Space.PRIVATE ? "" : storage.space().keyword())
              + (storage.isVolatile() ? " volatile" : "");
      boolean parameter = storage.source().kind() == Variable.Kind.PARAMETER;
      long alignment =
          storage.isTable() || storage.space() == Space.PRIVATE
              ? 1
              : 1L << Math.min(4, base == null ? 4 : base.trailingZeros());
      packing.move(
          first.stores(),
          qualifiers,
          code.filled(
              "(%s char *)%s%s + %s",
              qualifiers,
              storage.isTable() || (parameter && storage.space() == Space.PRIVATE) ? "&" : "",
              storage.name(),
              from),
          alignment,
          bundle.stream()
              .map(access -> new Effect.Piece(access.offset().addend(), access.value()))
              .toList());
      return;
    }
    Own array = requireNonNull(own.get(storage));
    int grain = array.arrangement.grain();
    int bytes = Storage.bytes(storage.cell());
    ToLongFunction<Effect.Access> place =
        access ->
            Math.floorDiv(access.offset().addend(), grain) * grain * array.lanes
                + Math.floorMod(access.offset().addend(), grain);
    packing.move(
        first.stores(),
        array.qualifiers,
        code.filled(
            "(%s char *)(%s + %s * %s)", array.qualifiers, window(array), from, array.lanes),
        (long) grain * bytes,
        bundle.stream()
            .map(access -> new Effect.Piece(place.applyAsLong(access) * bytes, access.value()))
            .toList());
  }

  private static String window(Own array) {
    return array.arrangement.storage().name()
        + (array.arrangement.slack() == 0
            ? ""
            : " + " + array.arrangement.start() + " * " + array.lanes + "L");
  }

  private String cell(Storage storage, String index) {
    Own array = requireNonNull(own.get(storage));
    return "(" + window(array) + ")[" + array.arrangement.index(index, array.lanes) + "]";
  }

  private void move(Effect.Move move) {
    Storage storage = move.storage();
    if (!Arrangement.slides(move)) {
      code.line(
          move.distance() > 0
              ? "for (int i = %s; i < %s; i++) %s = %s;"
              : "for (int i = %2$s; i-- > %1$s;) %3$s = %4$s;",
          move.from(),
          move.to(),
          cell(storage, "i"),
          cell(storage, "i + " + move.distance()));
      return;
    }
    Own array = requireNonNull(own.get(storage));
    Arrangement arrangement = array.arrangement;
    String type = Code.stored(storage.cell());
    String start = arrangement.start();
    code.block(
        code.filled("if ((uint)(%s + %s) > %s)", start, move.distance(), arrangement.slack()),
        () -> {
          long home = move.distance() > 0 ? 0 : arrangement.slack();
          // The serial form would price a counted loop as if each shift ran it.
          code.line("int i = 0;");
          code.block(
              "do",
              () -> {
                IntStream.range(0, Arrangement.STEP)
                    .forEach(
                        k ->
                            code.line(
                                "%s cell%s = (%s + i * %s)[%s];",
                                type,
                                k,
                                window(array),
                                array.lanes,
                                arrangement.index("" + k, array.lanes)));
                IntStream.range(0, Arrangement.STEP)
                    .forEach(
                        k ->
                            code.line(
                                "(%s + (%sL + i) * %s)[%s] = cell%s;",
                                storage.name(),
                                home,
                                array.lanes,
                                arrangement.index("" + k, array.lanes),
                                k));
              });
          code.line("while ((i += %s) < %s);", Arrangement.STEP, arrangement.window());
          code.line("%s = %s;", start, home);
        });
    Map<Long, String> kept = new LinkedHashMap<>();
    LongStream.concat(LongStream.range(0, move.from()), LongStream.range(move.to(), storage.size()))
        .forEach(index -> kept.put(index, code.temporary()));
    kept.forEach(
        (index, name) -> code.line("%s %s = %s;", type, name, cell(storage, index.toString())));
    code.line("%s += %s;", start, move.distance());
    kept.forEach((index, name) -> code.line("%s = %s;", cell(storage, index.toString()), name));
  }
}
