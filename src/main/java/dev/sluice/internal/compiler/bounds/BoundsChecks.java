package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Literals;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Makes a program check its accesses. Each pointer variable gets shadow variables with its {@link
 * Extent}, and helpers take those as parameters. A bad access is left out, reads zeros, and is
 * noted in the launch's record in a hidden buffer, as bounds.cl describes.
 */
public final class BoundsChecks {
  /** The name of the hidden parameter with the records. */
  public static final String RECORDS = "sluice_records";

  /**
   * With an argument's position after it, the name of the hidden parameter that gives that
   * argument's size.
   */
  public static final String BYTES = "sluice_bytes";

  /** The name of the hidden parameter that says which record is the launch's. */
  public static final String SLOT = "sluice_slot";

  /** The routine that tells whether the launch's record is filled. */
  public static final String HAS_FAILED = "sluice_has_failed";

  private static final String NOTE = "sluice_note";

  /** The routines that get their first argument from {@link #withRecords}. */
  private static final List<String> TAKE_RECORDS = List.of(NOTE, HAS_FAILED);

  /** The rewritten unit, which still needs {@link #withRecords}. */
  public record Result(Unit unit, CheckTable table) {}

  final Unit unit;
  final CheckTable table;
  final Variable slot = Variable.parameter(SLOT, Type.Scalar.UINT);

  /** The running kernel's buffers, among which a global pointer from memory is looked up. */
  final Variable buffers;

  /**
   * The objects of the running routines, among which any other pointer from memory is looked up.
   */
  final Variable objects;

  /** Whether routines list their objects, and whether a pointer needs that. */
  final boolean listsObjects;

  boolean needsObjects;

  final Set<String> inStages = new HashSet<>();

  /** The routines of stages that never ask about their work-item. */
  final Set<String> inSingleStages = new HashSet<>();

  /** The routines of the kernels that the host resumes, whose variables lie in global memory. */
  final Set<String> inResumed = new HashSet<>();

  /** The kernels that the program calls as functions. */
  final Set<String> calledKernels = new HashSet<>();

  /** The largest alignment that a pointer may lack. */
  final int alignmentInDoubt;

  /** Exists where debug mode watches memory. */
  @Nullable Shadows shadows;

  private BoundsChecks(Unit unit, Unit library, boolean listsObjects) {
    alignmentInDoubt = Alignments.inDoubt(unit);
    this.listsObjects = listsObjects;
    this.unit = unit;
    buffers =
        Variable.parameter(
            "sluice_buffers", new Type.Pointer(Library.type(library, "sluice_buffer")));
    objects =
        Variable.parameter(
            "sluice_objects",
            new Type.Pointer(
                Library.type(library, "sluice_object").qualified(Space.NONE, Set.of("const"))));
    table =
        new CheckTable(
            unit.kernels().stream().filter(BoundsChecks::isUsers).map(Routine::name).toList());
    unit.routines().stream()
        .flatMap(routine -> routine.body().all(Expr.Call.class).stream())
        .flatMap(call -> unit.callees(call).stream())
        .filter(Routine::isKernel)
        .forEach(kernel -> calledKernels.add(kernel.name()));
    for (String name : new ChannelGraph(unit).kernels()) {
      Routine stage = unit.routine(name).orElseThrow();
      List<String> reached = unit.reachableFrom(stage).stream().map(Routine::name).toList();
      inStages.addAll(reached);
      inSingleStages.addAll(unit.reaches(stage, VirtualItems::isQuestion) ? List.of() : reached);
    }
  }

  /** Returns the position of the argument whose size a parameter gives. */
  public static OptionalInt sized(String parameter) {
    return parameter.startsWith(BYTES)
            && Character.isDigit(parameter.charAt(parameter.length() - 1))
        ? OptionalInt.of(Integer.parseInt(parameter.substring(BYTES.length())))
        : OptionalInt.empty();
  }

  public static Unit library() {
    return Library.shipped("bounds.cl", Map.of());
  }

  /** Returns the layout of a record. */
  public static ShippedStruct record() {
    return ShippedStruct.of(library(), "sluice_bad_access");
  }

  public static boolean isNote(Node node) {
    return node instanceof Expr.Call call && call.name().equals(NOTE);
  }

  /** Sluice's own routines are not checked. */
  static boolean isUsers(Routine routine) {
    SourceFile file = routine.at().file();
    return !routine.name().startsWith("sluice_")
        || !(file.isShipped() || file.equals(Position.GENERATED.file()));
  }

  /**
   * Debug mode watches local and global memory only on a device with atomics of 64 bits, and not in
   * the kernels that the host resumes.
   */
  public static Result lower(
      Unit given, Scrutiny scrutiny, boolean hasLongAtomics, Set<String> resumed) {
    Unit source = given.mapRoutines(routine -> withValueChecks(routine, scrutiny));
    Unit library = library();
    BoundsChecks first = new BoundsChecks(source, library, false);
    Result plain = first.lowered(library, resumed);
    boolean watches = scrutiny.includes(Scrutiny.DEBUG) && Shadows.canWatch(source);
    if (scrutiny.includes(Scrutiny.DEBUG) && !watches) {
      LoggerFactory.getLogger(BoundsChecks.class)
          .warn("debug mode finds no races or unwritten memory in a program with blocks");
    }
    if (!first.needsObjects && !watches) {
      return plain;
    }
    BoundsChecks second = new BoundsChecks(source, library, first.needsObjects);
    if (watches) {
      second.shadows =
          new Shadows(
              source,
              second.table,
              !first.needsObjects && first.table.warnings().isEmpty(),
              hasLongAtomics,
              resumed);
    }
    return second.lowered(library, resumed);
  }

  private static Routine withValueChecks(Routine routine, Scrutiny scrutiny) {
    if (!isUsers(routine) || routine.definition() == null || !scrutiny.includes(Scrutiny.DEBUG)) {
      return routine;
    }
    return Quotients.checked(scrutiny == Scrutiny.FINITE ? NonFinite.checked(routine) : routine);
  }

  private Result lowered(Unit library, Set<String> resumed) {
    unit.kernels().stream()
        .filter(kernel -> resumed.contains(kernel.name()))
        .flatMap(kernel -> unit.reachableFrom(kernel).stream())
        .forEach(routine -> inResumed.add(routine.name()));
    Map<String, Stmt> lists = new HashMap<>();
    Unit checked =
        unit.mapRoutines(
            routine -> {
              if (!isUsers(routine)
                  || (routine.definition() == null && unit.routine(routine.name()).isEmpty())) {
                return routine;
              }
              CheckedBody body = new CheckedBody(this, routine);
              Routine result = body.routine();
              if (routine.isKernel() && routine.definition() != null) {
                lists.put(routine.name(), bufferList(body.buffers, routine.at()));
              }
              return result;
            });
    Shadows own = shadows;
    if (own != null) {
      checked =
          provided(
              checked,
              own.watch,
              name -> own.start(name, slot, !inSingleStages.contains(name)),
              Stmt::nothing);
      checked = Library.addFirst(HiddenParameter.pass(checked, own.buffer), own.library.items());
    }
    checked = HiddenParameter.pass(LoopExits.added(checked, slot, resumed), slot);
    checked = table.looksUpPointers ? InnerLists.marked(checked, slot) : checked;
    Stmt noObjects = new Stmt.Declare(objects, Expr.number(0));
    checked = provided(checked, objects, name -> noObjects, () -> noObjects);
    checked =
        provided(
            checked,
            buffers,
            name -> Objects.requireNonNull(lists.get(name)),
            () -> bufferList(List.of(), Position.GENERATED));
    Unit whole = Library.addFirst(checked, library.items());
    Set<String> used =
        whole.reachableFrom(Stmt.of(checked.routines().stream().<Stmt>map(Routine::body).toList()));
    return new Result(
        Library.addFirst(
            checked,
            library
                .without(
                    item ->
                        item instanceof Routine routine
                            && (TAKE_RECORDS.contains(routine.name())
                                || !used.contains(routine.name())))
                .items()),
        table);
  }

  /** Returns the declaration of a list of buffers. */
  private Stmt bufferList(List<Expr> entries, Position at) {
    List<Expr> all = Generated.concat(entries, List.of(Extent.ANY.entry(at)));
    Variable list =
        Variable.automatic("sluice_list", Type.array(buffers.type().pointee(), all.size()));
    return Stmt.of(
        List.of(
            new Stmt.Declare(list, new Expr.Braces(all, at)),
            new Stmt.Declare(buffers, list.ref())));
  }

  /**
   * Passes a variable to the helpers that use it, and lets the kernels and the enqueued blocks that
   * do declare it.
   */
  private static Unit provided(
      Unit unit, Variable variable, Function<String, Stmt> declaration, Supplier<Stmt> inBlock) {
    Unit passed =
        InnerLists.withKernelArguments(
            HiddenParameter.pass(unit, variable),
            argument -> argument.refersTo(variable) ? Stream.empty() : Stream.of(argument));
    return InnerLists.declaredInBlocks(passed, variable, inBlock)
        .mapRoutines(
            routine -> {
              if (!routine.isKernel() || !routine.parameters().contains(variable)) {
                return routine;
              }
              Routine plain =
                  routine.withSignature(
                      routine.name(),
                      routine.result(),
                      routine.parameters().subList(0, routine.parameters().size() - 1));
              return routine.definition() == null
                  ? plain
                  : InnerLists.owning(variable)
                      .routine(
                          plain.withBody(
                              Stmt.of(
                                  Generated.concat(
                                      List.of(declaration.apply(routine.name())),
                                      routine.body().statements()))));
            });
  }

  /** Returns what a generated kernel needs to note a bad access. */
  public static String noting() {
    return Printer.unit(
        library().without(item -> item instanceof Routine routine && !routine.name().equals(NOTE)));
  }

  /**
   * Returns the length of an array, a vector or a string literal. A field of length 1 is the old
   * way to write one of any length, and has none unless its struct is only a value.
   */
  public static OptionalLong checkedLength(Expr indexed) {
    if (indexed instanceof Expr.Literal literal && literal.text().startsWith("\"")) {
      return Literals.bytes(literal.text());
    }
    Type type = Types.of(indexed);
    return type.lanes() > 1
        ? OptionalLong.of(type.lanes())
        : Layout.length(type).stream()
            .filter(known -> known > 1 || !(indexed instanceof Expr.Member) || isOfValue(indexed))
            .findFirst();
  }

  private static boolean isOfValue(Expr part) {
    if (part instanceof Expr.Member member) {
      return isOfValue(member.base());
    }
    if (!Uses.isObject(part) || part instanceof Expr.Ref) {
      return !Uses.isObject(part);
    }
    Expr base = part instanceof Expr.Index index ? index.base() : ((Expr.Unary) part).operand();
    return Types.of(base).isArray() && isOfValue(base);
  }

  /**
   * Gives the stages of an unchecked unit the parameters that they have in the checked one, so that
   * both take the same arguments.
   */
  public static Unit withParametersOf(Unit checked, Unit plain) {
    return plain.mapRoutines(
        routine ->
            checked
                .routine(routine.name())
                .filter(Routine::isKernel)
                .map(
                    kernel ->
                        routine.withSignature(
                            routine.name(),
                            routine.result(),
                            kernel.parameters().stream()
                                .map(
                                    other ->
                                        routine.parameters().stream()
                                            .filter(own -> own.name().equals(other.name()))
                                            .findFirst()
                                            .orElse(other))
                                .toList()))
                .orElse(routine));
  }

  /**
   * Drops the tests that a kernel makes itself against the sizes of its arguments, but for the
   * parameters with some names.
   */
  public static Unit testingOnly(Unit unit, Routine kernel, Set<String> sizes) {
    Rewriter dropping =
        Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Call call && isAgainstOther(call, sizes)
                    ? Expr.number(1)
                    : expr);
    return unit.mapRoutines(
        routine -> routine.name().equals(kernel.name()) ? dropping.routine(routine) : routine);
  }

  private static boolean isAgainstOther(Expr.Call call, Set<String> sizes) {
    int length = Map.of("sluice_below", 1, "sluice_fits", 2).getOrDefault(call.name(), -1);
    return length > 0
        && call.argument(length).variables().stream()
            .anyMatch(size -> sized(size.name()).isPresent() && !sizes.contains(size.name()));
  }

  /** Adds the hidden buffer. That waits until blocks are kernels, which could not capture it. */
  public static Unit withRecords(Unit unit) {
    Unit library = library();
    Variable records =
        Variable.parameter(RECORDS, library.routine(NOTE).orElseThrow().parameters().get(0).type());
    Map<String, Routine> takers = new LinkedHashMap<>();
    TAKE_RECORDS.stream()
        .filter(
            name ->
                name.equals(NOTE)
                    || !unit.reaching(node -> Uses.calls(node, name::equals)).isEmpty())
        .forEach(name -> takers.put(name, library.routine(name).orElseThrow()));
    Unit noting =
        Rewriter.bottomUp(
                expr ->
                    expr instanceof Expr.Call call
                            && takers.containsKey(call.name())
                            && call.arguments().size() < takers.get(call.name()).parameters().size()
                        ? call.with(
                            call.name(), Generated.concat(List.of(records.ref()), call.arguments()))
                        : expr)
            .unit(unit);
    return HiddenParameter.pass(Library.addFirst(noting, List.copyOf(takers.values())), records);
  }
}
