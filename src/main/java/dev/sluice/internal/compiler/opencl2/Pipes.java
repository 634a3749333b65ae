package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.analysis.Retries;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes OpenCL 2.0 pipes rings in global memory. A call that a loop retries is marked for the host
 * to resume.
 */
public final class Pipes extends Rewriter {

  private final Unit unit;
  private final Set<Position> retried;
  private final Type pointer;
  private final Map<String, Routine> accessors = new LinkedHashMap<>();

  private Pipes(Unit unit, Set<Position> retried) {
    this.unit = unit;
    this.retried = retried;
    pointer = Type.globalPointer(Library.type(unit, "sluice_pipe"));
  }

  public static Unit lower(Unit unit, Set<Position> retried) {
    Pipes pass = new Pipes(unit, retried);
    List<Unit.Item> items = new ArrayList<>();
    for (Unit.Item item : pass.unit(unit).items()) {
      if (!(item instanceof Unit.Definition definition
          && definition.type().bare() instanceof Type.Pipe)) {
        items.add(item);
      }
    }
    List<Routine> accessors = List.copyOf(pass.accessors.values());
    return Library.addFirst(new Unit(items), accessors.stream().map(Routine::prototype).toList())
        .with(List.of(), accessors);
  }

  /**
   * Makes the call that {@link Suspension#RETRIED} wraps, and returns the variable with its result.
   */
  public static Expr attempt(Expr.Call retried, Lifting.Output out) {
    return out.held(
        "sluice_outcome",
        reserves(retried) ? Type.Scalar.ULONG : Type.Scalar.INT,
        retried.argument(0));
  }

  public static Expr hasFailed(Expr.Call retried, Expr result) {
    return reserves(retried) ? Quote.expr(retried.at(), "!$0", result) : result;
  }

  /** Returns whether the call that is wrapped may be made once more than the source says. */
  public static boolean isRepeatable(Expr.Call retried) {
    return Constants.is(retried.argument(2), 1);
  }

  private static boolean reserves(Expr.Call retried) {
    return Constants.is(retried.argument(1), 1);
  }

  @Override
  protected Variable declared(Variable variable) {
    return variable.type().bare() instanceof Type.Pipe ? variable.asParameter(pointer) : variable;
  }

  @Override
  public Expr expr(Expr original) {
    Expr expr = original.map(this);
    if (!(expr instanceof Expr.Call call) || !unit.isBuiltIn(call)) {
      return expr;
    }
    if (call.is(BuiltIn.IS_VALID_RESERVE_ID)) {
      return Quote.expr(call.at(), "$0 != 0", call.argument(0));
    }
    if (!call.is(BuiltIn.Family.PIPE)) {
      return call;
    }
    Type declared = Types.of(((Expr.Call) original).argument(0));
    if (!(declared.bare() instanceof Type.Pipe pipe)) {
      throw call.at().error("the first argument of " + call.name() + " must be a pipe");
    }
    boolean writeOnly = declared.has("write_only");
    if (!call.is(BuiltIn.GET_PIPE_NUM_PACKETS)
        && !call.is(BuiltIn.GET_PIPE_MAX_PACKETS)
        && call.builtIn().sends() != writeOnly) {
      throw call.at()
          .error(
              call.name()
                  + " needs a "
                  + (writeOnly ? "read_only" : "write_only")
                  + " pipe, but '"
                  + Printer.expr(call.argument(0))
                  + "' is "
                  + (writeOnly ? "write_only" : "read_only"));
    }
    Expr lowered = lowered(call, (Expr.Call) original, pipe.packet().unqualified(), writeOnly);
    if (!Retries.canFail(call) || !retried.contains(call.at())) {
      return lowered;
    }
    // A count cannot fail. One that is asked for again and has not changed stands for a failure.
    return call.is(BuiltIn.GET_PIPE_NUM_PACKETS)
        ? Quote.expr(
            call.at(),
            "((void)$0(sluice_is_count_unchanged($1, $2, $3), 0, 1), $3)",
            Suspension.RETRIED,
            call.argument(0),
            writeOnly ? 1 : 0,
            lowered)
        : Quote.expr(
            call.at(),
            "$0($1, $2, $3)",
            Suspension.RETRIED,
            lowered,
            call.builtIn().reservesPackets() ? 1 : 0,
            ((Expr.Call) original).arguments().stream().anyMatch(Pipes::acts) ? 0 : 1);
  }

  /** The functions that Sluice has added before this pass only check accesses. */
  private static boolean acts(Expr argument) {
    return Uses.acts(argument, call -> call.name().startsWith("sluice_"));
  }

  private Expr lowered(Expr.Call call, Expr.Call original, Type packet, boolean writes) {
    Position at = call.at();
    Expr pipe = call.argument(0);
    String reserve = writes ? "sluice_reserve_write_pipe" : "sluice_reserve_read_pipe";
    if (call.is(BuiltIn.COMMIT_READ_PIPE) || call.is(BuiltIn.COMMIT_WRITE_PIPE)) {
      return retried.isEmpty()
          ? Quote.expr(at, "(void)$0", call.argument(1))
          : Quote.expr(
              at,
              "sluice_commit($0->$1, $2)",
              pipe,
              writes ? "held_tail" : "held_head",
              call.argument(1));
    }
    if (call.builtIn().reservesPackets()) {
      return reservation(call, writes);
    }
    if (call.is(BuiltIn.GET_PIPE_MAX_PACKETS)) {
      return Quote.expr(at, "+$0->capacity", pipe);
    }
    if (call.is(BuiltIn.GET_PIPE_NUM_PACKETS)) {
      return new Expr.Call(
          writes ? "sluice_packets_written" : "sluice_packets_to_read",
          List.of(pipe),
          Type.Scalar.UINT,
          at);
    }
    boolean indexed = call.arguments().size() == 4;
    Type given = Types.of(original.argument(indexed ? 3 : 1)).pointee();
    if (!given.equals(Type.UNKNOWN) && !Types.same(given, packet)) {
      throw at.error(
          call.name()
              + " needs a pointer to "
              + Printer.type(packet)
              + ", the pipe's packet, but got one to "
              + Printer.type(given));
    }
    Expr id =
        indexed
            ? call.argument(1)
            : new Expr.Call(reserve, List.of(pipe, Expr.number(1)), Type.Scalar.ULONG, at);
    return new Expr.Call(
        accessor(packet, writes),
        List.of(
            pipe, id, indexed ? call.argument(2) : Expr.number(0), call.argument(indexed ? 3 : 1)),
        Type.Scalar.INT,
        at);
  }

  /** Only in a program that retries can another kernel run before the commit. */
  private Expr reservation(Expr.Call call, boolean writes) {
    boolean isShared = call.builtIn().isCollective();
    Expr id =
        new Expr.Call(
            isShared ? "sluice_reserve_for_group" : "sluice_reserve_held",
            List.of(
                call.argument(0),
                call.argument(1),
                Expr.number(writes ? 1 : 0),
                Expr.number(retried.isEmpty() ? 0 : 1)),
            Type.Scalar.ULONG,
            call.at());
    return isShared ? Quote.expr(call.at(), "work_group_broadcast($0, 0)", id) : id;
  }

  /** An array cannot be assigned, so it is copied one element at a time. */
  private static Stmt copy(Expr to, Expr from, Type type) {
    Position at = Position.GENERATED;
    if (!type.isArray()) {
      return Quote.stmt(at, "$0 = $1;", to, from);
    }
    Variable i = Variable.automatic("i", Type.Scalar.UINT);
    return Quote.stmt(
        at,
        "{ $0 for (; $1 < sizeof($2) / sizeof($3); $1++) $4 }",
        new Stmt.Declare(i, Expr.number(0)),
        i,
        type,
        type.pointee(),
        copy(new Expr.Index(to, i.ref(), at), new Expr.Index(from, i.ref(), at), type.pointee()));
  }

  private String accessor(Type packet, boolean writes) {
    return accessors
        .computeIfAbsent(
            writes + Printer.type(packet),
            key -> {
              List<Variable> parameters =
                  List.of(
                      Variable.parameter("p", pointer),
                      Variable.parameter("id", Type.Scalar.ULONG),
                      Variable.parameter("index", Type.Scalar.UINT),
                      Variable.parameter(
                          "value",
                          new Type.Pointer(
                              packet.qualified(Space.NONE, writes ? Set.of("const") : Set.of()))));
              Expr slot =
                  Quote.expr(
                      Position.GENERATED,
                      "*($0)sluice_packet($1, $2, $3, sizeof($4))",
                      Type.globalPointer(packet),
                      parameters.get(0),
                      parameters.get(1),
                      parameters.get(2),
                      packet);
              Expr value = Quote.expr(Position.GENERATED, "*$0", parameters.get(3));
              Stmt body =
                  Quote.stmt(
                      Position.GENERATED,
                      "if (!sluice_is_reserved($0, $1)) return -1;" + " $2 return 0;",
                      parameters.get(1),
                      parameters.get(2),
                      writes ? copy(slot, value, packet) : copy(value, slot, packet));
              return Routine.helper(
                  (writes ? "sluice_write_packet" : "sluice_read_packet") + accessors.size(),
                  Type.Scalar.INT,
                  parameters,
                  body,
                  Position.GENERATED);
            })
        .name();
  }
}
