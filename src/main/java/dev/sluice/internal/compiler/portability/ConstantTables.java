package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.generic.AddressSpaces;
import dev.sluice.internal.compiler.initialiser.ConstantBytes;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Moves constant tables that a device's constant memory cannot hold to a hidden buffer, which the
 * host fills.
 */
public final class ConstantTables {
  /** The name of the hidden parameter. */
  public static final String BUFFER = "sluice_tables";

  /** The rewritten unit, and the content of the buffer, which is empty if no table has moved. */
  public record Result(Unit unit, ByteBuffer bytes) {}

  private ConstantTables() {}

  private static long size(Stmt.Declare table) {
    return table.initial() == null || table.variable().type().space() != Space.CONSTANT
        ? 0
        : Layout.of(table.variable().type()).map(Layout::size).orElse(0L);
  }

  /**
   * Returns whether the tables that kernels use, at program scope and in functions, pass a limit.
   */
  public static boolean exceed(Unit unit, long limit) {
    Stream<Stmt.Declare> all =
        Stream.concat(
            unit.all(Stmt.Declare.class).stream(),
            unit.routines().stream()
                .flatMap(routine -> routine.body().all(Stmt.Declare.class).stream()));
    return all.mapToLong(ConstantTables::size).sum() > limit && bytes(linked(unit)) > limit;
  }

  /** Makes every use of a table refer to its definition, whichever declaration it has seen. */
  private static Unit linked(Unit unit) {
    List<Stmt.Declare> globals = unit.all(Stmt.Declare.class);
    Map<String, Expr> definitions = new HashMap<>();
    globals.stream()
        .filter(table -> size(table) > 0)
        .forEach(table -> definitions.put(table.variable().name(), table.variable().ref()));
    Map<Variable, Expr> links = new HashMap<>();
    for (Stmt.Declare global : globals) {
      Expr definition = definitions.get(global.variable().name());
      if (global.initial() == null && definition != null) {
        links.put(global.variable(), definition);
      }
    }
    return links.isEmpty() ? unit : Rewriter.substituting(links).unit(unit);
  }

  private static long bytes(Unit unit) {
    return used(unit).mapToLong(ConstantTables::size).sum();
  }

  private static Stream<Stmt.Declare> used(Unit unit) {
    Stmt code = Stmt.of(Library.pruned(unit).routines().stream().map(Routine::body).toList());
    Set<Variable> variables = code.variables();
    return Stream.concat(
            unit.all(Stmt.Declare.class).stream(), code.all(Stmt.Declare.class).stream())
        .filter(table -> variables.contains(table.variable()) && size(table) > 0);
  }

  /**
   * Takes a unit whose tables all stand at program scope. The largest move until half of the limit
   * is left for arguments. If a pointer leads to one of them, all such tables move, and those
   * pointers become generic. If one would then point into both kinds of memory, those tables stay.
   */
  public static Result lower(Unit source, long limit) {
    return lower(source, limit, true).or(() -> lower(source, limit, false)).orElseThrow();
  }

  private static Optional<Result> lower(Unit source, long limit, boolean movesAddressed) {
    Unit unit = linked(source);
    Set<Variable> pinned = new HashSet<>(Stmt.of(unit.all(Stmt.Declare.class)).variables());
    Set<Variable> escaping =
        Uses.escaping(Stmt.of(unit.routines().stream().map(Routine::body).toList()));
    if (!movesAddressed) {
      pinned.addAll(escaping);
    }
    Map<Variable, byte[]> moved = new LinkedHashMap<>();
    long left = bytes(unit);
    for (Stmt.Declare table :
        used(unit).sorted(Comparator.comparingLong(ConstantTables::size).reversed()).toList()) {
      boolean wanted =
          left > limit / 2
              || (escaping.contains(table.variable())
                  && !Collections.disjoint(moved.keySet(), escaping));
      if (wanted && table.variable().constant().isEmpty() && !pinned.contains(table.variable())) {
        ConstantBytes.of(table.variable(), Objects.requireNonNull(table.initial()))
            .ifPresent(content -> moved.put(table.variable(), content));
        left -= moved.containsKey(table.variable()) ? size(table) : 0;
      }
    }
    if (moved.isEmpty()) {
      return Optional.of(new Result(source, ByteBuffer.allocate(0)));
    }
    Type.Tagged struct =
        Generated.struct(
            BUFFER,
            moved.keySet().stream()
                .map(table -> table.copy(table.type().unqualified(), Variable.Kind.FIELD))
                .toList());
    Layout layout = Layout.required(struct, Position.GENERATED);
    Variable buffer =
        Variable.parameter(
            BUFFER, Type.globalPointer(struct.qualified(Space.NONE, Set.of("const"))));
    ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(layout.size()));
    Map<Variable, Expr> fields = new HashMap<>();
    moved.forEach(
        (table, content) -> {
          bytes.put(layout.offsets().get(fields.size()).intValue(), content);
          fields.put(
              table,
              Quote.expr(table.at(), "$0->$1", buffer, struct.members().get(fields.size()).name()));
        });
    List<String> names = moved.keySet().stream().map(Variable::name).toList();
    Unit rest =
        Rewriter.substituting(fields)
            .unit(
                unit.without(
                    item ->
                        item instanceof Stmt.Declare table
                            && names.contains(table.variable().name())));
    Unit passed =
        HiddenParameter.pass(Library.addFirst(rest, List.of(Generated.definition(struct))), buffer);
    Optional<Unit> result =
        Collections.disjoint(moved.keySet(), escaping)
            ? Optional.of(passed)
            : AddressSpaces.withConstantPointersOpen(passed);
    return result.map(lowered -> new Result(lowered, bytes.asReadOnlyBuffer()));
  }
}
