package dev.sluice.internal.compiler.bounds;

import static dev.sluice.internal.compiler.bounds.Guards.after;
import static dev.sluice.internal.compiler.bounds.Guards.guarded;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Constants;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Operator;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Space;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.bounds.Guards.Test;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.Quote;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Rewrites one routine for {@link BoundsChecks}. It follows each pointer's extent, and finds the
 * tests of each access.
 */
final class CheckedBody extends Rewriter {
  /** A rewritten pointer, and its extent once it has been evaluated. */
  private record Pointer(Expr value, Extent extent) {}

  private final BoundsChecks pass;
  private final Routine source;
  private final Set<Variable> escaping;
  private final SafeIndexes safe;
  private final Guards guards;
  private final Set<Variable> modified;

  /**
   * The parameters of a kernel that always point to the starts of their arguments, and so need no
   * shadows.
   */
  private final Map<Variable, Extent> fixed = new HashMap<>();

  private final Map<Variable, List<Variable>> shadows = new HashMap<>();
  private final List<Expr> buffers = new ArrayList<>();
  private List<Stmt> temporaries = new ArrayList<>();

  /**
   * The temporaries of one statement stand just before it, so that none seems to live across a
   * barrier.
   */
  private List<Stmt> ofStatement = new ArrayList<>();

  private int openBlocks;
  private final ObjectList objects;

  CheckedBody(BoundsChecks pass, Routine source) {
    this.pass = pass;
    this.source = source;
    escaping = Uses.escaping(source.body());
    safe = new SafeIndexes(source);
    guards = new Guards(pass, source);
    modified = Uses.modified(source.body());
    objects = new ObjectList(pass.objects);
  }

  private static boolean isData(Type type) {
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
        Extent extent = new Extent(parameter.ref(), bytes.ref(), name(parameter.name()));
        if (modified.contains(parameter)) {
          track(parameter, extent);
        } else {
          fixed.put(parameter, extent);
        }
        listed.addAll(listed(extent, parameter.type().pointee().space()));
        if (parameter.type().pointee().space() == Space.GLOBAL) {
          buffers.add(
              new Expr.Braces(
                  List.of(extent.start(), extent.bytes(), extent.name()), parameter.at()));
        }
      } else if (isData(parameter.type())) {
        shadows.put(parameter, Extent.shadows(parameter, Variable.Kind.PARAMETER));
        parameters.addAll(shadows.get(parameter));
      }
    }
    Stmt.Block body = block(source.body());
    return source
        .withSignature(source.name(), source.result(), parameters)
        .withBody(
            Stmt.of(
                Generated.concat(
                    Generated.concat(temporaries, objects.declaration(source.at()), listed),
                    body.statements())));
  }

  /** Returns the declaration of a kernel's list of buffers. */
  Stmt buffers() {
    Position at = source.at();
    Variable list =
        Variable.automatic(
            "sluice_list", Type.array(pass.buffers.type().pointee(), buffers.size() + 1));
    Expr last =
        new Expr.Braces(List.of(Extent.ANY.start(), Extent.ANY.bytes(), Extent.ANY.name()), at);
    return Stmt.of(
        List.of(
            new Stmt.Declare(list, new Expr.Braces(Generated.concat(buffers, List.of(last)), at)),
            new Stmt.Declare(pass.buffers, list.ref())));
  }

  /** The stack of a channel stage may move while it waits, and a block's is its own. */
  private boolean canList() {
    return openBlocks == 0 && !pass.inStages.contains(source.name());
  }

  private List<Stmt> listed(Extent extent, Space space) {
    return pass.listsObjects && canList() && space != Space.CONSTANT
        ? List.of(objects.add(extent, space))
        : List.of();
  }

  private List<Stmt> listed(Variable variable) {
    return escaping.contains(variable) && Layout.of(variable.type()).isPresent()
        ? listed(inside(variable.ref(), UnaryOperator.identity()).extent, variable.type().space())
        : List.of();
  }

  private Expr name(String name) {
    return Expr.number(pass.table.name(name));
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

  private Variable temporary(Type type) {
    Variable variable = Variable.automatic("sluice_held", Types.value(type));
    ofStatement.add(new Stmt.Declare(variable, null));
    return variable;
  }

  private Expr held(Expr value, Type type, List<Expr> steps) {
    if ((Constants.value(value).isPresent() && !type.isPointer())
        || (value instanceof Expr.Ref ref && fixed.containsKey(ref.variable()))) {
      return value;
    }
    Variable variable = temporary(type);
    steps.add(new Expr.Assign(Operator.ASSIGN, variable.ref(), value, value.at()));
    return variable.ref();
  }

  @Override
  public Stmt stmt(Stmt stmt) {
    List<Stmt> outer = ofStatement;
    ofStatement = new ArrayList<>();
    Stmt checked = checked(stmt);
    List<Stmt> own = ofStatement;
    ofStatement = outer;
    return own.isEmpty() ? checked : Stmt.of(Generated.concat(own, List.of(checked)));
  }

  private Stmt checked(Stmt stmt) {
    if (!(stmt instanceof Stmt.Declare declare)) {
      return stmt.map(this);
    }
    Variable variable = declare.variable();
    if (!variable.isPerCall()) {
      return stmt;
    }
    if (!isData(variable.type())
        || variable.type().space() == Space.LOCAL
        || escaping.contains(variable)
        || declare.initial() instanceof Expr.Braces) {
      List<Stmt> listing = listed(variable);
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
    if (expr instanceof Expr.Call call) {
      return pass.unit.isBuiltIn(call) ? builtIn(call) : withExtents(call);
    }
    Expr object = expr.written().orElse(expr);
    if (expr instanceof Expr.ValueQuery || ChannelCall.isConduit(Types.of(object))) {
      return expr instanceof Expr.ValueQuery ? expr : place(expr);
    }
    return !Uses.isObject(object) || object instanceof Expr.Ref
        ? expr.map(this)
        : Types.of(object).isArray() ? place(object) : access(expr, object);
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

  private Pointer pointer(Expr expr) {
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
      Variable either =
          temporary(
              Types.of(choice.otherwise()).pointee().space() == type.pointee().space()
                  ? type
                  : new Type.Pointer(type.pointee().in(Space.NONE)));
      Extent extent = Extent.in(track(either, Extent.NULL));
      return new Pointer(
          new Expr.Conditional(
              expr(choice.condition()),
              assigned(either.ref(), pointer(choice.then())),
              assigned(either.ref(), pointer(choice.otherwise())),
              at),
          extent);
    }
    return lookedUp(expr);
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
  private Expr replaced(Expr whole, Expr operand, Expr ready) {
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
  private Pointer inside(Expr lvalue, UnaryOperator<Expr> address) {
    if (lvalue instanceof Expr.Ref ref && Layout.of(ref.variable().type()).isPresent()) {
      return new Pointer(
          address.apply(lvalue),
          new Extent(
              ref.variable().type().isArray()
                  ? ref
                  : new Expr.Unary(Operator.ADDRESS, ref, ref.at()),
              Expr.number(Layout.required(ref.variable().type(), ref.at()).size()),
              name(ref.variable().name())));
    }
    if (lvalue instanceof Expr.Member member) {
      return inside(
          member.base(), base -> address.apply(new Expr.Member(base, member.name(), member.at())));
    }
    if (lvalue instanceof Expr.Index || lvalue instanceof Expr.Unary) {
      Expr base =
          lvalue instanceof Expr.Index index ? baseOf(index) : ((Expr.Unary) lvalue).operand();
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
    return unknown(address.apply(place(lvalue)));
  }

  private static Expr baseOf(Expr.Index index) {
    return Types.isAddress(Types.of(index.index())) ? index.index() : index.base();
  }

  /**
   * A pointer from memory, from a helper or from a number gets the extent of the buffer or variable
   * that it lies in.
   */
  private Pointer lookedUp(Expr expr) {
    Type type = Types.of(expr);
    if (type.isPointer()
        && type.pointee().space() != Space.GLOBAL
        && type.pointee().space() != Space.CONSTANT
        && canList()) {
      return amongObjects(expr, type);
    }
    if (!type.isPointer() || type.pointee().space() != Space.GLOBAL || openBlocks > 0) {
      return expr instanceof Expr.Literal ? new Pointer(expr, Extent.ANY) : unknown(expr(expr));
    }
    List<Expr> steps = new ArrayList<>();
    Expr value = held(expr(expr), type, steps);
    Expr entry =
        held(
            Generated.call(
                "sluice_buffer_of", List.of(value, pass.buffers.ref(), pass.slot.ref()), expr.at()),
            new Type.Pointer(pass.buffers.type().pointee().qualified(Space.NONE, Set.of("const"))),
            steps);
    return new Pointer(
        after(steps, value),
        new Extent(
            Quote.expr(expr.at(), "($0)$1->start", type.unqualified(), entry),
            Quote.expr(expr.at(), "$0->bytes", entry),
            Quote.expr(expr.at(), "$0->name", entry)));
  }

  private Pointer amongObjects(Expr expr, Type type) {
    pass.needsObjects = true;
    Position at = expr.at();
    List<Expr> steps = new ArrayList<>();
    Expr value = held(expr(expr), type, steps);
    Expr entry =
        held(
            Quote.expr(
                at,
                "sluice_object_of((ulong)$0, $1, $2)",
                value,
                ObjectList.spaceOf(value),
                pass.objects),
            pass.objects.type().pointee().unqualified(),
            steps);
    Type bytes =
        new Type.Pointer(
            Type.Scalar.CHAR.qualified(type.pointee().space(), Set.of("const", "volatile")));
    return new Pointer(
        after(steps, value),
        new Extent(
            Quote.expr(at, "($0)$1 - ((ulong)$1 - $2.start)", bytes, value, entry),
            Quote.expr(at, "$0.bytes", entry),
            Quote.expr(at, "$0.name", entry)));
  }

  private Pointer unknown(Expr pointer) {
    pass.table.warn(
        pointer
            .at()
            .diagnostic(
                Diagnostic.Severity.WARNING,
                "accesses through this pointer are not checked, as Sluice cannot tell what it"
                    + " points into",
                "keep the pointer in a variable or a parameter whose address is not taken"));
    return new Pointer(pointer, Extent.ANY);
  }

  private Expr withExtents(Expr.Call call) {
    List<Routine> callees = pass.unit.callees(call);
    Routine callee =
        callees.stream()
            .filter(BoundsChecks::isUsers)
            .filter(
                one ->
                    one.parameters().size() == call.arguments().size()
                        && (callees.size() == 1
                            || IntStream.range(0, call.arguments().size())
                                .allMatch(
                                    i ->
                                        one.parameters().get(i).type().isPointer()
                                            == Types.isAddress(Types.of(call.argument(i))))))
            .findFirst()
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
      arguments.add(
          Types.isAddress(given) && argument.value.contains(node -> node instanceof Expr.Assign)
              ? held(argument.value, given, steps)
              : argument.value);
      Variable like = callees.size() == 1 ? parameter : parameter.asParameter(Types.value(given));
      extents.addAll(
          callee.isKernel()
              ? List.of(
                  Quote.expr(
                      call.at(),
                      "$0 - ((ulong)$1 - (ulong)$2)",
                      argument.extent.bytes(),
                      arguments.get(i),
                      argument.extent.start()))
              : argument.extent.fitting(Extent.shadows(like, Variable.Kind.PARAMETER)));
    }
    return after(steps, call.with(call.name(), Generated.concat(arguments, extents)));
  }

  /**
   * Returns an lvalue whose operands the steps have evaluated, and adds the tests that it needs.
   */
  private Expr path(Expr lvalue, boolean writes, List<Expr> steps, List<Test> tests) {
    Position at = lvalue.at();
    if (lvalue instanceof Expr.Member member) {
      return new Expr.Member(path(member.base(), writes, steps, tests), member.name(), at);
    }
    if (lvalue instanceof Expr.Ref || !Uses.isObject(lvalue)) {
      return expr(lvalue);
    }
    Expr base =
        lvalue instanceof Expr.Index index ? baseOf(index) : ((Expr.Unary) lvalue).operand();
    Expr given =
        lvalue instanceof Expr.Index index
            ? base.equals(index.base()) ? index.index() : index.base()
            : Expr.number(0);
    Type type = Types.of(base);
    long length = BoundsChecks.checkedLength(base).orElse(-1);
    if (length >= 0) {
      Expr array = path(base, writes, steps, tests);
      boolean isSafe = safe.isBelow(given, length);
      Expr index =
          isSafe && Uses.isArithmetic(given) ? given : held(expr(given), Type.Scalar.LONG, steps);
      if (!isSafe) {
        tests.add(
            new Test(
                Quote.expr(at, "sluice_below($0, $1)", index, length),
                guards.note(
                    at,
                    writes,
                    name(Printer.expr(base)),
                    index,
                    Expr.number(length),
                    Expr.number(1))));
      }
      return new Expr.Index(array, index, at);
    }
    Pointer pointer = pointer(base);
    if (!Types.isAddress(type)) {
      return replaced(lvalue, base, pointer.value);
    }
    Expr start = held(pointer.value, type, steps);
    Expr index = held(expr(given), Type.Scalar.LONG, steps);
    tests.add(
        guards.within(start, pointer.extent, index, Expr.number(1), type.pointee(), at, writes));
    return new Expr.Index(start, index, at);
  }

  private Expr access(Expr whole, Expr object) {
    List<Expr> steps = new ArrayList<>();
    List<Test> tests = new ArrayList<>();
    Expr place = path(object, whole.written().isPresent(), steps, tests);
    Expr done =
        whole instanceof Expr.Step step
            ? new Expr.Step(step.op(), step.prefix(), place, step.at())
            : place;
    if (whole instanceof Expr.Assign assign) {
      // The value may hold a barrier or a channel call, which must happen in any case.
      Type type = Types.of(assign.op() == Operator.ASSIGN ? object : assign.value());
      Expr value = expr(assign.value());
      if (!tests.isEmpty()
          && Layout.of(type).isPresent()
          && (object.contains(node -> Uses.calls(node, name -> true))
              || value.contains(
                  node ->
                      node instanceof Expr.Call
                          || node instanceof Expr.Step
                          || node instanceof Expr.Assign))) {
        // It comes before the place, as it does without checks.
        value = held(value, type, steps.subList(0, 0));
      }
      done = new Expr.Assign(assign.op(), place, value, assign.at());
    }
    return tests.isEmpty() && steps.isEmpty()
        ? done
        : guarded(steps, tests, done, Types.of(object));
  }

  private Expr builtIn(Expr.Call call) {
    boolean copies = call.is(BuiltIn.Family.ASYNC_COPY);
    boolean stores = call.is(BuiltIn.VSTORE) || call.is(BuiltIn.VSTORE_HALF);
    boolean moves = stores || call.is(BuiltIn.VLOAD) || call.is(BuiltIn.VLOAD_HALF);
    boolean touches =
        moves
            || copies
            || call.builtIn().isAtomic()
            || call.is(BuiltIn.Family.PURE)
            || call.is(BuiltIn.Family.PIPE)
            || call.is(BuiltIn.Family.CHANNEL);
    List<Integer> pointers =
        IntStream.range(0, call.arguments().size())
            .boxed()
            .filter(i -> touches && isData(Types.value(Types.of(call.argument(i)))))
            .filter(
                i ->
                    moves
                        || copies
                        || !(call.argument(i) instanceof Expr.Unary address
                            && address.operand() instanceof Expr.Ref))
            .toList();
    if (pointers.isEmpty()) {
      return call.map(this);
    }
    List<Expr> steps = new ArrayList<>();
    List<Expr> arguments = new ArrayList<>();
    Map<Integer, Extent> extents = new HashMap<>();
    for (int i = 0; i < call.arguments().size(); i++) {
      Type type = Types.of(call.argument(i));
      Pointer argument =
          pointers.contains(i)
              ? pointer(call.argument(i))
              : new Pointer(expr(call.argument(i)), Extent.ANY);
      extents.put(i, argument.extent);
      arguments.add(
          Layout.of(Types.value(type)).isPresent()
                  && !ChannelCall.isConduit(type)
                  && !(argument.value instanceof Expr.Name)
              ? held(argument.value, type, steps)
              : argument.value);
    }
    List<Test> tests = new ArrayList<>();
    for (int i : pointers) {
      Type element = Types.of(call.argument(i)).pointee();
      int width = moves ? Builtins.width(call) : 1;
      Expr index =
          moves
              ? Quote.expr(call.at(), "(ulong)$0 * $1", arguments.get(i - 1), Builtins.stride(call))
              : Expr.number(0);
      Expr count =
          !copies
              ? Expr.number(width)
              : call.is(BuiltIn.ASYNC_WORK_GROUP_STRIDED_COPY) && element.space() == Space.GLOBAL
                  ? Quote.expr(
                      call.at(), "$0 ? ($0 - 1) * $1 + 1 : 0", arguments.get(2), arguments.get(3))
                  : arguments.get(2);
      boolean writes =
          copies
              ? i == 0
              : moves ? stores : !call.is(BuiltIn.ATOMIC_LOAD) && !call.builtIn().sends();
      tests.add(
          guards.within(
              arguments.get(i),
              Objects.requireNonNull(extents.get(i)),
              index,
              count,
              element,
              call.at(),
              writes));
    }
    if (copies) {
      // All work-items must make the call, so a bad copy becomes an empty one.
      arguments.set(2, guarded(List.of(), tests, arguments.get(2), Type.Scalar.SIZE_T));
      return after(steps, call.with(call.name(), arguments));
    }
    boolean isVoid =
        stores
            || Stream.of(
                    BuiltIn.ATOMIC_STORE,
                    BuiltIn.ATOMIC_INIT,
                    BuiltIn.ATOMIC_FLAG_CLEAR,
                    BuiltIn.READ_PIPE_BLOCK,
                    BuiltIn.WRITE_PIPE_BLOCK)
                .anyMatch(call::is);
    return guarded(
        steps,
        tests,
        call.with(call.name(), arguments),
        isVoid ? Type.Scalar.VOID : Types.of(call));
  }
}
