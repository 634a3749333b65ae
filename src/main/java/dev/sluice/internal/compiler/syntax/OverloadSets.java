package dev.sluice.internal.compiler.syntax;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Overloads;
import dev.sluice.internal.compiler.ast.Prototype;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.source.Position;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Binds each call to the function that it means at its place in the source, and gives every
 * overload a name of its own. So no pass has to know about overloads, and code can move.
 *
 * <pre>
 * overloadable int twice(int a);            int twice_1(int a);
 * overloadable float twice(float a);        float twice_2(float a);
 * ... twice(x[i]) + twice(0.5f)             ... twice_1(x[i]) + twice_2(0.5f)
 * </pre>
 *
 * <p>Where only the driver can choose, the overloads keep their name and the call has no type.
 */
final class OverloadSets {
  private static final String OVERLOADABLE = "overloadable";

  /** Names of which a driver may have overloads that Sluice does not know. */
  private static final Pattern VENDORS =
      Pattern.compile("(amd|arm|img|qcom|bitfield|dot_acc|dot_4x8)_.*|bit_reverse");

  /** One function, which may be declared several times. */
  private static final class Function {
    final String written;
    final String name;
    Routine latest;
    boolean isDefined;
    boolean keepsName;

    /** An earlier call that might choose this function if a pass moved it further down. */
    @Nullable Position earlierCall;

    Function(String name, Routine first) {
      this.name = name;
      written = first.name();
      latest = first;
    }

    List<Type> parameters() {
      return latest.parameters().stream().map(Variable::type).toList();
    }
  }

  private final Scopes scopes;
  private final Map<String, List<Function>> byWrittenName = new HashMap<>();
  private final Map<String, Function> renamed = new HashMap<>();
  private final Map<String, Position> inexactCalls = new HashMap<>();

  OverloadSets(Scopes scopes) {
    this.scopes = scopes;
  }

  private static boolean isBuiltIn(String name) {
    return BuiltIn.named(name) != BuiltIn.NONE || VENDORS.matcher(name).matches();
  }

  private static boolean isOverloadable(Routine routine) {
    return routine.attribute(OVERLOADABLE).isPresent();
  }

  private Optional<Function> redeclared(Routine routine) {
    List<Variable> own = routine.parameters();
    return byWrittenName.getOrDefault(routine.name(), List.of()).stream()
        .filter(
            earlier ->
                !(isOverloadable(routine) || isOverloadable(earlier.latest))
                    || (earlier.parameters().size() == own.size()
                        && IntStream.range(0, own.size())
                            .allMatch(
                                i ->
                                    Overloads.isSame(
                                        earlier.parameters().get(i), own.get(i).type()))))
        .findFirst();
  }

  /**
   * Notes a declaration, and returns it with what earlier ones have said, under the name that its
   * calls get.
   */
  Routine declare(Routine routine, boolean defines) {
    String written = routine.name();
    Function function = redeclared(routine).orElse(null);
    if (function == null) {
      boolean shares =
          (isOverloadable(routine) || isBuiltIn(written)) && !written.startsWith("sluice_");
      function = new Function(shares ? scopes.fresh(written) : written, routine);
      function.earlierCall = inexactCalls.get(written);
      byWrittenName.computeIfAbsent(written, name -> new ArrayList<>()).add(function);
      if (shares) {
        renamed.put(function.name, function);
      }
    }
    function.latest = routine.inheriting(function.latest);
    function.isDefined |= defines;
    scopes.define(written, routine);
    return function.latest.withSignature(function.name, routine.result(), routine.parameters());
  }

  Expr.Call call(String name, List<Expr> arguments, Position at) {
    Expr.Call unbound = new Expr.Call(name, arguments, Type.UNKNOWN, at);
    List<Function> visible =
        scopes.find(name) instanceof Routine
            ? byWrittenName.getOrDefault(name, List.of())
            : List.of();
    if (visible.isEmpty()) {
      inexactCalls.putIfAbsent(name, at);
      return unbound;
    }
    if (visible.size() == 1 && !isBuiltIn(name)) {
      Function only = visible.get(0);
      if (!renamed.containsKey(only.name)) {
        return new Expr.Call(name, arguments, only.latest.result(), at);
      }
    }
    List<Overloads.Argument> given = arguments.stream().map(Overloads.Argument::of).toList();
    // What fits only by force is meant for a built-in function of this name.
    Overloads.Match least = isBuiltIn(name) ? Overloads.Match.UNSURE : Overloads.Match.FORCED;
    List<Function> viable = Overloads.atLeast(least, visible, Function::parameters, given);
    Function best = Overloads.best(viable, Function::parameters, given).orElse(null);
    Overloads.Match match =
        best == null ? Overloads.Match.NONE : Overloads.worst(best.parameters(), given);
    if (match != Overloads.Match.EXACT) {
      inexactCalls.putIfAbsent(name, at);
    }
    if (viable.isEmpty() && isBuiltIn(name)) {
      return unbound;
    }
    // On some drivers the program's function hides the built-in ones, and on others it joins them.
    boolean contested =
        isBuiltIn(name)
            && !match.isAtLeast(Overloads.Match.QUALIFIED)
            && Prototype.mayTake(unbound);
    if (best == null || contested) {
      visible.forEach(function -> function.keepsName = true);
      return new Expr.Call(name, BuiltIn.NONE, arguments, Type.UNKNOWN, at);
    }
    return new Expr.Call(best.name, BuiltIn.NONE, arguments, best.latest.result(), at);
  }

  /**
   * Gives their names back to kernels, to the functions that the driver defines, and to those among
   * which it must choose.
   */
  Unit finished(Unit unit) {
    for (Function function : renamed.values()) {
      if (function.keepsName && function.isDefined && function.earlierCall != null) {
        throw function.earlierCall.error(
            "Sluice cannot tell which '" + function.written + "' each call means",
            "declare all its overloads before this call");
      }
      function.keepsName |= !function.isDefined || function.latest.isKernel();
    }
    return renamed.isEmpty()
        ? unit
        : Rewriter.bottomUp(this::finished).unit(unit).mapRoutines(this::finished);
  }

  private Expr finished(Expr expr) {
    if (!(expr instanceof Expr.Call call)) {
      return expr;
    }
    Function function = renamed.get(call.name());
    if (function == null) {
      boolean declaredOnly =
          call.builtIn() == BuiltIn.NONE
              && byWrittenName.getOrDefault(call.name(), List.of()).stream()
                  .noneMatch(own -> own.isDefined);
      return declaredOnly
          ? new Expr.Call(call.name(), call.arguments(), call.result(), call.at())
          : call;
    }
    if (!function.keepsName) {
      return call;
    }
    // A prototype alone does not hide a built-in function.
    BuiltIn builtIn = function.isDefined ? BuiltIn.NONE : BuiltIn.named(function.written);
    return new Expr.Call(function.written, builtIn, call.arguments(), call.result(), call.at());
  }

  private Routine finished(Routine routine) {
    Function function = renamed.get(routine.name());
    if (function == null) {
      return routine;
    }
    return function.keepsName
        ? routine.withSignature(function.written, routine.result(), routine.parameters())
        : routine.withAttributes(
            routine.attributes().stream()
                .filter(attribute -> !attribute.name().equals(OVERLOADABLE))
                .toList());
  }
}
