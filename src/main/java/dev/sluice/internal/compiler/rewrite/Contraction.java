package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Makes floating-point contraction explicit, and turns the compiler's own off. A compiler contracts
 * by the shape of the code, so two forms of one stage would else round differently. The rule is
 * C's: a product that is an operand of a sum, in one expression.
 */
public final class Contraction extends Rewriter {
  /** The function that contracts on a CPU, where {@code fma} may be a slow call. */
  public static final String FUNCTION = "sluice_contracted";

  private static final Pattern OFF =
      Pattern.compile(".*FP_CONTRACT.*OFF|clang\\s+fp\\b.*\\bcontract\\s*\\(\\s*off\\s*\\).*");

  /** The pragmas that one at the top of the program replaces. */
  private static final Pattern DROPPED =
      Pattern.compile(".*FP_CONTRACT.*|clang\\s+fp\\b.*\\bcontract\\s*\\(\\s*(on|fast)\\s*\\).*");

  /** The pragmas that let a compiler round otherwise than the source says, or forbid that. */
  private static final Pattern ON_PRECISION =
      Pattern.compile(
          "float_control\\s*\\(\\s*precise\\b.*|clang\\s+fp\\b.*\\b(reassociate|reciprocal)\\b.*");

  /** Those that forbid it. */
  private static final Pattern STRICT =
      Pattern.compile(
          "float_control\\s*\\(\\s*precise\\s*(,\\s*(on|push)\\b|\\)).*"
              + "|clang\\s+fp\\b.*\\b(reassociate|reciprocal)\\s*\\(\\s*off\\s*\\).*");

  /** The pragmas that ask for other results than OpenCL's, so that no default can replace them. */
  private static final Pattern OTHER_RESULTS =
      Pattern.compile(
          "clang\\s+fp\\b.*\\beval_method\\s*\\(\\s*(double|extended)\\b.*"
              + "|STDC\\s+FENV_ROUND\\s+FE_(UPWARD|DOWNWARD|TOWARDZERO|TONEARESTFROMZERO)");

  private final boolean hasFastFma;
  private final Set<Type> types = new LinkedHashSet<>();

  /** A sum or a difference of a product and an addend, whose types are known. */
  private record MultiplyAdd(
      Type type,
      Expr left,
      Expr right,
      Expr addend,
      boolean subtracts,
      boolean productIsFirst,
      Position at) {
    static Optional<MultiplyAdd> of(Expr.Binary sum) {
      boolean subtracts = sum.op() == Operator.SUBTRACT;
      if ((!subtracts && sum.op() != Operator.ADD)
          || !(isProduct(sum.left()) || isProduct(sum.right()))) {
        return Optional.empty();
      }
      Type type = Types.of(sum).bare();
      if (type.scalar() != Type.Scalar.FLOAT && type.scalar() != Type.Scalar.DOUBLE) {
        return Optional.empty();
      }
      boolean first = isProduct(sum.left()) && Types.same(Types.of(sum.left()), type);
      Expr product = first ? sum.left() : sum.right();
      Expr addend = first ? sum.right() : sum.left();
      if (!isProduct(product) || !Types.same(Types.of(product), type)) {
        return Optional.empty();
      }
      Expr.Binary factors = (Expr.Binary) product;
      return Stream.of(factors.left(), factors.right(), addend)
              .anyMatch(operand -> Types.of(operand).equals(Type.UNKNOWN))
          ? Optional.empty()
          : Optional.of(
              new MultiplyAdd(
                  type, factors.left(), factors.right(), addend, subtracts, first, sum.at()));
    }

    MultiplyAdd with(Expr newLeft, Expr newRight, Expr newAddend) {
      return new MultiplyAdd(type, newLeft, newRight, newAddend, subtracts, productIsFirst, at);
    }
  }

  private Contraction(boolean hasFastFma) {
    this.hasFastFma = hasFastFma;
  }

  /** Contracts nothing if any part of the program turns contraction off. */
  public static Unit explicit(Unit unit, boolean hasFastFma) {
    Contraction pass = new Contraction(hasFastFma);
    Unit plain = withoutPragmas(isOffAnywhere(unit) ? unit : unit.mapRoutines(pass::routine));
    return turnedOff(withFunctions(withOnePrecision(plain), pass.types));
  }

  /**
   * Turns contraction off in all of a program if any part does, since code that moves would leave
   * the reach of its pragma. For the same reason, the pragmas on precision go: see {@link
   * #asksForPrecision}.
   */
  public static Unit offEverywhereOrNowhere(Unit unit) {
    return withOnePrecision(isOffAnywhere(unit) ? turnedOff(withoutPragmas(unit)) : unit);
  }

  /**
   * Returns whether a pragma exempts some code from the options that relax arithmetic. A program
   * that loses such a pragma must be built without those options.
   */
  public static boolean asksForPrecision(Unit unit) {
    return isAnywhere(unit, STRICT);
  }

  private static Unit withOnePrecision(Unit unit) {
    List<Stmt.Pragma> pragmas = pragmas(unit);
    for (Stmt.Pragma pragma : pragmas) {
      if (isPragma(pragma, OTHER_RESULTS)) {
        throw pragma
            .at()
            .error(
                "Sluice must rearrange this program, and cannot keep '#pragma "
                    + pragma.text()
                    + "'",
                "use casts or conversions instead");
      }
    }
    if (pragmas.stream().noneMatch(pragma -> isPragma(pragma, ON_PRECISION))) {
      return unit;
    }
    List<Unit.Item> items = new ArrayList<>();
    for (Unit.Item item : withoutInBodies(unit, ON_PRECISION).items()) {
      if (!(item instanceof Stmt.Pragma pragma && isPragma(item, ON_PRECISION))) {
        items.add(item);
      } else if (pragma.text().contains("push")) {
        items.add(new Stmt.Pragma("float_control(push)", pragma.at()));
      }
    }
    return new Unit(items);
  }

  private static boolean isOffAnywhere(Unit unit) {
    return isAnywhere(unit, OFF);
  }

  private static boolean isAnywhere(Unit unit, Pattern text) {
    return pragmas(unit).stream().anyMatch(pragma -> isPragma(pragma, text));
  }

  private static List<Stmt.Pragma> pragmas(Unit unit) {
    List<Stmt.Pragma> pragmas = new ArrayList<>(unit.all(Stmt.Pragma.class));
    unit.routines().forEach(routine -> pragmas.addAll(routine.body().all(Stmt.Pragma.class)));
    return pragmas;
  }

  private static boolean isPragma(Object node, Pattern text) {
    return node instanceof Stmt.Pragma pragma && text.matcher(pragma.text()).matches();
  }

  private static Unit withoutPragmas(Unit unit) {
    return withoutInBodies(unit, DROPPED).without(item -> isPragma(item, DROPPED));
  }

  private static Unit withoutInBodies(Unit unit, Pattern text) {
    return new Rewriter() {
      @Override
      public Stmt stmt(Stmt stmt) {
        // The pragma in FUNCTION must stay.
        return isPragma(stmt, text) && !stmt.at().file().isShipped()
            ? Stmt.nothing()
            : stmt.map(this);
      }
    }.unit(unit);
  }

  private static Unit turnedOff(Unit unit) {
    return unit.with(
        List.of(new Stmt.Pragma("OPENCL FP_CONTRACT OFF", Position.GENERATED)), List.of());
  }

  /** Adds the {@link #FUNCTION} for some types. */
  public static Unit withFunctions(Unit unit, Collection<Type> types) {
    return Library.addFirst(
        unit,
        types.stream()
            .flatMap(
                type ->
                    Library.shipped("contraction.cl", Map.of("T", Printer.type(type)))
                        .items()
                        .stream())
            .toList());
  }

  /** Effects must not decide what is contracted, since bounds checks add and move some. */
  @Override
  public Expr expr(Expr original) {
    Expr expr = original.map(this);
    if (expr instanceof Expr.Binary sum) {
      return MultiplyAdd.of(sum).map(this::inOrder).orElse(expr);
    }
    if (expr instanceof Expr.Assign assign) {
      return MultiplyAdd.of(
              new Expr.Binary(assign.op(), assign.target(), assign.value(), assign.at()))
          .map(sum -> acts(sum.addend) ? spelledOut(sum) : update(sum))
          .orElse(expr);
    }
    return expr;
  }

  /** A call evaluates the factors first, which must not change the order of two effects. */
  private Expr inOrder(MultiplyAdd sum) {
    return !sum.productIsFirst && acts(sum.addend) && (acts(sum.left) || acts(sum.right))
        ? Updates.after(sum.addend, addend -> call(sum.with(sum.left, sum.right, addend)))
        : call(sum);
  }

  private Expr spelledOut(MultiplyAdd sum) {
    return Updates.after(
        sum.left,
        left ->
            Updates.spelledOut(
                sum.addend, sum.right, (place, right) -> update(sum.with(left, right, place))));
  }

  private Expr update(MultiplyAdd sum) {
    return new Expr.Assign(Operator.ASSIGN, sum.addend, call(sum), sum.at);
  }

  private Expr call(MultiplyAdd sum) {
    if (!hasFastFma) {
      types.add(sum.type);
    }
    return new Expr.Call(
        hasFastFma ? "fma" : FUNCTION,
        List.of(
            operand(sum.type, sum.left, sum.subtracts && !sum.productIsFirst),
            operand(sum.type, sum.right, false),
            operand(sum.type, sum.addend, sum.subtracts && sum.productIsFirst)),
        sum.type,
        sum.at);
  }

  private static Expr operand(Type type, Expr expr, boolean negated) {
    Expr typed = Generated.converted(expr, type);
    return negated ? new Expr.Unary(Operator.NEGATE, typed, expr.at()) : typed;
  }

  /** A product of constants is folded, and may stand where no call may. */
  public static boolean isProduct(Expr expr) {
    return expr instanceof Expr.Binary binary
        && binary.op() == Operator.MULTIPLY
        && Uses.varies(expr);
  }

  private static boolean acts(Expr expr) {
    return expr.contains(
        node ->
            node instanceof Expr part
                && (part.written().isPresent()
                    || (part instanceof Expr.Call call
                        && !Builtins.isPure(call)
                        && !call.name().equals(FUNCTION)
                        && !call.is(BuiltIn.Family.WORK_ITEM))));
  }
}
