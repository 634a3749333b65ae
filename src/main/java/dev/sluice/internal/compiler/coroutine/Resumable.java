package dev.sluice.internal.compiler.coroutine;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.CountedLoop;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Relocation;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Turns a body with suspend points into one that saves its live variables and leaves, and later
 * comes back to the same point.
 *
 * <p>Saved pointers undergo a {@link Relocation}.
 */
public final class Resumable {
  private static final String LEAVE = "sluice_leave";
  private static final String SITE = "sluice_site";

  /**
   * With more saves than this over all sites, drivers take minutes to compile them, so the
   * variables live in the frame.
   */
  private static final int MOST_SAVES = 600;

  /** Holds the number of the site to come back to, or 0 to start. */
  public final Variable resume = Variable.parameter("sluice_resume", Type.Scalar.UINT);

  /** Holds the state to report, after the body. */
  public final Variable state = Variable.automatic("sluice_state", Type.Scalar.UINT);

  public final Variable frameBytes =
      Variable.parameter("sluice_frame_bytes", Type.globalPointer(Type.Scalar.CHAR));
  public final Variable groupBytes =
      Variable.parameter("sluice_group_bytes", Type.globalPointer(Type.Scalar.CHAR));

  /** Site 0 is the start. */
  public final List<Suspension.Site> sites =
      new ArrayList<>(List.of(new Suspension.Site(Suspension.START, Position.GENERATED)));

  public final Type.Tagged frameType;
  public final Type.Tagged groupType;
  public final Stmt body;

  private final Variable frame;
  private final Relocation pack;
  private final Relocation unpack;
  private final boolean jumps;
  private final Map<Variable, Expr> slots = new HashMap<>();
  private final Map<Variable, Expr> recomputed = new HashMap<>();
  private final IdentityHashMap<Stmt, List<Variable>> liveAt = new IdentityHashMap<>();
  private final List<Expr> residentPointers = new ArrayList<>();

  /**
   * Transforms a body.
   *
   * @param parameters those of the routine that will hold the body, which has them again at each
   *     resumption
   * @param outside the starts of what saved pointers may lead into, beside the frames
   * @param jumps whether it comes back by a jump, which only a kernel without barriers may; see
   *     {@link Reentry}
   */
  public Resumable(
      String name,
      Stmt.Block source,
      List<Variable> parameters,
      List<Expr> outside,
      boolean jumps) {
    this.jumps = jumps;
    Stmt.Block code = withOwnCopies(source, parameters);
    Set<Variable> escaping = Uses.escaping(code);
    List<Variable> shared =
        Uses.declared(code).stream()
            .filter(variable -> variable.type().space() == Space.LOCAL)
            .toList();
    Liveness liveness = new Liveness(code);
    Set<Variable> resident =
        Uses.declared(code).stream()
            .filter(
                variable ->
                    !shared.contains(variable)
                        && (escaping.contains(variable)
                            || Residents.isLarge(variable)
                            || liveness.bypassed.contains(variable)))
            .collect(Collectors.toCollection(LinkedHashSet::new));
    findRecomputed(code, parameters, Generated.concat(shared, resident));
    Set<Variable> saved = new LinkedHashSet<>();
    liveness.forEach(
        (site, live) -> {
          List<Variable> kept =
              live.stream()
                  .filter(
                      variable ->
                          variable.constant().isEmpty()
                              && !shared.contains(variable)
                              && !resident.contains(variable))
                  .toList();
          liveAt.put(site, kept);
          kept.stream().filter(variable -> !recomputed.containsKey(variable)).forEach(saved::add);
        });
    if (liveAt.values().stream().flatMap(List::stream).filter(saved::contains).count()
        > MOST_SAVES) {
      resident.addAll(saved);
      saved.clear();
      liveAt.replaceAll((site, live) -> live.stream().filter(recomputed::containsKey).toList());
    }
    List<Variable> fields = Generated.concat(saved, resident);
    if (jumps) {
      HiddenPointers.refuseTypes(fields, shared);
    }
    frameType =
        Generated.struct(
            "sluice_frame_" + name,
            fields.stream().map(variable -> stored(variable, saved.contains(variable))).toList());
    groupType =
        Generated.struct(
            "sluice_group_" + name,
            shared.stream().map(variable -> stored(variable, false)).toList());
    frame = Variable.automatic("sluice_frame", Type.globalPointer(frameType));
    Variable group = Variable.automatic("sluice_group", Type.globalPointer(groupType));
    Map<Variable, Expr> places = new HashMap<>();
    for (int i = 0; i < fields.size(); i++) {
      (saved.contains(fields.get(i)) ? slots : places)
          .put(fields.get(i), field(frame, frameType, i));
    }
    resident.forEach(
        variable ->
            residentPointers.addAll(
                Generated.leaves(
                    requireNonNull(places.get(variable)), variable.type(), Type::isPointer)));
    for (int i = 0; i < shared.size(); i++) {
      places.put(shared.get(i), field(group, groupType, i));
    }
    List<Expr> frames = List.of(frameBytes.ref(), groupBytes.ref());
    boolean keepsPointers =
        fields.stream().anyMatch(variable -> Types.holdsPointer(variable.type()));
    List<Expr> starts = starts(keepsPointers ? outside : List.of(), frames, source.at());
    Variable bases =
        Variable.automatic("sluice_bases", Type.array(Type.Scalar.ULONG, starts.size()));
    pack = new Relocation(bases.ref(), true, frames.size());
    unpack = new Relocation(bases.ref(), false);
    Stmt entered =
        jumps
            ? withJumps(code, places)
            : new Residents(places).stmt(new Reentry(resume, this::site, this::zeroed).block(code));
    Position at = Position.GENERATED;
    body =
        Quote.stmt(
            at,
            "$0 $1 $2 $3 if ($4) { $5 } $6 sluice_leave: $7",
            declare(frame, frameBytes),
            declare(group, groupBytes),
            keepsPointers ? new Stmt.Declare(bases, new Expr.Braces(starts, at)) : Stmt.nothing(),
            new Stmt.Declare(state, Expr.number(Suspension.ENDED.code())),
            resume,
            unpack.inPlace(residentPointers),
            entered,
            pack.inPlace(residentPointers));
  }

  /** Returns the bases of a {@link Relocation} as numbers. */
  private static List<Expr> starts(List<Expr> outside, List<Expr> frames, Position at) {
    int most = Relocation.MOST_BASES - 1 - frames.size();
    if (outside.size() > most) {
      throw at.error(
          "this kernel keeps pointers, and passes the limit of "
              + most
              + " buffers, tables and strings that they may lead to");
    }
    List<Expr> starts = new ArrayList<>(List.of(Expr.number(0)));
    Generated.concat(outside, frames)
        .forEach(start -> starts.add(new Expr.Cast(Type.Scalar.ULONG, start, start.at())));
    return starts;
  }

  /** Returns the code with its sites, after a jump to the one to come back to. */
  private Stmt withJumps(Stmt.Block code, Map<Variable, Expr> places) {
    List<Stmt> constants = new ArrayList<>();
    Stmt withSites =
        new Rewriter() {
          @Override
          public Stmt stmt(Stmt stmt) {
            // A jump would skip the initialiser, and nothing can assign a constant later.
            if (stmt instanceof Stmt.Declare declare
                && declare.variable().constant().isPresent()
                && !places.containsKey(declare.variable())) {
              constants.add(
                  new Stmt.Declare(
                      declare.variable(), declare.variable().constant().get(), declare.at()));
              return Stmt.nothing();
            }
            return Suspension.isMarker(stmt)
                ? site(stmt)
                : stmt instanceof Stmt.Declare declare ? zeroed(declare) : stmt.map(this);
          }
        }.stmt(code);
    Stmt cases =
        Stmt.of(
            IntStream.range(1, sites.size())
                .mapToObj(
                    site -> Quote.stmt(Position.GENERATED, "case $0: goto $1;", site, SITE + site))
                .toList());
    return Quote.stmt(
        Position.GENERATED,
        "$0 switch ($1) { $2 } $3",
        Stmt.of(constants),
        resume,
        cases,
        new Residents(places).stmt(withSites));
  }

  /** Returns the bytes that each work-item needs. */
  public long frameSize() {
    return Layout.largest(frameType).orElseThrow().size();
  }

  /** Returns the bytes that each work-group needs. */
  public long groupSize() {
    return Layout.largest(groupType).orElseThrow().size();
  }

  private static Stmt declare(Variable typed, Variable bytes) {
    return new Stmt.Declare(typed, new Expr.Cast(typed.type(), bytes.ref(), typed.at()));
  }

  private static Expr field(Variable pointer, Type.Tagged struct, int index) {
    return Quote.expr(Position.GENERATED, "$0->$1", pointer, struct.members().get(index).name());
  }

  private static Variable stored(Variable variable, boolean saved) {
    Type type =
        saved && variable.type().isPointer() ? Type.Scalar.ULONG : variable.type().unqualified();
    return variable.copy(
        variable.type().has("volatile") ? type.qualified(Space.NONE, Set.of("volatile")) : type,
        Variable.Kind.FIELD);
  }

  /**
   * A parameter that the body changes, or takes the address of, becomes a variable like any other.
   */
  private static Stmt.Block withOwnCopies(Stmt.Block source, List<Variable> parameters) {
    Set<Variable> changed = Uses.modified(source);
    changed.addAll(Uses.escaping(source));
    Map<Variable, Expr> copies = new HashMap<>();
    List<Stmt> first = new ArrayList<>();
    for (Variable parameter : parameters.stream().filter(changed::contains).toList()) {
      Variable copy = parameter.copy(parameter.type().unqualified(), Variable.Kind.AUTOMATIC);
      first.add(new Stmt.Declare(copy, parameter.ref()));
      copies.put(parameter, copy.ref());
    }
    Stmt.Block copied =
        new Stmt.Block(
            Generated.concat(first, Rewriter.substituting(copies).block(source).statements()),
            source.at());
    return new Rewriter() {
      @Override
      protected Variable declared(Variable variable) {
        return variable.type().has("const") && variable.constant().isEmpty()
            ? variable.copy(variable.type().unqualified(), variable.kind())
            : variable;
      }

      @Override
      public Stmt stmt(Stmt original) {
        Stmt stmt = original.map(this);
        if (stmt instanceof Stmt.Loop loop
            && !loop.start().isEmpty()
            && loop.contains(Suspension::isMarker)) {
          return loop.withHints(List.of()).withStartOutside();
        }
        return stmt instanceof Stmt.Return ? new Stmt.Goto(LEAVE, stmt.at()) : stmt;
      }
    }.block(copied);
  }

  /** Finds the variables that are set once, from parameters and the work-item's place alone. */
  private void findRecomputed(Stmt.Block code, List<Variable> parameters, List<Variable> moved) {
    Set<Variable> modified = Uses.modified(code);
    Set<Variable> declared = new HashSet<>(Uses.declared(code));
    for (Stmt.Declare declare : code.all(Stmt.Declare.class)) {
      Variable variable = declare.variable();
      Expr initial = declare.initial();
      if (initial != null
          && !(initial instanceof Expr.Braces)
          && !variable.type().isArray()
          && !modified.contains(variable)
          && !moved.contains(variable)
          && Uses.isArithmetic(initial)
          && initial.variables().stream()
              .allMatch(
                  used ->
                      recomputed.containsKey(used)
                          || parameters.contains(used)
                          || (!declared.contains(used) && !used.isPerCall()))) {
        Expr value =
            new Expr.Cast(
                variable.type().unqualified(),
                Rewriter.substituting(recomputed).expr(initial),
                initial.at());
        if (CountedLoop.cost(value) < 64
            && !variable.type().isStruct()
            && !variable.type().isPointer()) {
          recomputed.put(variable, value);
        }
      }
    }
  }

  /** Saving a value that was never set would be undefined. */
  private Stmt.Declare zeroed(Stmt.Declare declare) {
    Variable variable = declare.variable();
    Expr zero =
        variable.type().isStruct()
            ? new Expr.Braces(List.of(Expr.number(0)), declare.at())
            : Expr.number(0);
    return slots.containsKey(variable) && declare.initial() == null && !variable.type().isArray()
        ? new Stmt.Declare(variable, zero, declare.at())
        : declare;
  }

  private Stmt site(Stmt marker) {
    Suspension.Site site = Suspension.site(marker);
    Position at = Position.GENERATED;
    List<Stmt> save = new ArrayList<>();
    List<Stmt> restore = new ArrayList<>();
    for (Variable variable :
        site.reason() == Suspension.BAD_INDEX
            ? List.<Variable>of()
            : requireNonNull(liveAt.get(marker))) {
      Expr slot = slots.get(variable);
      if (slot == null) {
        restore.add(Quote.stmt(at, "$0 = $1;", variable, requireNonNull(recomputed.get(variable))));
      } else if (variable.type().isPointer()) {
        save.add(Quote.stmt(at, "$0 = $1;", slot, pack.of(variable.ref())));
        restore.add(
            Quote.stmt(
                at,
                "$0 = ($1)$2;",
                variable,
                new Type.Pointer(variable.type().pointee()),
                unpack.of(slot)));
      } else {
        save.addAll(
            List.of(
                Generated.copy(at, slot, variable.ref(), variable.type()),
                pack.inside(slot, variable.type())));
        restore.addAll(
            List.of(
                unpack.inside(slot, variable.type()),
                Generated.copy(at, variable.ref(), slot, variable.type())));
      }
    }
    sites.add(site);
    return Quote.stmt(
        site.at(),
        jumps
            ? "$1 $2 = $3; goto sluice_leave; $0: $4"
            : "if (!$0) { $1 $2 = $3; goto sluice_leave; } $4 $0 = 0;",
        jumps ? SITE + (sites.size() - 1) : resume,
        Stmt.of(save),
        state,
        (sites.size() - 1) * 16 + site.reason().code(),
        Stmt.of(restore));
  }
}
