package dev.sluice.internal.compiler.backend;

import static dev.sluice.internal.compiler.ast.Type.Scalar.BOOL;
import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.EffectVisitor;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Op;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.ir.Value;
import dev.sluice.internal.compiler.language.Space;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Writes effects as the statements of one function. Subclasses say how it reaches what lies
 * outside.
 */
abstract class StatementWriter implements EffectVisitor {
  private static final int FEWEST_CHOICES = 4;

  final FunctionText text;

  private final Guards guards;
  private final DeviceModel device;
  private final Map<Storage, String> arrays = new HashMap<>();
  private final Deque<String> labels = new ArrayDeque<>();

  /** The storage that is stored to, and used as several types. */
  private final Set<Storage> punned = new HashSet<>();

  StatementWriter(DeviceModel device, boolean hidesBits) {
    this.device = device;
    text = new FunctionText(this::input, hidesBits);
    guards = new Guards(text, effect -> effect.accept(this));
  }

  /** Returns the expression for an input. */
  abstract String input(Input input);

  /** Returns a pointer to the bytes of some storage that is no array. */
  abstract String bytes(Storage storage);

  /** Returns a type like another that may alias all others, and that has an alignment. */
  abstract String looseType(Type type, int alignment);

  /** Writes the body of the function. */
  final String body(List<Effect> effects) {
    Map<Storage, Set<Type>> types =
        Effects.all(effects, MemoryAccess.class).stream()
            .collect(
                Collectors.groupingBy(
                    MemoryAccess::storage,
                    Collectors.mapping(
                        access -> stored(access.value().type).scalar(), Collectors.toSet())));
    Effects.all(effects, MemoryAccess.Store.class).stream()
        .map(MemoryAccess::storage)
        .filter(storage -> types.getOrDefault(storage, Set.of()).size() > 1)
        .forEach(punned::add);
    guards.write(effects, List.of());
    return text.body();
  }

  /** Returns the type in which memory holds a value. */
  static Type stored(Type type) {
    return type == BOOL ? Type.Scalar.UCHAR : type;
  }

  static String qualifiers(Storage storage) {
    return (storage.space() == Space.PRIVATE ? "" : storage.space().keyword() + " ")
        + (storage.isVolatile() ? "volatile " : "");
  }

  private String address(MemoryAccess.Place place) {
    Value base = place.offset().base();
    long addend = place.offset().addend();
    return bytes(place.storage())
        + (base.is(0) || addend == 0
            ? text.filled(" + %s", place.offset())
            : text.filled(" + (%s + %s)", base, Value.of(addend)));
  }

  private String object(MemoryAccess access) {
    if (access.storage() instanceof Storage.Array array) {
      String name = arrays.computeIfAbsent(array, key -> declared(array));
      return array.size() == 1 ? name : text.filled("%s[%s]", name, access.offset());
    }
    Type type = stored(access.value().type);
    int alignment = Math.min(access.extent(), access.place().knownAlignment());
    return text.filled(
        "*(%s%s *)(%s)",
        qualifiers(access.storage()),
        alignment < access.extent() || punned.contains(access.storage())
            ? looseType(type, alignment)
            : type,
        address(access.place()));
  }

  private String declared(Storage.Array array) {
    String name = text.name(array.name());
    text.declare(
        array.size() == 1 ? "%s %s = 0;" : "%s %s[%s] = {0};", array.cell(), name, array.size());
    return name;
  }

  @Override
  public final void load(MemoryAccess.Load load) {
    text.line("%s = %s;", load.value(), object(load));
  }

  @Override
  public final void store(MemoryAccess.Store store) {
    text.line("%s = %s;", object(store), store.value());
  }

  @Override
  public final void atomic(Effect.Atomic atomic) {
    text.line(
        "%s = atomic_%s((volatile global uint *)(%s), %s);",
        atomic.before(),
        atomic.kind().name().toLowerCase(Locale.ROOT),
        address(atomic.place()),
        atomic.operand());
  }

  @Override
  public void transfer(Effect.Transfer transfer) {
    throw unlowered(transfer);
  }

  @Override
  public final void move(Effect.Move move) {
    throw unlowered(move);
  }

  @Override
  public final void fill(Effect.Fill fill) {
    throw unlowered(fill);
  }

  @Override
  public final void check(Effect.Check check) {
    throw unlowered(check);
  }

  private static IllegalStateException unlowered(Effect effect) {
    return new IllegalStateException(
        "a pass must replace each "
            + effect.getClass().getSimpleName()
            + " before code is written");
  }

  @Override
  public final void barrier(Effect.Barrier barrier) {
    text.line("barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
  }

  @Override
  public final void report(Effect.Report report) {
    text.line("sluice_note(%s, %s);", bytes(report.records()), text.all(report.fields()));
  }

  @Override
  public final void block(Effect.Block block) {
    labels.push(text.name("end"));
    text.block("", () -> guards.write(block.body(), List.of()));
    text.line("%s:;", labels.pop());
  }

  @Override
  public final void exit(Effect.Exit exit) {
    text.line("goto %s;", labels.element());
  }

  @Override
  public final void loop(Effect.Loop loop) {
    loop.carried().forEach(state -> text.line("%s = %s;", state.variable(), state.first()));
    text.block(
        "for (;;)",
        () -> {
          guards.write(loop.body(), loop.usesAtEnd());
          Map<Value, String> chosen = device.runsInLockStep() ? Map.of() : branches(loop);
          // All states change at once, so one that takes another's value needs a copy.
          List<String> next =
              loop.carried().stream()
                  .map(Effect.Carried::next)
                  .map(
                      value ->
                          chosen.containsKey(value)
                              ? chosen.get(value)
                              : value.isVariable()
                                  ? text.copy(value.type, text.of(value))
                                  : text.of(value))
                  .toList();
          text.block(
              text.filled("if (!%s)", loop.again()),
              () -> {
                loop.results()
                    .forEach(result -> text.line("%s = %s;", result.variable(), result.last()));
                text.line("break;");
              });
          IntStream.range(0, next.size())
              .forEach(i -> text.line("%s = %s;", loop.carried().get(i).variable(), next.get(i)));
        });
  }

  /**
   * Where an iteration branches anyway, a thread does better to choose many states there than one
   * by one. Returns those states.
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
                      next.op instanceof Op.Select select && select.condition().equals(condition))
              .toList();
      if (choices.size() >= FEWEST_CHOICES) {
        choices.forEach(
            choice -> chosen.put(choice, text.copy(choice.type, text.of(choice.operand(2)))));
        text.block(
            text.filled("if (%s)", condition),
            () ->
                choices.forEach(
                    choice ->
                        text.line(
                            "%s = %s;", requireNonNull(chosen.get(choice)), choice.operand(1))));
      }
    }
    return chosen;
  }
}
