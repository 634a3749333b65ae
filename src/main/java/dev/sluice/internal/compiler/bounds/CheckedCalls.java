package dev.sluice.internal.compiler.bounds;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.bounds.report.Finding;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Rewrites the calls of built-in functions in one routine for {@link BoundsChecks}. */
final class CheckedCalls {
  private static final Set<BuiltIn> WITHOUT_RESULT =
      EnumSet.of(
          BuiltIn.VSTORE,
          BuiltIn.VSTORE_HALF,
          BuiltIn.ATOMIC_STORE,
          BuiltIn.ATOMIC_INIT,
          BuiltIn.ATOMIC_FLAG_CLEAR,
          BuiltIn.READ_PIPE_BLOCK,
          BuiltIn.WRITE_PIPE_BLOCK);

  /** The atomics that do not use what they replace. */
  private static final Set<BuiltIn> REPLACING =
      EnumSet.of(
          BuiltIn.ATOMIC_XCHG,
          BuiltIn.ATOMIC_EXCHANGE,
          BuiltIn.ATOMIC_STORE,
          BuiltIn.ATOMIC_INIT,
          BuiltIn.ATOMIC_FLAG_CLEAR);

  /** These take a pointer as a value, and do not follow it. */
  private static final Set<BuiltIn> PASSING_ON =
      EnumSet.of(
          BuiltIn.REINTERPRET, BuiltIn.FPGA_REG, BuiltIn.WRITE_CHANNEL, BuiltIn.WRITE_CHANNEL_NB);

  private final CheckedBody body;
  private final Guards guards;
  private final @Nullable Shadows shadows;

  CheckedCalls(CheckedBody body, Guards guards, @Nullable Shadows shadows) {
    this.body = body;
    this.guards = guards;
    this.shadows = shadows;
  }

  Expr checked(Expr.Call call) {
    Position at = call.at();
    if (call.name().equals(Finding.SITE)) {
      return Expr.number(guards.site(at, false));
    }
    if (call.name().equals(Finding.REPORT)) {
      return guards.report(body.expr(call.argument(0)), call.argument(1));
    }
    if (Hints.isHint(call)) {
      return Hints.lowered(call, shadows);
    }
    if (call.builtIn().isBarrier() && call.contains(Hints::isHint)) {
      return call.map(body);
    }
    if (call.is(BuiltIn.ASSERT)) {
      if (call.arguments().size() != 1 || Types.of(call.argument(0)).lanes() > 1) {
        throw at.error(
            "assert takes one condition that is no vector", "for a vector, write assert(all(...))");
      }
      return body.expr(
          Finding.ASSERTION.reportedIf(Quote.expr(at, "!$0", call.argument(0)), Finding.site(at)));
    }
    if (call.is(BuiltIn.WAIT_GROUP_EVENTS) && call.arguments().size() == 2) {
      return waiting(call);
    }
    return shadows != null && (call.builtIn().isBarrier() || call.builtIn().isCollective())
        ? Guards.after(List.of(shadows.passing(Shadows.fences(call))), withPointers(call))
        : withPointers(call);
  }

  /** All work-items must make the call, so one for too many events waits for those that exist. */
  private Expr waiting(Expr.Call call) {
    Expr list = call.argument(1);
    Expr first =
        list instanceof Expr.Unary address && address.op() == Operator.ADDRESS
            ? address.operand()
            : list;
    OptionalLong skipped =
        first instanceof Expr.Index index ? Constants.value(index.index()) : OptionalLong.of(0);
    Expr whole = first instanceof Expr.Index index ? index.base() : first;
    Type type = Types.of(whole);
    Type element = type.isArray() ? type.pointee() : type;
    if (!(whole instanceof Expr.Ref ref) || Types.isAddress(element) || skipped.isEmpty()) {
      return call.map(body);
    }
    long length = Layout.length(type).orElse(1);
    long most = Math.max(0, length - skipped.getAsLong());
    if (Constants.value(call.argument(0)).orElse(Long.MAX_VALUE) <= most) {
      return call.map(body);
    }
    Position at = call.at();
    List<Expr> steps = new ArrayList<>();
    Expr count = body.held(body.expr(call.argument(0)), Type.Scalar.INT, steps);
    Expr note =
        guards.note(
            at,
            false,
            body.name(ref.variable()),
            Quote.expr(at, "$0 - 1 + $1", count, skipped.getAsLong()),
            Expr.number(length),
            Expr.number(1));
    return Guards.after(
        steps,
        call.with(
            call.name(),
            List.of(Quote.expr(at, "$0 <= $1 ? $0 : ($2, $1)", count, most, note), list)));
  }

  private static boolean stores(Expr.Call call) {
    return call.is(BuiltIn.VSTORE) || call.is(BuiltIn.VSTORE_HALF);
  }

  private static boolean moves(Expr.Call call) {
    return stores(call) || call.is(BuiltIn.VLOAD) || call.is(BuiltIn.VLOAD_HALF);
  }

  /** Returns whether an argument is a pointer that needs a test, or is watched. */
  private boolean follows(Expr.Call call, Expr argument) {
    boolean spans = moves(call) || call.is(BuiltIn.Family.ASYNC_COPY);
    boolean isVariable =
        argument instanceof Expr.Unary address && address.operand() instanceof Expr.Ref;
    return CheckedBody.isData(Types.value(Types.of(argument)))
        && !PASSING_ON.contains(call.builtIn())
        && (spans
            || ((!isVariable || shadows != null)
                && (call.builtIn().isAtomic()
                    || call.is(BuiltIn.Family.PURE)
                    || call.is(BuiltIn.Family.PIPE)
                    || call.is(BuiltIn.Family.CHANNEL))));
  }

  private Expr withPointers(Expr.Call call) {
    if (call.arguments().stream().noneMatch(argument -> follows(call, argument))) {
      return call.map(body);
    }
    List<Expr> steps = new ArrayList<>();
    List<Expr> arguments = new ArrayList<>();
    Map<Integer, Extent> extents = new TreeMap<>();
    for (Expr given : call.arguments()) {
      Type type = heldType(call, arguments.size());
      CheckedBody.Pointer pointer = follows(call, given) ? body.pointer(given) : null;
      Expr argument = pointer == null ? body.expr(given) : pointer.value();
      if (pointer != null) {
        extents.put(arguments.size(), pointer.extent());
      }
      arguments.add(
          Layout.of(Types.value(type)).isPresent()
                  && !ChannelCall.isConduit(type)
                  && !(argument instanceof Expr.Name)
              ? body.held(argument, type, steps)
              : argument);
    }
    List<Guards.Test> tests = new ArrayList<>();
    List<Expr> touches = new ArrayList<>();
    extents.forEach((i, extent) -> access(call, arguments, i, extent, tests, touches));
    if (call.is(BuiltIn.Family.ASYNC_COPY)) {
      // All work-items must make the call, so a bad copy becomes an empty one.
      arguments.set(
          2,
          Guards.guarded(
              List.of(), tests, Guards.after(touches, arguments.get(2)), Type.Scalar.SIZE_T));
      return Guards.after(steps, call.with(call.name(), arguments));
    }
    return Guards.guarded(
        steps,
        tests,
        Guards.after(touches, call.with(call.name(), arguments)),
        WITHOUT_RESULT.contains(call.builtIn()) ? Type.Scalar.VOID : Types.of(call));
  }

  /** The tests repeat an offset, a count or a stride, so it is held whatever its own type is. */
  private static Type heldType(Expr.Call call, int i) {
    Type own = Types.of(call.argument(i));
    int last = call.arguments().size() - 1;
    boolean isSize =
        moves(call) ? i == last - 1 : call.is(BuiltIn.Family.ASYNC_COPY) && i >= 2 && i < last;
    return isSize && Layout.of(own).isEmpty() ? Type.Scalar.SIZE_T : own;
  }

  private void access(
      Expr.Call call,
      List<Expr> arguments,
      int i,
      Extent extent,
      List<Guards.Test> tests,
      List<Expr> touches) {
    Position at = call.at();
    boolean copies = call.is(BuiltIn.Family.ASYNC_COPY);
    Type element = Types.of(call.argument(i)).pointee();
    Expr index =
        moves(call)
            ? Quote.expr(at, "(ulong)$0 * $1", arguments.get(i - 1), Builtins.stride(call))
            : Expr.number(0);
    Expr count =
        !copies
            ? Expr.number(moves(call) ? Builtins.width(call) : 1)
            : call.is(BuiltIn.ASYNC_WORK_GROUP_STRIDED_COPY) && element.space() == Space.GLOBAL
                ? Quote.expr(at, "$0 ? ($0 - 1) * $1 + 1 : 0", arguments.get(2), arguments.get(3))
                : arguments.get(2);
    boolean writes =
        copies
            ? i == 0
            : moves(call) ? stores(call) : !call.is(BuiltIn.ATOMIC_LOAD) && !call.builtIn().sends();
    tests.addAll(guards.within(arguments.get(i), extent, index, count, element, at, writes));
    if (shadows != null) {
      Set<Shadows.Mode> modes = EnumSet.of(writes ? Shadows.Mode.WRITES : Shadows.Mode.READS);
      if (copies) {
        modes.addAll(List.of(Shadows.Mode.UNORDERED, Shadows.Mode.QUIET));
      } else if (call.builtIn().isAtomic() && i == 0) {
        modes.add(Shadows.Mode.ATOMIC);
        modes.addAll(REPLACING.contains(call.builtIn()) ? List.of() : List.of(Shadows.Mode.READS));
      }
      touches.add(
          shadows.touch(
              new Shadows.Touch(
                  extent.name(),
                  Guards.offset(arguments.get(i), extent, index, element, at),
                  count,
                  element,
                  modes),
              guards.site(at, writes),
              stored(call, arguments.get(0), element, touches),
              at));
    }
  }

  /** Returns a variable with the bytes that a call stores, if it is a vector store. */
  private @Nullable Expr stored(Expr.Call call, Expr value, Type element, List<Expr> before) {
    if (!stores(call) || Uses.acts(value)) {
      return null;
    }
    Position at = call.at();
    boolean rounds = call.is(BuiltIn.VSTORE_HALF);
    Type type =
        Type.of(rounds ? Type.Scalar.USHORT : element.scalar().standard(), Builtins.width(call));
    if (!rounds) {
      return Types.same(Types.of(value), type) && value instanceof Expr.Ref ? value : null;
    }
    Expr halves = body.temporary(type).ref();
    before.add(
        call.with(
            call.name(),
            List.of(value, Expr.number(0), Quote.expr(at, "(private half *)&$0", halves))));
    return halves;
  }
}
