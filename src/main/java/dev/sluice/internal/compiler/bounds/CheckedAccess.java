package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Factors;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Rewrites one read or write of memory for {@link BoundsChecks}. */
final class CheckedAccess {
  private final CheckedBody body;
  private final BoundsChecks pass;
  private final Guards guards;
  private final SafeIndexes safe;

  /** The access, and the lvalue that it reads or writes. */
  private final Expr whole;

  private final Expr object;
  private final boolean writes;
  private final List<Expr> steps = new ArrayList<>();
  private final List<Guards.Test> tests = new ArrayList<>();

  /** The object that the lvalue is a part of, if debug mode may watch that. */
  private @Nullable Extent watched;

  /** The extent of the pointer through which the lvalue is reached, if there is one. */
  private @Nullable Extent followed;

  CheckedAccess(
      CheckedBody body,
      BoundsChecks pass,
      Guards guards,
      SafeIndexes safe,
      Expr whole,
      Expr object) {
    this.body = body;
    this.pass = pass;
    this.guards = guards;
    this.safe = safe;
    this.whole = whole;
    this.object = object;
    writes = whole.written().isPresent();
  }

  Expr checked() {
    Expr place = path(object);
    if (whole instanceof Expr.Assign copy && body.directCopies.contains(copy)) {
      return copied(place, copy);
    }
    Expr done =
        whole instanceof Expr.Step step
            ? new Expr.Step(step.op(), step.prefix(), place, step.at())
            : place;
    Expr stored = null;
    if (whole instanceof Expr.Assign assign) {
      Type type = Types.of(assign.op() == Operator.ASSIGN ? object : assign.value());
      Expr value =
          isShift(assign)
              ? new CheckedAccess(body, pass, guards, safe, assign.value(), assign.value())
                  .unwatched()
              : body.expr(assign.value());
      // The value may hold a barrier or a channel call, which must happen in any case.
      if (Layout.of(type).isPresent() && (watched != null || (!tests.isEmpty() && acts(value)))) {
        // As without checks, a struct comes after its place, and any other value before.
        List<Expr> before = new ArrayList<>();
        value =
            assign.op() == Operator.ADD || assign.op() == Operator.SUBTRACT
                ? Factors.held(value, type, (part, own) -> held(part, own, before))
                : held(value, type, before);
        steps.addAll(type.isStruct() ? steps.size() : 0, before);
        stored = assign.op() == Operator.ASSIGN ? value : null;
      }
      done = new Expr.Assign(assign.op(), place, value, assign.at());
    }
    return guarded(Guards.after(touch(place, stored), done));
  }

  /** A choice with the struct as its value would cost each work-item a temporary of that size. */
  private Expr copied(Expr place, Expr.Assign copy) {
    CheckedAccess read = new CheckedAccess(body, pass, guards, safe, copy.value(), copy.value());
    Expr done = new Expr.Assign(copy.op(), place, read.path(copy.value()), copy.at());
    steps.addAll(read.steps);
    tests.addAll(read.tests);
    return Guards.guarded(steps, tests, done, Type.Scalar.VOID);
  }

  private Expr held(Expr value, Type type, List<Expr> before) {
    Variable held = body.temporary(type);
    before.add(new Expr.Assign(Operator.ASSIGN, held.ref(), value, value.at()));
    return held.ref();
  }

  private Expr unwatched() {
    return guarded(path(object));
  }

  private Expr guarded(Expr done) {
    return tests.isEmpty() && steps.isEmpty()
        ? done
        : Guards.guarded(steps, tests, done, Types.of(object));
  }

  private boolean acts(Expr value) {
    return object.contains(node -> Uses.calls(node, name -> true))
        || value.contains(
            node ->
                node instanceof Expr.Call
                    || node instanceof Expr.Step
                    || node instanceof Expr.Assign);
  }

  /** A shift register moves its cells before they have all been written. */
  private boolean isShift(Expr.Assign assign) {
    return watched != null
        && assign.op() == Operator.ASSIGN
        && Uses.isObject(assign.value())
        && !(assign.value() instanceof Expr.Ref)
        && Uses.root(assign.value())
            .filter(
                own ->
                    own.type().space() != Space.LOCAL && Uses.root(object).equals(Optional.of(own)))
            .isPresent();
  }

  private List<Expr> touch(Expr place, @Nullable Expr stored) {
    Shadows shadows = pass.shadows;
    Extent extent = watched;
    if (shadows == null || extent == null) {
      return List.of();
    }
    // A part of a vector has no address, and a store to it may write the whole.
    Expr memory = place;
    for (Expr base = baseOf(memory);
        base != null && Types.of(base).lanes() > 1;
        base = baseOf(memory)) {
      memory = base;
    }
    Type type = Types.of(memory);
    Position at = whole.at();
    Set<Shadows.Mode> modes = EnumSet.of(writes ? Shadows.Mode.WRITES : Shadows.Mode.READS);
    if (writes && !(whole instanceof Expr.Assign assign && assign.op() == Operator.ASSIGN)) {
      modes.add(Shadows.Mode.READS);
    }
    if (!writes && type.has("volatile")) {
      modes.add(Shadows.Mode.ATOMIC);
    }
    boolean isShared =
        Uses.root(memory)
            .map(own -> own.type().space() == Space.LOCAL)
            .orElse(type.space() != Space.PRIVATE);
    Expr offset =
        memory instanceof Expr.Ref
            ? Expr.number(0)
            : Guards.offset(
                new Expr.Unary(Operator.ADDRESS, memory, at), extent, Expr.number(0), type, at);
    Expr lane = isShared || !memory.equals(baseOf(place)) ? null : laneOf(place);
    if (lane != null) {
      type = type.scalar();
      offset = Quote.expr(at, "$0 + $1 * $2", offset, lane, type.scalar().bytes());
    }
    List<Expr> all = new ArrayList<>();
    Expr value = isShared && stored != null ? compared(stored, place, memory, all) : null;
    all.add(
        shadows.touch(
            new Shadows.Touch(
                extent.name(),
                offset,
                Expr.number(1),
                isShared ? type : type.in(Space.PRIVATE),
                modes),
            guards.site(at, writes),
            value,
            at));
    return all;
  }

  /** Returns the number of the one lane that a part of a vector names, if that is plain to see. */
  private static @Nullable Expr laneOf(Expr part) {
    if (!(part instanceof Expr.Member member)) {
      return ((Expr.Index) part).index();
    }
    String name = member.name();
    int lane =
        name.length() == 1
            ? "xyzwrgba".indexOf(name) % 4
            : name.matches("[sS].") ? Character.digit(name.charAt(1), 16) : -1;
    return lane < 0 ? null : Expr.number(lane);
  }

  /** Returns a variable whose bytes tell a store from those of other values, if there is one. */
  private @Nullable Expr compared(Expr stored, Expr place, Expr memory, List<Expr> before) {
    Type type = Types.of(memory);
    Position at = stored.at();
    if (type.isPointer() && type.pointee().space() != Space.NONE) {
      return body.held(new Expr.Cast(Type.Scalar.ULONG, stored, at), Type.Scalar.ULONG, before);
    }
    if (place.equals(memory)) {
      return Types.holdsPointer(type) ? null : stored;
    }
    // The other lanes get an unlikely value, so that zeros in different lanes differ.
    Expr whole = body.temporary(type).ref();
    before.add(Quote.expr(at, "$0 = ($1)91", whole, type.unqualified()));
    before.add(new Expr.Assign(Operator.ASSIGN, samePart(place, memory, whole), stored, at));
    return whole;
  }

  /** Returns the part of another vector that a place is of its own. */
  private static Expr samePart(Expr place, Expr vector, Expr other) {
    if (place.equals(vector)) {
      return other;
    }
    return place instanceof Expr.Index index
        ? new Expr.Index(samePart(index.base(), vector, other), index.index(), place.at())
        : new Expr.Member(
            samePart(((Expr.Member) place).base(), vector, other),
            ((Expr.Member) place).name(),
            place.at());
  }

  /** Returns that of which a node is a member or an element, if it is one. */
  static @Nullable Expr baseOf(Node part) {
    return part instanceof Expr.Member member
        ? member.base()
        : part instanceof Expr.Index index ? index.base() : null;
  }

  /**
   * Returns an lvalue whose operands the steps have evaluated, and adds the tests that it needs.
   */
  private Expr path(Expr lvalue) {
    Position at = lvalue.at();
    if (lvalue instanceof Expr.Member member) {
      return new Expr.Member(path(member.base()), member.name(), at);
    }
    if (lvalue instanceof Expr.Ref ref) {
      if (pass.shadows != null && pass.shadows.watches(ref.variable())) {
        watched = body.inside(ref, UnaryOperator.identity()).extent();
      }
      return ref;
    }
    if (!Uses.isObject(lvalue)) {
      return body.expr(lvalue);
    }
    Expr base = lvalue instanceof Expr.Index index ? index.base() : ((Expr.Unary) lvalue).operand();
    Expr given = lvalue instanceof Expr.Index index ? index.index() : Expr.number(0);
    OptionalLong length = BoundsChecks.checkedLength(base);
    if (length.isPresent()) {
      return element(base, given, length.getAsLong(), at);
    }
    Type type = Types.of(base);
    if (type.isArray() && base instanceof Expr.Member) {
      return openEnded(base, given, at);
    }
    CheckedBody.Pointer pointer = body.pointer(base);
    if (!Types.isAddress(type)) {
      return body.replaced(lvalue, base, pointer.value());
    }
    Expr start = body.held(pointer.value(), type, steps);
    Expr index = body.held(body.expr(given), Type.Scalar.LONG, steps);
    tests.addAll(
        guards.within(start, pointer.extent(), index, Expr.number(1), type.pointee(), at, writes));
    followed = pointer.extent();
    if (pass.shadows != null && type.pointee().space() != Space.CONSTANT) {
      watched = pointer.extent();
    }
    return new Expr.Index(start, index, at);
  }

  /** A field of any length stays a field, as a pointer to it would hide that it is packed. */
  private Expr openEnded(Expr field, Expr given, Position at) {
    Expr array = path(field);
    Extent extent =
        followed != null ? followed : body.inside(array, UnaryOperator.identity()).extent();
    Expr index = body.held(body.expr(given), Type.Scalar.LONG, steps);
    tests.add(
        guards.inside(array, extent, index, Expr.number(1), Types.of(field).pointee(), at, writes));
    return new Expr.Index(array, index, at);
  }

  private Expr element(Expr base, Expr given, long length, Position at) {
    Expr array = path(base);
    boolean isSafe = safe.isBelow(given, length);
    Expr index =
        isSafe
                && Uses.isArithmetic(given)
                && (pass.shadows == null
                    || given.variables().stream().noneMatch(pass.shadows::watches))
            ? given
            : body.held(body.expr(given), Type.Scalar.LONG, steps);
    if (!isSafe) {
      Guards.Test test =
          new Guards.Test(
              Quote.expr(at, "sluice_below($0, $1)", index, length),
              guards.note(
                  at,
                  writes,
                  body.name(Printer.expr(base)),
                  index,
                  Expr.number(length),
                  Expr.number(1)));
      if (Types.of(base).innermost().bare() instanceof Type.Opaque handle
          && handle.name().endsWith("event_t")) {
        // No choice may give an event, so a bad index takes the first one.
        return new Expr.Index(
            array, Quote.expr(at, "$0 ? $1 : ($2, 0)", test.holds(), index, test.note()), at);
      }
      tests.add(test);
    }
    return new Expr.Index(array, index, at);
  }
}
