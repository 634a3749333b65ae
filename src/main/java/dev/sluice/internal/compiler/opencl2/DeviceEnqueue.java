package dev.sluice.internal.compiler.opencl2;

import dev.sluice.internal.compiler.analysis.PrivateMemory;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.portability.Portability;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.rewrite.Lifting;
import dev.sluice.internal.compiler.rewrite.Relocation;
import dev.sluice.internal.compiler.rewrite.ShippedStruct;
import dev.sluice.internal.compiler.rewrite.VirtualItems;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Quote;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Makes a kernel of each block that is enqueued. One launch of it runs a whole batch of children.
 */
public final class DeviceEnqueue {
  /** The name of the hidden parameter of every kernel that enqueues. */
  public static final String QUEUE = "sluice_children";

  /** What a parameter of a block's kernel gets. */
  public enum Role {
    BATCH,
    FIRST_PIECE,
    PIECES,
    ITEMS,
    /** The next global buffer of the launch from the host, or null where it has no more. */
    BUFFER,
    /** The next piece of local memory that the block takes. */
    LOCAL
  }

  /**
   * The kernel of a block.
   *
   * @param roles its parameters, up to the hidden ones
   * @param cooperates whether its groups must be real ones
   * @param privateBytes the size of the private variables of one work-item
   * @param growth how many times its record is as large as it would be without what Sluice captures
   *     for itself
   */
  public record Child(
      String kernel,
      List<Role> roles,
      boolean cooperates,
      long privateBytes,
      double growth,
      Position at) {
    /** Returns the number of its pieces of local memory. */
    public int locals() {
      return Collections.frequency(roles, Role.LOCAL);
    }
  }

  /** The rewritten unit, and the children by the numbers of their blocks. */
  public record Result(Unit unit, Map<Integer, Child> children) {}

  private static final int MOST_FAILURES = 1 << 20;

  private final Blocks blocks;
  private final Unit unit;
  private final Variable queue;
  private final Map<Variable, Role> roles = new HashMap<>();

  private DeviceEnqueue(Unit source) {
    blocks = new Blocks(source);
    unit = blocks.lower().with(List.of(), blocks.routines);
    queue = Variable.parameter(QUEUE, Type.globalPointer(Library.type(source, "sluice_queue")));
  }

  public static Result lower(Unit source) {
    return new DeviceEnqueue(Portability.forInlining(source)).result();
  }

  private boolean usesContext(Node node) {
    return node instanceof Expr expr && expr.refersTo(blocks.context);
  }

  private Result result() {
    Set<String> parents = unit.reaching(this::usesContext);
    int slots =
        unit.kernels().stream()
            .filter(kernel -> parents.contains(kernel.name()))
            .mapToInt(kernel -> bases(kernel).size())
            .max()
            .orElse(0);
    Map<Integer, Child> children = new HashMap<>();
    List<Unit.Item> types = new ArrayList<>();
    List<Routine> kernels = new ArrayList<>();
    for (Blocks.Lowered block : blocks.blocks) {
      if (block.payload != null) {
        Routine child = child(block, block.payload, slots);
        boolean cooperates =
            !block.source.signature().parameters().isEmpty()
                || unit.reaches(child, DeviceEnqueue::cooperates);

        children.put(
            block.number,
            new Child(
                child.name(),
                child.parameters().stream().filter(roles::containsKey).map(roles::get).toList(),
                cooperates,
                PrivateMemory.bytes(unit.reachableFrom(child)),
                growth(block, block.payload),
                block.source.at()));
        types.add(Generated.definition(block.payload));
        kernels.add(
            cooperates
                ? child
                : child.withBody(
                    Quote.stmt(
                        Position.GENERATED,
                        "if (get_global_id(0) >= $0) return; $1",
                        child.parameters().get(3),
                        Stmt.of(child.body().statements()))));
      }
    }
    Unit rest =
        unit.without(
                item ->
                    item instanceof Routine routine
                        && routine.definition() == null
                        && parents.contains(routine.name()))
            .mapRoutines(
                routine ->
                    routine.isKernel() && parents.contains(routine.name())
                        ? parent(routine)
                        : routine);
    blocks.routines.forEach(routine -> types.add(routine.prototype()));
    return new Result(
        Library.prunedOfOwn(Library.addFirst(rest, types).with(List.of(), kernels)), children);
  }

  private static double growth(Blocks.Lowered block, Type payload) {
    long whole =
        ChildQueue.struct("sluice_record").bytes()
            + Layout.required(payload, block.source.at()).size();
    long own =
        block.captures.stream()
            .filter(capture -> capture.name().startsWith("sluice_"))
            .mapToLong(
                capture ->
                    Layout.roundUp(
                        Layout.required(capture.type(), capture.at()).size(), Long.BYTES))
            .sum();
    return (double) whole / (whole - own);
  }

  private static boolean cooperates(Node node) {
    return node.is(BuiltIn.BARRIER)
        || node.is(BuiltIn.GRID_BARRIER)
        || node.is(BuiltIn.Family.ASYNC_COPY)
        || node.is(BuiltIn.Family.WORK_GROUP)
        || (node instanceof Stmt.Declare declare
            && declare.variable().type().space() == Space.LOCAL);
  }

  /** Returns the parameters from which captured pointers are offsets. */
  private static List<Variable> bases(Routine kernel) {
    return Library.buffers(kernel.parameters()).stream()
        .filter(
            buffer ->
                buffer.type().pointee().space() == Space.GLOBAL
                    && !buffer.name().startsWith("sluice_"))
        .toList();
  }

  private Stmt declareContext(List<Variable> bases, Position at) {

    List<Expr> starts = new ArrayList<>(List.of(Expr.number(0)));
    bases.forEach(base -> starts.add(new Expr.Cast(Type.Scalar.ULONG, base.ref(), at)));
    return new Stmt.Declare(
        blocks.context,
        new Expr.Braces(
            List.of(
                queue.ref(),
                Expr.number(0),
                Quote.expr(
                    at,
                    "get_group_id(0) * $0 / get_num_groups(0)",
                    ShippedStruct.of(unit, "sluice_queue").length("shards")),
                new Expr.Braces(starts, at)),
            at));
  }

  private Routine parent(Routine kernel) {
    Stmt body =
        Stmt.of(
            List.of(
                declareContext(bases(kernel), kernel.at()),
                Lifting.inline(unit, kernel.body(), this::usesContext)));
    return Portability.withLocalsOutermost(
        kernel
            .withSignature(
                kernel.name(),
                kernel.result(),
                Generated.concat(kernel.parameters(), List.of(queue)))
            .withBody(body));
  }

  /**
   * Only a launch from the host can be resumed, so a child that goes on retrying a pipe call gives
   * up with an error.
   */
  private Expr withoutSuspension(Expr.Call call, Lifting.Output out, Variable failures) {
    if (call.is(BuiltIn.GRID_BARRIER)) {
      throw call.at()
          .error(
              "a child kernel cannot call grid_barrier(), since only a launch from the host can be"
                  + " resumed");
    }
    Expr result = Pipes.attempt(call, out);
    out.emit(
        Quote.stmt(
            call.at(),
            "if ($0 && ++$1 > $2) { atomic_or(&$3->failures, $4); return; }",
            Pipes.hasFailed(call, result),
            failures,
            MOST_FAILURES,
            queue,
            ChildQueue.GAVE_UP));
    return result;
  }

  private Variable parameter(Role role, String name, Type type) {
    Variable parameter = Variable.parameter(name, type);
    roles.put(parameter, role);
    return parameter;
  }

  private Routine child(Blocks.Lowered block, Type.Tagged payloadType, int slots) {
    Position at = block.source.at();
    List<Variable> head =
        List.of(
            parameter(Role.BATCH, "batch", Type.globalPointer(Type.Scalar.UINT)),
            parameter(Role.FIRST_PIECE, "first_piece", Type.Scalar.UINT),
            parameter(Role.PIECES, "pieces", Type.Scalar.UINT),
            parameter(Role.ITEMS, "items", Type.Scalar.UINT));
    List<Variable> buffers =
        IntStream.range(0, slots)
            .mapToObj(
                i -> parameter(Role.BUFFER, "buffer" + i, Type.globalPointer(Type.Scalar.CHAR)))
            .toList();
    List<Variable> locals =
        block.source.signature().parameters().stream()
            .map(
                local ->
                    parameter(
                        Role.LOCAL,
                        local.name(),
                        new Type.Pointer(new Type.Vector(Type.Scalar.LONG, 16).in(Space.LOCAL))))
            .toList();
    Variable place = Variable.automatic("sluice_place", Library.type(unit, "sluice_item"));
    Variable payload = Variable.automatic("sluice_payload", payloadType);
    List<Stmt> first =
        new ArrayList<>(
            List.of(
                declareContext(buffers, at),
                new Stmt.Declare(place, null),
                new Stmt.Declare(payload, null),
                Quote.stmt(
                    at,
                    "$0.task = sluice_enter_child($1, $2, $3, &$4, (uchar *)&$5, sizeof($6));",
                    blocks.context,
                    head.get(0),
                    head.get(1),
                    head.get(2),
                    place,
                    payload,
                    payloadType)));
    List<Expr> arguments = new ArrayList<>();
    for (Variable capture : block.captures) {
      Expr field =
          new Expr.Member(
              payload.ref(),
              payloadType.members().get(locals.size() + arguments.size()).name(),
              at);
      Relocation unpack = new Relocation(Quote.expr(at, "$0.bases", blocks.context), false);
      first.add(unpack.inside(field, Types.of(field)));
      arguments.add(
          capture.type().isPointer()
              ? new Expr.Cast(Type.globalPointer(capture.type().pointee()), unpack.of(field), at)
              : field);
    }
    for (int i = 0; i < locals.size(); i++) {
      arguments.add(
          new Expr.Cast(
              block.source.signature().parameters().get(i).type(), locals.get(i).ref(), at));
    }
    Unit linear = Rewriter.bottomUp(WorkGroupFunctions::linearBroadcast).unit(unit);
    // A later pass may give a kernel a form that only the host can launch.
    List<Stmt.Block> kernels = linear.kernels().stream().map(Routine::body).toList();
    Stmt.Block run =
        Lifting.inline(
            linear,
            new Stmt.Evaluate(Generated.call(block.name(), arguments, at)).asBlock(),
            node ->
                usesContext(node)
                    || kernels.contains(node)
                    || Suspension.needsHost(node)
                    || VirtualItems.isQuestion(node)
                    || (node instanceof Stmt.Declare && cooperates(node)));
    Variable failures = Variable.automatic("sluice_failures", Type.Scalar.INT);
    first.add(new Stmt.Declare(failures, Expr.number(0)));
    run =
        Lifting.replace(
            run, Suspension::needsHost, (call, out) -> withoutSuspension(call, out, failures));
    Stmt body =
        Stmt.of(
            Generated.concat(
                first, List.of(VirtualItems.from(Quote.expr(at, "&$0", place)).stmt(run))));
    return Portability.withLocalsOutermost(
        Routine.kernel(
            block.name() + "_child",
            Generated.concat(head, buffers, locals, List.of(queue)),
            body,
            at));
  }
}
