package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Relocation;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes each block a helper that takes its captures as parameters, and each enqueue a call that
 * appends a record.
 */
final class Blocks extends Rewriter {
  /** A block as a helper, whose parameters are its captures and then its own. */
  static final class Lowered {
    final int number;
    final Expr.Closure source;

    /** What the block's surroundings pass for the captures. */
    final List<Variable> passed = new ArrayList<>();

    final List<Variable> captures = new ArrayList<>();

    /** The sizes of its local memory, then the captures. Set once the block is enqueued. */
    Type.@Nullable Tagged payload;

    Lowered(int number, Expr.Closure source) {
      this.number = number;
      this.source = source;
    }

    String name() {
      return "sluice_block" + number;
    }
  }

  /** The group size that Sluice promises every child kernel. */
  private static final int CHILD_GROUP_SIZE = 256;

  final List<Lowered> blocks = new ArrayList<>();
  final List<Routine> routines = new ArrayList<>();

  /** Every kernel that uses it declares it. */
  final Variable context;

  private final Unit unit;
  private final Map<Variable, Lowered> named = new HashMap<>();
  private final Type range;
  private final Type event;

  Blocks(Unit unit) {
    this.unit = unit;
    context = Variable.automatic("sluice_this", Library.type(unit, "sluice_context"));
    range = Library.type(unit, "sluice_ndrange_t");
    event = Library.type(unit, "sluice_clk_event_t");
  }

  Unit lower() {
    List<Unit.Item> items = new ArrayList<>();
    for (Unit.Item item : unit.items()) {
      if (item instanceof Stmt.Declare global && isBlock(global.variable())) {
        stmt(global);
      } else if (!(item instanceof Unit.Definition definition
          && definition.type().bare() instanceof Type.Closure)) {
        items.add(item instanceof Routine routine ? routine(routine) : item);
      }
    }
    return new Unit(items);
  }

  private static boolean isBlock(Variable variable) {
    return variable.type().bare() instanceof Type.Closure;
  }

  /** A block variable never changes, so it becomes copies of what the block captures there. */
  @Override
  public Stmt stmt(Stmt stmt) {
    if (!(stmt instanceof Stmt.Declare declare) || !isBlock(declare.variable())) {
      return stmt.map(this);
    }
    if (!(declare.initial() instanceof Expr.Closure literal)) {
      if (declare.initial() == null) {
        throw declare.at().error("a block variable needs an initialiser");
      }
      named.put(declare.variable(), block(declare.initial()));
      return Stmt.nothing();
    }
    Lowered block = define(literal, declare.variable());
    List<Stmt> copies = new ArrayList<>();
    block.passed.replaceAll(
        variable -> {
          Variable copy = variable.copy(variable.type().unqualified(), Variable.Kind.AUTOMATIC);
          copies.add(new Stmt.Declare(copy, variable.ref(), declare.at()));
          return copy;
        });
    return Stmt.of(copies);
  }

  private Lowered block(Expr expr) {
    Lowered block =
        expr instanceof Expr.Closure literal
            ? define(literal, null)
            : expr instanceof Expr.Ref ref ? named.get(ref.variable()) : null;
    if (block == null) {
      throw expr.at().error("expected a block literal or a block variable");
    }
    return block;
  }

  private Lowered define(Expr.Closure literal, @Nullable Variable name) {
    Lowered block = new Lowered(blocks.size(), literal);
    blocks.add(block);
    if (name != null) {
      named.put(name, block);
    }
    Stmt.Block body = block(literal.body());
    Set<Variable> own =
        new HashSet<>(
            Generated.concat(
                Uses.declared(body), literal.signature().parameters(), List.of(context)));
    Map<Variable, Expr> inside = new HashMap<>();
    for (Variable variable : body.variables()) {
      if (variable.isPerCall() && !own.contains(variable)) {
        if (variable.type().isArray() || variable.type().space() == Space.LOCAL) {
          throw literal
              .at()
              .error(
                  "a block cannot capture '"
                      + variable.name()
                      + "', which is "
                      + (variable.type().isArray() ? "an array" : "in local memory"));
        }
        Variable capture = variable.asParameter(variable.type().unqualified());
        inside.put(variable, capture.ref());
        block.passed.add(variable);
        block.captures.add(capture);
      }
    }
    if (literal.signature().result().equals(Type.UNKNOWN)) {
      throw literal
          .at()
          .error("Sluice cannot tell what this block returns", "write the type after the ^");
    }
    routines.add(
        Routine.helper(
            block.name(),
            literal.signature().result(),
            Generated.concat(block.captures, literal.signature().parameters()),
            capturing(inside).block(body),
            literal.at()));
    return block;
  }

  /** A captured constant stays one, for a {@code case}, except where its address is taken. */
  private static Rewriter capturing(Map<Variable, Expr> captures) {
    return new Rewriter() {
      @Override
      public Expr expr(Expr expr) {
        if (expr instanceof Expr.Unary address
            && address.op() == Operator.ADDRESS
            && address.operand() instanceof Expr.Ref) {
          return Rewriter.substituting(captures).expr(expr);
        }
        Expr capture = expr instanceof Expr.Ref ref ? captures.get(ref.variable()) : null;
        if (capture == null) {
          return expr.map(this);
        }
        return ((Expr.Ref) expr)
            .variable()
            .constant()
            .<Expr>map(value -> new Expr.Cast(Types.of(capture), value, expr.at()))
            .orElse(capture);
      }
    };
  }

  @Override
  public Expr expr(Expr expr) {
    if (expr instanceof Expr.Invoke call) {
      Lowered block = block(call.block());
      return new Expr.Call(
          block.name(),
          Generated.concat(Generated.refs(block.passed), exprs(call.arguments())),
          block.source.signature().result(),
          call.at());
    }
    if (expr instanceof Expr.Closure || (expr instanceof Expr.Ref ref && isBlock(ref.variable()))) {
      throw expr.at()
          .error("a block can only be called, enqueued, or used to initialise a block variable");
    }
    return expr instanceof Expr.Call call && unit.isBuiltIn(call) ? builtIn(call) : expr.map(this);
  }

  private Expr builtIn(Expr.Call original) {
    Position at = original.at();
    if (original.is(BuiltIn.ENQUEUE_KERNEL)) {
      return enqueue(original);
    }
    if (original.is(BuiltIn.GET_KERNEL_WORK_GROUP_SIZE)) {
      return Quote.expr(at, "(uint)$0", CHILD_GROUP_SIZE);
    }
    if (original.is(BuiltIn.GET_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)) {
      return Quote.expr(at, "1u");
    }
    // Each work-item of a child is a sub-group of its own.
    if (original.is(BuiltIn.GET_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE)) {
      return Quote.expr(at, "((void)$0, 1u)", expr(original.argument(0)));
    }
    if (original.is(BuiltIn.GET_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)) {
      return new Expr.Call(
          "sluice_group_items",
          List.of(expr(original.argument(0)), Expr.number(CHILD_GROUP_SIZE)),
          Type.Scalar.UINT,
          at);
    }
    Expr.Call call = (Expr.Call) original.map(this);
    int count = call.arguments().size();
    return switch (call.builtIn()) {
      case GET_DEFAULT_QUEUE -> Quote.expr(at, "1u");
      case NDRANGE_1D, NDRANGE_2D, NDRANGE_3D -> {
        List<Expr> sizes =
            List.of(
                count == 3 ? call.argument(0) : Expr.number(0),
                call.argument(count == 3 ? 1 : 0),
                count > 1 ? call.argument(count - 1) : Expr.number(0));
        int dimensions = call.is(BuiltIn.NDRANGE_1D) ? 1 : call.is(BuiltIn.NDRANGE_2D) ? 2 : 3;
        yield dimensions == 1
            ? new Expr.Call("sluice_ndrange_1D", sizes, range, at)
            : new Expr.Call(
                "sluice_ndrange",
                Generated.concat(List.of(Expr.number(dimensions)), sizes),
                range,
                at);
      }
      case ENQUEUE_MARKER ->
          Quote.expr(
              at,
              "sluice_enqueue(&$0, $4, sluice_ndrange_1D(0, 0, 0), $1, $2, $3, 0, 0)",
              context,
              call.argument(1),
              call.argument(2),
              call.argument(3),
              ChildQueue.MARKER);
      case CREATE_USER_EVENT -> Quote.expr(at, "sluice_new_event(&$0)", context);
      case SET_USER_EVENT_STATUS ->
          Quote.expr(
              at,
              "sluice_set_user_event_status(&$0, $1, $2)",
              context,
              call.argument(0),
              call.argument(1));
      case RETAIN_EVENT, RELEASE_EVENT -> Quote.expr(at, "(void)$0", call.argument(0));
      case IS_VALID_EVENT -> Quote.expr(at, "$0 != 0", call.argument(0));
      case CAPTURE_EVENT_PROFILING_INFO ->
          throw at.error("Sluice has no fallback for capture_event_profiling_info");
      default -> call;
    };
  }

  /** Every flag is served by running the child after its parent has ended. */
  private Expr enqueue(Expr.Call call) {
    int blockAt = Types.of(call.argument(3)).bare() instanceof Type.Closure ? 3 : 6;
    Lowered block = block(call.argument(blockAt));
    List<Expr> sizes = exprs(call.arguments().subList(blockAt + 1, call.arguments().size()));
    if (sizes.size() != block.source.signature().parameters().size()) {
      throw call.at().error("enqueue_kernel needs one size for each parameter of the block");
    }
    if (block.payload == null) {
      defineEnqueue(block);
    }
    List<Expr> events =
        blockAt == 3
            ? Collections.nCopies(3, Expr.number(0))
            : exprs(call.arguments().subList(3, 6));
    Expr result =
        new Expr.Call(
            block.name() + "_enqueue",
            Generated.concat(
                List.of(Quote.expr(call.at(), "&$0", context), expr(call.argument(2))),
                events,
                sizes,
                Generated.refs(block.passed)),
            Type.Scalar.INT,
            call.at());
    for (Expr unused : exprs(call.arguments().subList(0, 2))) {
      result = Uses.acts(unused) ? Quote.expr(call.at(), "((void)$0, $1)", unused, result) : result;
    }
    return result;
  }

  private void defineEnqueue(Lowered block) {
    List<Variable> values = new ArrayList<>();
    block
        .source
        .signature()
        .parameters()
        .forEach(
            local ->
                values.add(Variable.parameter("sluice_size" + values.size(), Type.Scalar.UINT)));
    block.captures.forEach(capture -> values.add(capture.asParameter(capture.type())));
    Type.Tagged payloadType =
        Generated.struct(
            block.name() + "_payload",
            values.stream()
                .map(
                    value ->
                        value.type().isPointer() ? value.asParameter(Type.Scalar.ULONG) : value)
                .toList());
    block.payload = payloadType;
    Variable self = Variable.parameter("context", new Type.Pointer(context.type()));
    Variable payload = Variable.automatic("payload", payloadType);
    List<Variable> head =
        List.of(
            self,
            Variable.parameter("range", range),
            Variable.parameter("waits", Type.Scalar.UINT),
            Variable.parameter(
                "list", new Type.Pointer(event.qualified(Space.NONE, Set.of("const")))),
            Variable.parameter("event", new Type.Pointer(event)));
    Position at = block.source.at();
    List<Stmt> body =
        new ArrayList<>(
            List.of(new Stmt.Declare(payload, new Expr.Braces(List.of(Expr.number(0)), at))));
    for (int i = 0; i < values.size(); i++) {
      Variable value = values.get(i);
      Space space = value.type().pointee().space();
      if (space == Space.LOCAL || space == Space.CONSTANT || space == Space.PRIVATE) {
        throw at.error(
            "a child kernel cannot capture '"
                + value.name()
                + "', which points into "
                + space.keyword()
                + " memory");
      }
      Expr field = new Expr.Member(payload.ref(), payloadType.members().get(i).name(), at);
      Relocation pack = new Relocation(Quote.expr(at, "$0->bases", self), true);
      body.add(
          Quote.stmt(
              at, "$0 = $1;", field, value.type().isPointer() ? pack.of(value.ref()) : value));
      body.add(pack.inside(field, Types.of(field)));
    }
    body.add(
        Quote.stmt(
            at,
            "return sluice_enqueue($0, $1, $2, $3, $4, $5, (const uchar *)&$6, sizeof($7));",
            self,
            block.number,
            head.get(1),
            head.get(2),
            head.get(3),
            head.get(4),
            payload,
            payloadType));
    routines.add(
        Routine.helper(
            block.name() + "_enqueue",
            Type.Scalar.INT,
            Generated.concat(head, values),
            Stmt.of(body),
            at));
  }
}
