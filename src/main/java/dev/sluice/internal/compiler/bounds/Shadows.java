package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.report.Finding;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says what debug mode watches in a program, and writes the calls of debug.cl that do so. */
public final class Shadows {
  /** The name of the hidden parameter with a launch's shadow. */
  public static final String BUFFER = "sluice_shadow";

  /** What an access does. Each is a bit, and a macro of debug.cl. */
  enum Mode {
    READS,
    WRITES,
    /** It races with no other of its kind. */
    ATOMIC,
    /** It races with nothing. */
    UNORDERED,
    /** It may read what nothing has written. */
    QUIET;

    @SuppressWarnings("EnumOrdinal") // debug.cl gets the same numbers.
    int bit() {
      return 1 << ordinal();
    }
  }

  /**
   * What the host must know to make a kernel's shadow.
   *
   * @param parameters the number of each parameter's name
   * @param locals the bytes of each local variable, by the number of its name
   * @param findsRaces whether only barriers order its work-items
   * @param findsUnwritten whether all its writes are seen
   */
  public record Plan(
      List<Integer> parameters,
      Map<Integer, Long> locals,
      boolean findsRaces,
      boolean findsUnwritten) {}

  private record Cells(long first, long count, int shift) {}

  /** A private variable with more cells is not watched, as each work-item would need as many. */
  private static final long MOST_CELLS = 1 << 16;

  /** The padding in a longer array counts as data, as each gap takes a call to clear. */
  private static final long MOST_PADDED = 64;

  /** Leads to the state of the work-item. */
  final Variable watch;

  final Variable buffer = Variable.parameter(BUFFER, Type.globalPointer(Type.Scalar.VOID));
  final Unit library;
  private final Unit unit;
  private final CheckTable table;
  private final Set<String> resumed;
  private final Map<Variable, Cells> privates = new LinkedHashMap<>();
  private long privateCells;

  /**
   * @param followsAll whether the object of each pointer is known for certain
   * @param hasLongAtomics whether the device can keep stamps
   */
  Shadows(
      Unit unit,
      CheckTable table,
      boolean followsAll,
      boolean hasLongAtomics,
      Set<String> resumed) {
    this.resumed = resumed;
    this.unit = unit;
    this.table = table;
    List<Routine> routines = unit.routines().stream().filter(BoundsChecks::isUsers).toList();
    routines.forEach(routine -> findPrivates(routine, followsAll));
    unit.kernels().stream()
        .filter(BoundsChecks::isUsers)
        .forEach(kernel -> plan(kernel, followsAll, hasLongAtomics));
    library =
        library(
            privates.entrySet().stream()
                .map(
                    own ->
                        "case "
                            + table.name(own.getKey())
                            + ": return "
                            + (own.getValue().first << 8 | (own.getValue().shift + 1))
                            + "u;")
                .collect(Collectors.joining(" ")),
            privateCells,
            hasLongAtomics);
    watch =
        Variable.parameter(
            "sluice_watching",
            new Type.Pointer(Library.type(library, "sluice_watch").in(Space.PRIVATE)));
  }

  private static Unit library(String places, long cells, boolean watchesShared) {
    Map<String, String> macros = new HashMap<>();
    Stream.of(Mode.values()).forEach(mode -> macros.put(mode.name(), "" + mode.bit()));
    Stream.of(Finding.RACE, Finding.UNWRITTEN)
        .forEach(own -> macros.put(own.name(), "" + own.bits()));
    macros.put("NAME_BITS", "" + Finding.SHIFT);
    macros.put("PRIVATE_PLACES", places);
    macros.put("PRIVATE_CELLS", "" + Math.max(1, cells));
    macros.put("WATCHES_SHARED", watchesShared ? "1" : "0");
    macros.put("RECORD_WORDS", "" + BoundsChecks.record().bytes() / Long.BYTES);
    return Library.shipped("debug.cl", macros);
  }

  /** Returns the layout of a shadow's head. */
  public static ShippedStruct head() {
    return ShippedStruct.of(library("", 0, false), "sluice_shadow_head");
  }

  /** Returns whether debug mode can watch a program's memory. A block could not reach its state. */
  static boolean canWatch(Unit unit) {
    return unit.reaching(Expr.Closure.class::isInstance).isEmpty();
  }

  private static boolean isUsers(Variable variable) {
    return !variable.name().startsWith("sluice_") && Layout.of(variable.type()).isPresent();
  }

  private void findPrivates(Routine routine, boolean followsAll) {
    Set<Variable> escaping = Uses.escaping(routine.body());
    for (Stmt.Declare declare : routine.body().all(Stmt.Declare.class)) {
      Variable variable = declare.variable();
      Type type = variable.type();
      if (declare.initial() == null
          && variable.isPerCall()
          && type.space() != Space.LOCAL
          && isUsers(variable)
          && !Types.holdsPointer(type)
          && (followsAll || !escaping.contains(variable))) {
        long leaf =
            type.innermost().isStruct()
                ? 1
                : Layout.required(type.innermost(), variable.at()).size();
        int shift =
            Long.numberOfTrailingZeros(
                leaf / Math.max(1, Integer.highestOneBit(2 * type.innermost().lanes() - 1)));
        long count = Layout.required(type, variable.at()).size() >> shift;
        if (count > 0 && privateCells + count <= MOST_CELLS) {
          privates.put(variable, new Cells(privateCells, count, shift));
          privateCells += count;
        }
      }
    }
  }

  /** Returns whether the host launches a kernel once, so that one shadow serves it. */
  private boolean standsAlone(Routine kernel) {
    Set<String> kernels = unit.kernels().stream().map(Routine::name).collect(Collectors.toSet());
    return !unit.reaches(
            kernel,
            node ->
                node.is(BuiltIn.Family.CHANNEL)
                    || node.is(BuiltIn.Family.PIPE)
                    || Uses.calls(node, kernels::contains))
        && kernel.parameters().stream().noneMatch(own -> ChannelCall.isConduit(own.type()))
        && !new ChannelGraph(unit).kernels().contains(kernel.name())
        && !resumed.contains(kernel.name())
        && unit.reaching(node -> Uses.calls(node, kernel.name()::equals)).isEmpty();
  }

  /** Returns whether work-items may order their accesses by a call that is no barrier. */
  private static boolean mayOrder(Node node) {
    return node.is(BuiltIn.ATOMIC_XCHG)
        || node.is(BuiltIn.ATOMIC_CMPXCHG)
        || node.is(BuiltIn.SUB_GROUP_BARRIER)
        || (node.is(BuiltIn.Family.C11_ATOMIC)
            && !((Expr.Call) node).name().startsWith("atomic_fetch"));
  }

  /** Returns whether a routine uses the result of a C11 atomic that may acquire. */
  private static boolean mayAcquire(Routine routine) {
    Set<Expr> unused = Collections.newSetFromMap(new IdentityHashMap<>());
    routine.body().all(Stmt.Evaluate.class).forEach(statement -> unused.add(statement.expr()));
    routine
        .body()
        .all(Expr.Statements.class)
        .forEach(group -> group.all(Expr.class).forEach(unused::remove));
    return routine.body().all(Expr.Call.class).stream()
        .filter(call -> call.is(BuiltIn.Family.C11_ATOMIC) && !unused.contains(call))
        .anyMatch(
            call ->
                call.arguments().stream()
                    .noneMatch(
                        order ->
                            order instanceof Expr.Name name
                                && name.text().equals("memory_order_relaxed")));
  }

  private void plan(Routine kernel, boolean followsAll, boolean hasLongAtomics) {
    if (!hasLongAtomics || !standsAlone(kernel)) {
      leaveOut(
          kernel,
          "its local and global memory",
          hasLongAtomics
              ? "it is not launched by itself in one piece"
              : "the device has no atomics of 64 bits");
      return;
    }
    boolean findsRaces =
        !unit.reaches(kernel, Shadows::mayOrder)
            && unit.reachableFrom(kernel).stream().noneMatch(Shadows::mayAcquire)
            && !(unit.reaches(kernel, node -> node.is(BuiltIn.MEM_FENCE))
                && unit.reaches(
                    kernel, node -> node instanceof Expr.Call call && call.builtIn().isAtomic()));
    if (!findsRaces) {
      leaveOut(
          kernel, "its races", "its work-items may order themselves by atomics or in sub-groups");
    }
    Map<Integer, Long> locals = new LinkedHashMap<>();
    unit.reachableFrom(kernel).stream()
        .flatMap(routine -> Uses.declared(routine.body()).stream())
        .filter(Shadows::isLocal)
        .forEach(own -> locals.put(table.name(own), Layout.required(own.type(), own.at()).size()));
    table.shadows.put(
        kernel.name(),
        new Plan(
            kernel.parameters().stream().map(table::name).toList(),
            locals,
            findsRaces,
            followsAll && !unit.reaches(kernel, this::writesUnseen)));
  }

  private boolean writesUnseen(Node node) {
    return node.is(BuiltIn.SUB_GROUP_BLOCK_WRITE)
        || (node instanceof Expr.Call call
            && call.builtIn() == BuiltIn.NONE
            && unit.isBuiltIn(call)
            && call.arguments().stream().anyMatch(argument -> Types.isAddress(Types.of(argument))));
  }

  private void leaveOut(Routine kernel, String what, String why) {
    table.warn(
        kernel
            .at()
            .diagnostic(
                Diagnostic.Severity.WARNING,
                "debug mode does not watch " + what + " in '" + kernel.name() + "', as " + why));
  }

  private static boolean isLocal(Variable variable) {
    return variable.type().space() == Space.LOCAL && isUsers(variable);
  }

  boolean watches(Variable variable) {
    return privates.containsKey(variable) || isLocal(variable);
  }

  /** Returns what must follow the declaration of a variable. */
  Optional<Expr> declared(Variable variable) {
    return Optional.ofNullable(privates.get(variable))
        .map(
            cells ->
                Quote.expr(
                    variable.at(), "sluice_declare($0, $1, $2)", watch, cells.first, cells.count));
  }

  /** Returns the start of a kernel, which makes the state of its work-item. */
  Stmt start(String kernel, Variable slot, boolean namesWorkItem) {
    Position at = Position.GENERATED;
    Variable own = Variable.automatic("sluice_state", Library.type(library, "sluice_watch"));
    return Stmt.of(
        List.of(
            new Stmt.Declare(own, null),
            new Stmt.Declare(watch, new Expr.Unary(Operator.ADDRESS, own.ref(), at)),
            Quote.stmt(
                at, "sluice_start_watch($0, $1, " + Guards.ids(namesWorkItem) + ");", watch, slot),
            table.shadows.containsKey(kernel)
                ? Quote.stmt(at, "sluice_watch_shared($0, $1);", watch, buffer)
                : Stmt.nothing()));
  }

  /** Returns the flags of what a barrier or a work-group function may fence. */
  static Expr fences(Expr.Call call) {
    return call.builtIn().isBarrier()
            && !call.arguments().isEmpty()
            && Uses.isArithmetic(call.argument(0))
        ? call.argument(0)
        : allFences(call.at());
  }

  static Expr allFences(Position at) {
    return Quote.expr(at, "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE");
  }

  /** Returns the call that begins a new epoch. */
  Expr passing(Expr fences) {
    return Quote.expr(fences.at(), "sluice_pass_barrier($0, $1)", watch, fences);
  }

  /** An access that has passed its tests, to so many objects of a type from an offset in bytes. */
  record Touch(Expr name, Expr offset, Expr count, Type type, Set<Mode> modes) {}

  /** {@code stored} is a variable with the value of a plain store, if that is known. */
  Expr touch(Touch touch, int site, @Nullable Expr stored, Position at) {
    long size = Layout.of(touch.type).map(Layout::size).orElse(0L);
    if (size > 0 && touch.type.space() != Space.PRIVATE && !touch.modes.contains(Mode.UNORDERED)) {
      table.noteShared(size);
    }
    return Quote.expr(
        at,
        "sluice_touch($0, $1, $2, (ulong)$3 * $4, $5, $6, $7, $8)",
        watch,
        touch.name,
        touch.offset,
        touch.count,
        size,
        Math.max(1, size),
        site,
        touch.modes.stream().mapToInt(Mode::bit).sum(),
        stored == null ? Expr.number(0) : withoutPadding(stored, touch.type, at));
  }

  /** Returns the address of a value, once its padding is cleared so that equal values match. */
  private static Expr withoutPadding(Expr stored, Type type, Position at) {
    BitSet padding = new BitSet();
    padding.set(0, (int) Layout.required(type, at).size());
    clearData(padding, type, 0, at);
    List<Expr> steps = new ArrayList<>();
    for (int from = padding.nextSetBit(0); from >= 0; ) {
      int to = padding.nextClearBit(from);
      steps.add(Quote.expr(at, "sluice_clear(&$0, $1, $2)", stored, from, to));
      from = padding.nextSetBit(to);
    }
    return Guards.after(steps, Quote.expr(at, "&$0", stored));
  }

  private static void clearData(BitSet bytes, Type type, long from, Position at) {
    Layout layout = Layout.required(type, at);
    if (type.isStruct()) {
      List<Variable> fields = ((Type.Tagged) type.bare()).members();
      for (int i = 0; i < fields.size(); i++) {
        clearData(bytes, fields.get(i).type(), from + layout.offsets().get(i), at);
      }
    } else if (type.isArray() && Layout.length(type).orElseThrow() <= MOST_PADDED) {
      long length = Layout.length(type).orElseThrow();
      for (long i = 0; i < length; i++) {
        clearData(bytes, type.pointee(), from + i * (layout.size() / length), at);
      }
    } else {
      bytes.clear(
          (int) from, (int) (from + (type.lanes() == 3 ? layout.size() / 4 * 3 : layout.size())));
    }
  }
}
