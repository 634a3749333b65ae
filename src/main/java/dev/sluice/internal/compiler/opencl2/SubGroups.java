package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.analysis.Convergence;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.initialiser.Combiner;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.portability.Portability;
import dev.sluice.internal.compiler.rewrite.HiddenParameter;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Gives kernels sub-groups of Sluice's own: of the size that a kernel requires, or else of one
 * work-item, which the specification allows. A sub-group is a run of local linear ids. Its members
 * exchange values through local memory, and wait for each other at barriers. Where only some
 * sub-groups may reach a call, they wait at suspend points instead, and the kernel goes through
 * {@code Phases}.
 */
public final class SubGroups {
  private static final String ITEMS =
      "(uint)(get_local_size(0) * get_local_size(1) * get_local_size(2))";

  private final long size;
  private final boolean suspends;
  private final Variable slots;

  private SubGroups(long size, boolean suspends, Variable slots) {
    this.size = size;
    this.suspends = suspends;
    this.slots = slots;
  }

  public static boolean isCall(Node node) {
    return node.is(BuiltIn.Family.SUB_GROUP);
  }

  private static boolean meets(Node node) {
    return node instanceof Expr.Call call && isCall(call) && !call.arguments().isEmpty();
  }

  private static boolean isRequirement(Attribute attribute) {
    return attribute.name().equals("intel_reqd_sub_group_size")
        || attribute.name().equals("reqd_sub_group_size");
  }

  /** Returns the size that a kernel requires, or 1. */
  private static long size(Routine kernel) {
    long size =
        kernel.attributes().stream()
            .filter(SubGroups::isRequirement)
            .mapToLong(attribute -> attribute.integer(0, 1))
            .findFirst()
            .orElse(1);
    if (size < 1 || size > 1 << 16) {
      throw kernel.at().error("a sub-group cannot have " + size + " work-items");
    }
    return size;
  }

  public static boolean requiresSize(Routine kernel) {
    return kernel.attributes().stream().anyMatch(SubGroups::isRequirement);
  }

  /**
   * Returns the kernels whose sub-groups may go separate ways, so that a barrier of the whole group
   * cannot serve.
   */
  public static Set<String> parting(Unit unit) {
    return unit.kernels().stream()
        .filter(kernel -> size(kernel) > 1 && !Convergence.holds(unit, kernel, SubGroups::meets))
        .map(Routine::name)
        .collect(Collectors.toSet());
  }

  /** Rewrites the kernels that require a size. The named ones are {@link #parting}. */
  public static Unit ofRequiredSize(Unit source, Set<String> parting) {
    Unit unit = Portability.forInlining(source);
    Variable slots =
        Variable.parameter(
            WorkGroupFunctions.SCRATCH, new Type.Pointer(Type.Scalar.ULONG.in(Space.LOCAL)));
    Unit rewritten =
        unit.mapRoutines(
            routine -> {
              if (!requiresSize(routine)) {
                return routine;
              }
              requireNoSharedReservation(unit, routine);
              requireNoCallInABlock(unit, routine);
              SubGroups pass =
                  new SubGroups(size(routine), parting.contains(routine.name()), slots);
              return Portability.withLocalsOutermost(
                      pass.routine(
                          routine.withBody(
                              Lifting.inline(unit, routine.body(), SubGroups::isCall))))
                  .withAttributes(
                      routine.attributes().stream()
                          .filter(attribute -> !isRequirement(attribute))
                          .toList());
            });
    requireNoKernelInABlock(rewritten, slots);
    requireNoCallOf(parting, rewritten);
    return HiddenParameter.pass(rewritten, slots);
  }

  /** Only a launch from the host can take turns between sub-groups. */
  private static void requireNoCallOf(Set<String> parting, Unit unit) {
    for (Routine routine : Library.pruned(unit).routines()) {
      for (Expr.Call call : routine.body().all(Expr.Call.class)) {
        if (Uses.calls(call, parting::contains)) {
          throw call.at()
              .error(
                  "the sub-groups of '"
                      + call.name()
                      + "' may go separate ways, so only a kernel that requires a sub-group size"
                      + " can call it",
                  "give the calling kernel the same attribute");
        }
      }
    }
  }

  /**
   * A child kernel has sub-groups of one, and no local memory through which they could exchange.
   */
  private static void requireNoKernelInABlock(Unit unit, Variable slots) {
    Set<String> users = unit.reaching(node -> node instanceof Expr expr && expr.refersTo(slots));
    for (Routine routine : unit.routines()) {
      for (Expr.Closure block : routine.body().all(Expr.Closure.class)) {
        if (block.contains(node -> Uses.calls(node, users::contains))) {
          throw block
              .at()
              .error(
                  "Sluice has no fallback for a block that calls a kernel with sub-groups of a"
                      + " required size",
                  "launch that kernel from the host");
        }
      }
    }
  }

  /** Each member would get a reservation of its own. */
  private static void requireNoSharedReservation(Unit unit, Routine kernel) {
    for (Routine routine : unit.reachableFrom(kernel)) {
      for (Expr.Call call : routine.body().all(Expr.Call.class)) {
        if (call.builtIn().reservesPackets()
            && call.name().startsWith("sub_group_")
            && size(kernel) > 1) {
          throw call.at()
              .error(
                  "Sluice has no fallback for " + call.name() + " in sub-groups of a required size",
                  "reserve for a work-item or for the work-group");
        }
      }
    }
  }

  /** Blocks are not inlined, so one that the kernel calls would get sub-groups of one. */
  private static void requireNoCallInABlock(Unit unit, Routine kernel) {
    if (size(kernel) == 1) {
      return;
    }
    Stmt code = Stmt.of(unit.reachableFrom(kernel).stream().map(Routine::body).toList());
    Map<Variable, Expr> named = new HashMap<>();
    for (Stmt.Declare declare : code.all(Stmt.Declare.class)) {
      Expr initial = declare.initial();
      if (initial != null && declare.variable().type().bare() instanceof Type.Closure) {
        named.put(declare.variable(), literal(initial, named));
      }
    }
    Set<String> helpers = unit.reaching(SubGroups::isCall);
    for (Expr.Invoke call : code.all(Expr.Invoke.class)) {
      if (literal(call.block(), named)
          .contains(node -> isCall(node) || Uses.calls(node, helpers::contains))) {
        throw call.at()
            .error(
                "Sluice has no fallback for a block that uses sub-groups of a required size",
                "make the block a function");
      }
    }
  }

  private static Expr literal(Expr block, Map<Variable, Expr> named) {
    return block instanceof Expr.Ref ref ? named.getOrDefault(ref.variable(), block) : block;
  }

  /** Rewrites all calls that are left, for sub-groups of one. */
  public static Unit ofOne(Unit unit) {
    SubGroups pass = new SubGroups(1, false, Variable.parameter("unused", Type.UNKNOWN));
    return Rewriter.bottomUp(
            expr ->
                expr instanceof Expr.Closure block
                    ? new Expr.Closure(block.signature(), pass.calls(block.body()), block.at())
                    : expr)
        .unit(unit)
        .mapRoutines(pass::routine);
  }

  private Routine routine(Routine routine) {
    return routine.withBody(calls(routine.body()));
  }

  private Stmt.Block calls(Stmt.Block body) {
    return Lifting.replace(body, SubGroups::isCall, this::call);
  }

  private Expr lane(Position at) {
    return size == 1
        ? Quote.expr(at, "0u")
        : Quote.expr(at, "(uint)$0 % $1", WorkGroupFunctions.localLinearId(at), size);
  }

  /** The last sub-group of a group may be smaller. */
  private Expr members(Position at) {
    return size == 1
        ? Quote.expr(at, "1u")
        : Quote.expr(
            at,
            "min((uint)$1, " + ITEMS + " - (uint)$0 / $1 * $1)",
            WorkGroupFunctions.localLinearId(at),
            size);
  }

  private Expr call(Expr.Call call, Lifting.Output out) {
    Position at = call.at();
    return switch (call.builtIn()) {
      case GET_SUB_GROUP_SIZE -> members(at);
      case GET_MAX_SUB_GROUP_SIZE -> Quote.expr(at, "(uint)$0", size);
      case GET_NUM_SUB_GROUPS -> Quote.expr(at, "(" + ITEMS + " + $0 - 1) / $0", size);
      case GET_ENQUEUED_NUM_SUB_GROUPS ->
          Quote.expr(at, "(" + ITEMS.replace("get_", "get_enqueued_") + " + $0 - 1) / $0", size);
      case GET_SUB_GROUP_ID ->
          Quote.expr(at, "(uint)$0 / $1", WorkGroupFunctions.localLinearId(at), size);
      case GET_SUB_GROUP_LOCAL_ID -> lane(at);
      case SUB_GROUP_BARRIER -> {
        call.arguments().stream().filter(Uses::acts).map(Stmt.Evaluate::new).forEach(out::emit);
        out.emit(meeting(at));
        yield Lifting.VOID;
      }
      case SUB_GROUP_ANY, SUB_GROUP_ALL ->
          combined(
              call.is(BuiltIn.SUB_GROUP_ANY) ? Combiner.MAX : Combiner.MIN,
              Quote.expr(at, "(int)((int)$0 != 0)", call.argument(0)),
              members(at),
              out);
      case SUB_GROUP_REDUCE ->
          combined(WorkGroupFunctions.operation(call), value(call), members(at), out);
      case SUB_GROUP_SCAN_INCLUSIVE ->
          combined(
              WorkGroupFunctions.operation(call),
              value(call),
              Quote.expr(at, "$0 + 1", lane(at)),
              out);
      case SUB_GROUP_SCAN_EXCLUSIVE ->
          combined(WorkGroupFunctions.operation(call), value(call), lane(at), out);
      case SUB_GROUP_BROADCAST, SUB_GROUP_SHUFFLE -> from(value(call), call.argument(1), out);
      case SUB_GROUP_SHUFFLE_XOR ->
          from(value(call), Quote.expr(at, "$0 ^ $1", lane(at), call.argument(1)), out);
      case SUB_GROUP_SHUFFLE_UP, SUB_GROUP_SHUFFLE_DOWN, SUB_GROUP_ROTATE -> shifted(call, out);
      case SUB_GROUP_BLOCK_READ, SUB_GROUP_BLOCK_WRITE -> block(call, out);
      default -> throw at.error("Sluice has no fallback for " + call.name());
    };
  }

  private static Expr value(Expr.Call call) {
    if (Types.of(call.argument(0)).scalar() == Type.Scalar.VOID) {
      throw call.at()
          .error(
              call.name() + " takes a number, and Sluice cannot tell that this is one",
              "cast the argument to the type that is meant");
    }
    return call.argument(0);
  }

  private Stmt meeting(Position at) {
    return size == 1
        ? Stmt.nothing()
        : suspends
            ? Suspension.ITERATION.at(at)
            : Quote.stmt(at, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);");
  }

  /**
   * Returns where a member of this sub-group shows its value. A member that does not exist gives
   * any value.
   */
  private Expr slot(Type type, Expr member) {
    Position at = member.at();
    return Quote.expr(
        at,
        "*($0)($1 + $2 - $3 + min((uint)$4, $5 - 1))",
        new Type.Pointer(type.in(Space.LOCAL)),
        slots,
        WorkGroupFunctions.localLinearId(at),
        lane(at),
        member,
        members(at));
  }

  /** Shows a scalar to the sub-group while a statement runs. */
  private void shown(Expr value, Type type, Stmt reading, Lifting.Output out) {
    Position at = value.at();
    out.emit(
        Quote.stmt(at, "$0 = $1; $2 $3 $2", slot(type, lane(at)), value, meeting(at), reading));
  }

  /** Combines the values of the first members, without the identity, since 0 + -0.0 is 0. */
  private Expr combined(Combiner operation, Expr value, Expr count, Lifting.Output out) {
    Position at = value.at();
    Type.Scalar given = Types.of(value).scalar();
    Type.Scalar type =
        given.isFloating() ? given : Type.Scalar.integer(given.bytes(), given.isUnsigned());
    Expr total =
        out.held(
            "sluice_total", type, Quote.expr(at, WorkGroupFunctions.identity(operation, type)));
    Expr own = out.held("sluice_own", type, value);
    Variable member = Variable.automatic("sluice_member", Type.Scalar.UINT);
    Expr next = size == 1 ? own : slot(type, member.ref());
    Stmt loop =
        Quote.stmt(
            at,
            "{ $0 for (; $1 < $2; $1++) $3 = $1 ? $4 : $5; }",
            new Stmt.Declare(member, Expr.number(0)),
            member,
            count,
            total,
            Quote.expr(
                at, WorkGroupFunctions.combination(operation, type, "$0", "$1"), total, next),
            next);
    if (size == 1) {
      out.emit(loop);
    } else {
      shown(own, type, loop, out);
    }
    return total;
  }

  /** Returns the value of another member. A vector passes component by component. */
  private Expr from(Expr value, Expr member, Lifting.Output out) {
    Type type = Types.value(Types.of(value));
    Expr own = out.held("sluice_own", type, value);
    Expr source = out.held("sluice_member", Type.Scalar.UINT, member);
    for (int i = 0; i < type.lanes() && size > 1; i++) {
      Expr part =
          type.lanes() == 1 ? own : new Expr.Member(own, "s" + Integer.toHexString(i), own.at());
      shown(
          part,
          type.scalar(),
          Quote.stmt(own.at(), "$0 = $1;", part, slot(type.scalar(), source)),
          out);
    }
    return own;
  }

  /** Intel's forms take two values, and go on in the second where the first runs out. */
  private Expr shifted(Expr.Call call, Lifting.Output out) {
    Position at = call.at();
    boolean up = call.is(BuiltIn.SUB_GROUP_SHUFFLE_UP);
    Expr index =
        out.held(
            "sluice_index",
            Type.Scalar.INT,
            Quote.expr(
                at,
                up ? "$0 - $1" : "$0 + $1",
                lane(at),
                call.argument(call.arguments().size() - 1)));
    Expr member = Quote.expr(at, "($0 % $1 + $1) % $1", index, size);
    Expr first = from(value(call), member, out);
    if (call.arguments().size() < 3) {
      return first;
    }
    Expr second = from(new Expr.Cast(Types.of(first), call.argument(1), at), member, out);
    return Quote.expr(
        at, "($4)($0 < $1 ? $2 : $3)", index, up ? 0 : size, first, second, Types.of(first));
  }

  /** Component i of a member lies i sub-groups after its own element. */
  private Expr block(Expr.Call call, Lifting.Output out) {
    Position at = call.at();
    Type pointer = Types.value(Types.of(call.argument(0)));
    if (!pointer.isPointer()) {
      throw at.error("Sluice has no fallback for " + call.name() + " on an image");
    }
    Type type = Type.of(pointer.pointee().scalar(), Builtins.width(call));
    Expr start =
        out.held("sluice_start", pointer, Quote.expr(at, "$0 + $1", call.argument(0), lane(at)));
    boolean reads = call.is(BuiltIn.SUB_GROUP_BLOCK_READ);
    Expr value =
        reads
            ? out.temporary("sluice_block", type).ref()
            : out.held("sluice_block", type, call.argument(1));
    for (int i = 0; i < type.lanes(); i++) {
      out.emit(
          Quote.stmt(
              at,
              reads ? "$0 = $1[$2];" : "$1[$2] = $0;",
              type.lanes() == 1 ? value : new Expr.Member(value, "s" + Integer.toHexString(i), at),
              start,
              i * size));
    }
    return reads ? value : Lifting.VOID;
  }
}
