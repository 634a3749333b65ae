package dev.sluice.internal.compiler.bounds;

import static dev.sluice.internal.compiler.bounds.Guards.after;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.PrivateMemory;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Rewrites one routine for {@link BoundsChecks}. It follows each pointer's extent. */
final class CheckedBody extends Holding {
  /** A rewritten pointer, and its extent once it has been evaluated. */
  record Pointer(Expr value, Extent extent) {}

  private final BoundsChecks pass;
  private final Routine source;
  private final Set<Variable> escaping;
  private final Set<Variable> unlisted;
  private final SafeIndexes safe;
  private final Guards guards;
  private final Set<Variable> modified;
  final Set<Expr.Assign> directCopies;

  /**
   * The parameters of a kernel that always point to the starts of their arguments, and so need no
   * shadows.
   */
  private final Map<Variable, Extent> fixed = new HashMap<>();

  private final Map<Variable, List<Variable>> shadows = new HashMap<>();

  /** The entries of a kernel's list of buffers. */
  final List<Expr> buffers = new ArrayList<>();

  private List<Stmt> temporaries = new ArrayList<>();

  private final CheckedCalls calls;
  private final PointerLookup lookup;
  private int openBlocks;
  private final ObjectList objects;

  CheckedBody(BoundsChecks pass, Routine source) {
    this.pass = pass;
    this.source = source;
    escaping = Uses.escaping(source.body());
    unlisted = new HashSet<>(escaping);
    safe = new SafeIndexes(source);
    guards = new Guards(pass, source);
    modified = Uses.modified(source.body());
    directCopies = pass.shadows == null ? PrivateMemory.directCopies(source.body()) : Set.of();
    objects = new ObjectList(pass.objects);
    lookup = new PointerLookup(pass, this);
    calls = new CheckedCalls(this, guards, pass.shadows);
  }

  static boolean isData(Type type) {
    return type.isPointer() && !ChannelCall.isConduit(type);
  }

  Routine routine() {
    List<Variable> parameters = new ArrayList<>(source.parameters());
    List<Stmt> listed = new ArrayList<>();
    for (int i = 0; i < source.parameters().size(); i++) {
      Variable parameter = source.parameters().get(i);
      listed.addAll(listed(parameter));
      if (isData(parameter.type()) && source.isKernel()) {
        Variable bytes = Variable.parameter(BoundsChecks.BYTES + i, Type.Scalar.ULONG);
        parameters.add(bytes);
        boolean isCalled = pass.calledKernels.contains(source.name());
        Extent extent = Extent.ofArgument(parameter, bytes, name(parameter), isCalled);
        if (isCalled || modified.contains(parameter)) {
          track(parameter, extent);
        } else {
          fixed.put(parameter, extent);
        }
        listed.addAll(listed(extent, parameter.type().pointee().space()));
        if (parameter.type().pointee().space() == Space.GLOBAL) {
          buffers.add(extent.entry(parameter.at()));
        }
      } else if (isData(parameter.type())) {
        shadows.put(parameter, Extent.shadows(parameter, Variable.Kind.PARAMETER));
        parameters.addAll(shadows.get(parameter));
      }
    }
    Stmt.Block body = block(source.body());
    if (pass.listsObjects) {
      ObjectList.incomplete(source, escaping, unlisted)
          .forEach(space -> listed.addAll(listed(Extent.any(name(source.name())), space)));
    }
    return source
        .withSignature(source.name(), source.result(), parameters)
        .withBody(
            Stmt.of(
                Generated.concat(
                    Generated.concat(temporaries, objects.declaration(source.at()), listed),
                    body.statements())));
  }

  /** The stack of a channel stage may move while it waits, and a block's is its own. */
  boolean canList() {
    return !isInBlock() && !pass.inStages.contains(source.name());
  }

  /** Returns whether a generic pointer can be asked for its space. */
  boolean keepsSpaces() {
    return !pass.inResumed.contains(source.name());
  }

  boolean isInBlock() {
    return openBlocks > 0;
  }

  private List<Stmt> listed(Extent extent, Space space) {
    return pass.listsObjects && canList() && space != Space.CONSTANT
        ? List.of(objects.add(extent, space))
        : List.of();
  }

  private List<Stmt> listed(Variable variable) {
    return Layout.of(variable.type()).isPresent() && canList() && unlisted.remove(variable)
        ? listed(inside(variable.ref(), UnaryOperator.identity()).extent, variable.type().space())
        : List.of();
  }

  Expr name(String name) {
    return Expr.number(pass.table.name(name));
  }

  Expr name(Variable variable) {
    return Expr.number(pass.table.name(variable));
  }

  private List<Variable> track(Variable pointer, Extent first) {
    List<Variable> own = Extent.shadows(pointer, Variable.Kind.AUTOMATIC);
    IntStream.range(0, own.size())
        .forEach(i -> temporaries.add(new Stmt.Declare(own.get(i), first.fitting(own).get(i))));
    shadows.put(pointer, own);
    return own;
  }

  /** A pointer whose address is taken may change unseen, so it counts as one in memory. */
  private Optional<List<Variable>> shadowsOf(Expr pointer) {
    return Optional.ofNullable(
        pointer instanceof Expr.Ref ref && !escaping.contains(ref.variable())
            ? shadows.get(ref.variable())
            : null);
  }

  @Override
  Expr held(Expr value, Type type, List<Expr> steps) {
    return value instanceof Expr.Ref ref && fixed.containsKey(ref.variable())
        ? value
        : super.held(value, type, steps);
  }

  @Override
  Stmt rewritten(Stmt stmt) {
    if (!(stmt instanceof Stmt.Declare declare)) {
      return stmt.map(this);
    }
    Variable variable = declare.variable();

    if (!isData(variable.type())
        || variable.type().space() == Space.LOCAL
        || escaping.contains(variable)
        || declare.initial() instanceof Expr.Braces) {
      List<Stmt> listing =
          Generated.concat(
              listed(variable),
              pass.shadows == null
                  ? List.of()
                  : pass.shadows.declared(variable).<Stmt>map(Stmt.Evaluate::new).stream()
                      .toList());
      return listing.isEmpty()
          ? stmt.map(this)
          : Stmt.of(Generated.concat(List.of(stmt.map(this)), listing));
    }
    List<Variable> own = track(variable, Extent.NULL);
    if (declare.initial() == null) {
      return stmt;
    }
    Pointer first = pointer(declare.initial());
    return Stmt.of(
        Generated.concat(
            List.of(new Stmt.Declare(variable, first.value, declare.at())),
            first.extent.into(own).stream().map(Stmt.Evaluate::new).toList()));
  }

  @Override
  public Expr expr(Expr expr) {
    if (expr instanceof Expr.Closure block) {
      List<Stmt> outer = temporaries;
      temporaries = new ArrayList<>();
      openBlocks++;
      Stmt.Block body = block(block.body());
      openBlocks--;
      Expr checked =
          new Expr.Closure(
              block.signature(),
              Stmt.of(Generated.concat(temporaries, body.statements())).asBlock(),
              block.at());
      temporaries = outer;
      return checked;
    }
    if (expr instanceof Expr.Assign assign
        && assign.op() == Operator.ASSIGN
        && shadowsOf(assign.target()).isPresent()) {
      return assigned(assign.target(), pointer(assign.value()));
    }
    if (expr instanceof Expr.Unary address && address.op() == Operator.ADDRESS) {
      return new Expr.Unary(Operator.ADDRESS, place(address.operand()), address.at());
    }
    if (expr instanceof Expr.Cast cast
        && cast.type().isVoid()
        && cast.operand() instanceof Expr.Ref) {
      return expr;
    }
    if (expr instanceof Expr.Call call) {
      return pass.unit.isBuiltIn(call) ? calls.checked(call) : withExtents(call);
    }
    Expr object = expr.written().orElse(expr);
    if (expr instanceof Expr.ValueQuery || ChannelCall.isConduit(Types.of(object))) {
      return expr instanceof Expr.ValueQuery ? expr : place(expr);
    }
    boolean isPlainVariable =
        object instanceof Expr.Ref ref
            && (pass.shadows == null || !pass.shadows.watches(ref.variable()));
    return !Uses.isObject(object) || isPlainVariable
        ? expr.map(this)
        : Types.of(object).isArray()
            ? place(object)
            : new CheckedAccess(this, pass, guards, safe, expr, object).checked();
  }

  private Expr assigned(Expr target, Pointer value) {
    return after(
        Generated.concat(
            List.of(new Expr.Assign(Operator.ASSIGN, target, value.value, target.at())),
            value.extent.into(shadowsOf(target).orElseThrow())),
        target);
  }

  /** Rewrites an lvalue that is not itself read or written. */
  private Expr place(Expr lvalue) {
    return lvalue instanceof Expr.Member member
        ? new Expr.Member(place(member.base()), member.name(), member.at())
        : lvalue.map(this);
  }

  Pointer pointer(Expr expr) {
    Position at = expr.at();
    if (Constants.isNull(expr)) {
      return new Pointer(expr, Extent.NULL);
    }
    if (expr instanceof Expr.Ref ref
        && fixed.containsKey(ref.variable())
        && !escaping.contains(ref.variable())) {
      return new Pointer(expr, fixed.get(ref.variable()));
    }
    Optional<List<Variable>> own = shadowsOf(expr.written().orElse(expr));
    if (own.isPresent()) {
      return new Pointer(expr(expr), Extent.in(own.get()));
    }
    if (expr instanceof Expr.Unary address && address.op() == Operator.ADDRESS) {
      return inside(address.operand(), lvalue -> new Expr.Unary(Operator.ADDRESS, lvalue, at));
    }
    if (Uses.isObject(expr) && Types.of(expr).isArray()) {
      return inside(expr, lvalue -> lvalue);
    }
    Optional<Expr> carrier = carrier(expr);
    if (carrier.isPresent()) {
      Pointer inner = pointer(carrier.get());
      return new Pointer(replaced(expr, carrier.get(), inner.value), inner.extent);
    }
    if (expr instanceof Expr.Conditional choice && Types.of(expr).isPointer()) {
      Type type = Types.of(expr);
      Type common =
          Types.of(choice.otherwise()).pointee().space() == type.pointee().space()
              ? type
              : new Type.Pointer(type.pointee().in(Space.NONE));
      List<Variable> shared = track(Variable.automatic("sluice_either", common), Extent.NULL);
      UnaryOperator<Expr> arm =
          given -> {
            Pointer chosen = pointer(given);
            List<Expr> steps = new ArrayList<>();
            Expr value =
                held(
                    chosen.value,
                    common.pointee().bare().equals(Type.UNKNOWN) ? Types.of(given) : common,
                    steps);
            return after(Generated.concat(steps, chosen.extent.into(shared)), value);
          };
      return new Pointer(
          new Expr.Conditional(
              expr(choice.condition()),
              arm.apply(choice.then()),
              arm.apply(choice.otherwise()),
              at),
          Extent.in(shared));
    }
    return lookup.lookedUp(expr);
  }

  /** Returns the operand whose extent a pointer keeps. */
  private static Optional<Expr> carrier(Expr expr) {
    List<Expr> operands =
        expr instanceof Expr.Binary pair
            ? pair.op() == Operator.COMMA
                ? List.of(pair.right())
                : List.of(pair.left(), pair.right())
            : expr instanceof Expr.Cast cast
                ? List.of(cast.operand())
                : expr.is(BuiltIn.Family.SPACE) ? ((Expr.Call) expr).arguments() : List.of();
    return operands.stream().filter(operand -> Types.isAddress(Types.of(operand))).findFirst();
  }

  /** Rewrites the operands of an expression, one of which is ready. */
  Expr replaced(Expr whole, Expr operand, Expr ready) {
    return whole.map(
        new Rewriter() {
          @Override
          @SuppressWarnings("ReferenceEquality") // An equal operand may stand beside it.
          public Expr expr(Expr part) {
            return part == operand ? ready : CheckedBody.this.expr(part);
          }
        });
  }

  /** Returns a pointer into the object of which an lvalue is a part. */
  Pointer inside(Expr lvalue, UnaryOperator<Expr> address) {
    if (lvalue instanceof Expr.Ref ref && Layout.of(ref.variable().type()).isPresent()) {
      return new Pointer(
          address.apply(lvalue),
          new Extent(
              ref.variable().type().isArray()
                  ? ref
                  : new Expr.Unary(Operator.ADDRESS, ref, ref.at()),
              Expr.number(Layout.required(ref.variable().type(), ref.at()).size()),
              name(ref.variable())));
    }
    if (lvalue instanceof Expr.Member member) {
      return inside(
          member.base(), base -> address.apply(new Expr.Member(base, member.name(), member.at())));
    }
    if (lvalue instanceof Expr.Index || lvalue instanceof Expr.Unary) {
      Expr base =
          lvalue instanceof Expr.Index index ? index.base() : ((Expr.Unary) lvalue).operand();
      Pointer inner = pointer(base);
      return new Pointer(address.apply(replaced(lvalue, base, inner.value)), inner.extent);
    }
    Optional<Layout> layout = Layout.of(Types.of(lvalue));
    if (Types.of(lvalue).isStruct() && layout.isPresent() && !(lvalue instanceof Expr.Cast)) {
      // A struct that is only a value, such as a call's result, has no address until it is held.
      List<Expr> steps = new ArrayList<>();
      Expr whole = held(expr(lvalue), Types.of(lvalue), steps);
      return new Pointer(
          after(steps, address.apply(whole)),
          new Extent(
              new Expr.Unary(Operator.ADDRESS, whole, lvalue.at()),
              Expr.number(layout.get().size()),
              name(Printer.expr(lvalue))));
    }
    return lookup.unknown(address.apply(place(lvalue)));
  }

  /** Returns the arguments that are pointers where an overload takes none, or the reverse. */
  private static Stream<Expr> misfits(Routine overload, Expr.Call call) {
    return IntStream.range(0, call.arguments().size())
        .filter(
            i ->
                overload.parameters().get(i).type().isPointer()
                    != Types.isAddress(Types.of(call.argument(i))))
        .mapToObj(call::argument);
  }

  private Expr withExtents(Expr.Call call) {
    List<Routine> callees = pass.unit.callees(call);
    Routine callee =
        callees.stream()
            .filter(BoundsChecks::isUsers)
            .filter(one -> one.parameters().size() == call.arguments().size())
            .filter(one -> callees.size() == 1 || misfits(one, call).allMatch(Constants::isNull))
            .min(Comparator.comparingLong(one -> misfits(one, call).count()))
            .orElse(null);
    if (callee == null) {
      return call.map(this);
    }
    List<Expr> steps = new ArrayList<>();
    List<Expr> arguments = new ArrayList<>();
    List<Expr> extents = new ArrayList<>();
    for (int i = 0; i < call.arguments().size(); i++) {
      Variable parameter = callee.parameters().get(i);
      Type given = Types.of(call.argument(i));
      if (!isData(parameter.type())) {
        arguments.add(expr(call.argument(i)));
        continue;
      }
      Pointer argument = pointer(call.argument(i));
      // The size that a kernel takes names the pointer again.
      boolean holds =
          callee.isKernel() || argument.value.contains(node -> node instanceof Expr.Assign);
      arguments.add(
          Types.isAddress(given) && holds ? held(argument.value, given, steps) : argument.value);
      Variable like =
          callees.size() == 1 || !Types.isAddress(given)
              ? parameter
              : parameter.asParameter(Types.value(given));
      extents.addAll(
          callee.isKernel()
              ? List.of(argument.extent.packed(arguments.get(i)))
              : argument.extent.fitting(Extent.shadows(like, Variable.Kind.PARAMETER)));
    }
    return after(steps, call.with(call.name(), Generated.concat(arguments, extents)));
  }
}
