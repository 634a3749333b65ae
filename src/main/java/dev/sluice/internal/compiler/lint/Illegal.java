package dev.sluice.internal.compiler.lint;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Node;
import dev.sluice.internal.compiler.ast.Prototype;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Operator;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.type.Diagnostic;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds what every driver refuses, for when no driver is there to say so. What Sluice cannot type
 * passes.
 */
public final class Illegal {
  /**
   * Names that some driver may declare: reserved ones, those of vendors, and rarely used parts of
   * the standard.
   */
  private static final Pattern DRIVERS_OWN =
      Pattern.compile(
          "(_|cl_|CL_|CLK_|FP_|FLT_|DBL_|HALF_|ATOMIC_|memory_(order|scope)_|amd_|intel_|arm_|qcom_|img_|ihc_|bitfield_|dot_(acc|4x8)|get_kernel_).*"
              + "|bit_reverse|MAX_WORK_DIM|M_\\w+_H");

  private static final Set<Type> NO_PARAMETERS =
      Set.of(
          Type.Scalar.BOOL,
          Type.Scalar.SIZE_T,
          Type.Scalar.PTRDIFF_T,
          Type.Scalar.INTPTR_T,
          Type.Scalar.UINTPTR_T,
          new Type.Opaque("event_t"),
          new Type.Opaque("clk_event_t"),
          new Type.Opaque("reserve_id_t"));

  private final Unit unit;
  private final Set<String> declared = new HashSet<>();
  private final List<Diagnostic> found = new ArrayList<>();

  private Illegal(Unit unit) {
    this.unit = unit;
  }

  public static List<Diagnostic> in(Unit unit) {
    Illegal check = new Illegal(unit);
    for (Unit.Item item : unit.items()) {
      if (item instanceof Routine routine) {
        check.declared.add(routine.name());
        if (routine.isKernel() && routine.definition() != null) {
          check.signature(routine);
        }
        routine.parameters().forEach(check::name);
        routine
            .body()
            .descend(
                node -> {
                  if (node instanceof Stmt.Return exit
                      && exit.value() != null
                      && !routine.body().contains(Expr.Closure.class::isInstance)) {
                    check.conversion(routine.result(), exit.value());
                  }
                  return check.visit(node);
                });
      } else if (item instanceof Stmt.Declare global) {
        global.descend(check::visit);
      }
    }
    return Stream.concat(check.found.stream(), Validity.of(unit).stream()).distinct().toList();
  }

  private void report(Position at, String message, String... notes) {
    found.add(at.diagnostic(Diagnostic.Severity.ERROR, message, notes));
  }

  private void signature(Routine kernel) {
    if (!kernel.result().isVoid()) {
      report(kernel.at(), "the kernel '" + kernel.name() + "' must return void");
    }
    for (Variable parameter : kernel.parameters()) {
      Type type = parameter.type();
      Space space = type.isPointer() ? type.pointee().space() : Space.GLOBAL;
      if (space != Space.GLOBAL && space != Space.LOCAL && space != Space.CONSTANT) {
        report(
            parameter.at(),
            "the kernel's parameter '"
                + parameter.name()
                + "' must point into global, constant or local memory");
      }
      forbiddenPart(type)
          .ifPresent(
              part ->
                  report(
                      parameter.at(),
                      "the kernel's parameter '"
                          + parameter.name()
                          + "' cannot "
                          + (type.isStruct() ? "hold" : "be")
                          + " a "
                          + Printer.type(part),
                      "the host cannot know its size; use a type such as uint or ulong"));
    }
  }

  /** Drivers let the size types pass inside structs. */
  private static Optional<Type> forbiddenPart(Type type) {
    if (type.innermost().bare() instanceof Type.Tagged struct && !struct.isEnum()) {
      return struct.members().stream()
          .flatMap(field -> forbiddenPart(field.type()).stream())
          .filter(part -> part.scalar().bytes() != 8)
          .findFirst();
    }
    return Optional.of(type.innermost().bare()).filter(NO_PARAMETERS::contains);
  }

  private boolean visit(Node node) {
    if (node instanceof Expr.Designated item) {
      item.value().descend(this::visit);
      return false;
    }
    if (node instanceof Expr.Name name && Types.of(name).equals(Type.UNKNOWN)) {
      requireDeclared(name.text(), name.at());
    } else if (node instanceof Expr.Call call && call.builtIn() == BuiltIn.NONE) {
      requireDeclared(call.name(), call.at());
      unit.routine(call.name())
          .filter(callee -> callee.attribute("overloadable").isEmpty())
          .ifPresent(callee -> arguments(call, callee));
    } else if (node instanceof Expr.Call call && unit.isBuiltIn(call) && !Prototype.mayTake(call)) {
      report(
          call.at(),
          "no form of '"
              + call.name()
              + "' takes ("
              + call.arguments().stream()
                  .map(argument -> Printer.type(Types.value(Types.of(argument))))
                  .collect(Collectors.joining(", "))
              + ")");
    } else if (node instanceof Expr.Member member) {
      member(member, Types.of(member.base()));
    } else if (node instanceof Expr.Conditional choice
        && Types.of(choice.then()).bare() instanceof Type.Closure) {
      report(
          choice.at(),
          "?: cannot choose between blocks",
          "use if and else, and call or enqueue one block in each");
    } else if (node instanceof Expr.Binary pair
        && pair.op() != Operator.COMMA
        && !pair.op().isShift()) {
      vectors(Types.of(pair.left()), Types.of(pair.right()), pair.at());
    } else if (node instanceof Stmt.Declare declare) {
      declaration(declare);
    } else if (node instanceof Expr expr && expr.written().isPresent()) {
      write(expr, expr.written().get());
    }
    return true;
  }

  private void requireDeclared(String name, Position at) {
    if (!declared.contains(name) && !DRIVERS_OWN.matcher(name).matches()) {
      report(
          at,
          "'"
              + name
              + "' is not declared"
              + (unit.routine(name).isPresent() ? " before this place" : ""));
    }
  }

  private void member(Expr.Member member, Type base) {
    String name = member.name();
    boolean exists =
        base.bare() instanceof Type.Tagged struct
            ? struct.field(name).isPresent()
            : base.lanes() > 1
                ? hasComponents(base.lanes(), name)
                : base.scalar() == Type.Scalar.VOID && !Types.isAddress(base);
    if (!exists) {
      report(
          member.at(),
          "a "
              + Printer.type(base.unqualified())
              + " has no "
              + (base.lanes() > 1 ? "part" : "field")
              + " '"
              + name
              + "'");
    }
  }

  private static boolean hasComponents(int lanes, String name) {
    boolean numbered = name.matches("[sS]\\p{XDigit}+");
    String parts = numbered ? name.substring(1).toLowerCase(Locale.ROOT) : name;
    return Set.of("lo", "hi", "even", "odd").contains(name)
        || (Set.of(1, 2, 3, 4, 8, 16).contains(parts.length())
            && (numbered ? Stream.of("0123456789abcdef") : Stream.of("xyzw", "rgba"))
                .map(all -> all.substring(0, Math.min(lanes, all.length())))
                .anyMatch(all -> parts.chars().allMatch(part -> all.indexOf(part) >= 0)));
  }

  private void vectors(Type left, Type right, Position at) {
    if (left.lanes() > 1 && right.lanes() > 1 && !Types.same(left, right)) {
      report(
          at,
          "a "
              + Printer.type(right.bare())
              + " does not become a "
              + Printer.type(left.bare())
              + " by itself",
          "use convert_" + Printer.type(left.bare()) + "()");
    }
  }

  private void arguments(Expr.Call call, Routine callee) {
    for (int i = 0; i < Math.min(call.arguments().size(), callee.parameters().size()); i++) {
      conversion(callee.parameters().get(i).type(), call.argument(i));
    }
  }

  /** A struct becomes no other type, and a vector no number. */
  private void conversion(Type wanted, Expr value) {
    Type given = Types.value(Types.of(value));
    boolean areKnown =
        Stream.of(wanted, given)
            .allMatch(
                type -> type.isStruct() || type.isPointer() || type.scalar() != Type.Scalar.VOID);
    if (areKnown
        && !(value instanceof Expr.Braces)
        && ((wanted.isStruct() || given.isStruct())
            ? !Types.same(wanted, given)
            : (given.lanes() > 1 && wanted.lanes() == 1))) {
      report(
          value.at(),
          "a "
              + Printer.type(given.unqualified())
              + " cannot become a "
              + Printer.type(wanted.unqualified()));
    }
    vectors(wanted, given, value.at());
  }

  private void name(Variable variable) {
    if (variable.name().equals("half")) {
      report(variable.at(), "'half' is a type in OpenCL C, so it cannot name a variable");
    }
  }

  private void declaration(Stmt.Declare declare) {
    Variable variable = declare.variable();
    name(variable);
    if (declare.initial() != null) {
      conversion(variable.type(), declare.initial());
    }
    for (Type type = variable.type();
        type.bare() instanceof Type.Array array;
        type = array.element()) {
      Optional.ofNullable(array.length()).ifPresent(length -> length.descend(this::visit));
    }
    if (variable.type().bare() instanceof Type.Array array
        && array.length() != null
        && array
            .length()
            .contains(
                node ->
                    node instanceof Expr.Ref ref
                        && ref.variable().isPerCall()
                        && !ref.variable().type().has("const"))) {
      report(
          variable.at(),
          "the length of '" + variable.name() + "' is no constant, which OpenCL C demands");
    }
    if (variable.type().space() == Space.LOCAL && declare.initial() != null) {
      report(
          variable.at(),
          "'" + variable.name() + "' is __local, so it cannot have an initialiser",
          "let one work-item assign it, before a barrier");
    }
  }

  private void write(Expr whole, Expr target) {
    Type type = Types.of(target);
    if (type.has("const") || type.isArray() || type.bare() instanceof Type.Closure) {
      report(
          target.at(),
          "'"
              + Printer.expr(target)
              + "' is "
              + (type.isArray() ? "an array" : type.has("const") ? "const" : "a block")
              + ", so it cannot be assigned");
    }
    if (whole instanceof Expr.Assign assign && assign.op() == Operator.ASSIGN) {
      conversion(type, assign.value());
    } else if (whole instanceof Expr.Assign assign && !assign.op().isShift()) {
      vectors(type, Types.of(assign.value()), assign.at());
    }
  }
}
