package dev.sluice.internal.compiler.rewrite;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.ast.Attribute;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Stmt;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Gives each object at program scope at most one definition, which has all that its declarations
 * say. The others become extern, and learn its length. A channel keeps only one declaration, since
 * passes tell channels apart by their variables.
 *
 * <pre>
 * global int t[] __attribute__((aligned(64)));    extern global int t[2] ...;
 * extern global int t[] = {1, 2};           =>    global int t[2] __attribute__((aligned(64))) = {1, 2};
 *
 * extern channel int c;                     =>    channel int c __attribute__((depth(8)));
 * channel int c __attribute__((depth(8)));
 * </pre>
 */
public final class Redeclarations {
  private Redeclarations() {}

  /** Returns the same unit if each object has only a complete definition. */
  public static Unit merged(Unit unit) {
    Map<Variable, Variable> merged = new HashMap<>();
    unit.all(Stmt.Declare.class).stream()
        .collect(Collectors.groupingBy(global -> global.variable().name()))
        .values()
        .forEach(declarations -> merge(declarations, merged));
    if (merged.isEmpty()) {
      return unit;
    }
    Set<Variable> seen = new HashSet<>();
    return new Rewriter() {
      @Override
      protected Variable declared(Variable variable) {
        return merged.getOrDefault(variable, variable);
      }
    }.unit(unit)
        .without(item -> item instanceof Stmt.Declare global && !seen.add(global.variable()));
  }

  private static void merge(List<Stmt.Declare> declarations, Map<Variable, Variable> merged) {
    List<Variable> all = declarations.stream().map(Stmt.Declare::variable).toList();
    List<Variable> initialised =
        declarations.stream()
            .filter(global -> global.initial() != null)
            .map(Stmt.Declare::variable)
            .toList();
    List<Variable> defining =
        initialised.isEmpty()
            ? all.stream().filter(variable -> variable.kind() != Variable.Kind.EXTERN).toList()
            : initialised;
    Variable first = all.get(0);
    OptionalLong length =
        all.stream().flatMapToLong(variable -> Layout.length(variable.type()).stream()).findFirst();
    if (all.stream().allMatch(variable -> ChannelCall.isConduit(variable.type()))) {
      if (all.size() > 1) {
        Variable defined = defining.isEmpty() ? first : defining.get(0);
        // A later type may have a name that is declared after the first.
        Variable one =
            defined.copy(sized(first.type(), length), defined.kind()).withAttributes(said(all));
        all.forEach(channel -> merged.put(channel, one));
      }
      return;
    }
    // An array that no declaration gives a length or a value has one element.
    if (initialised.isEmpty() && all.stream().allMatch(variable -> isOpen(variable.type()))) {
      length = OptionalLong.of(1);
    } else if (all.size() == 1 && first.kind() != Variable.Kind.EXTERN) {
      return;
    }
    if (defining.isEmpty()) {
      return;
    }
    Variable defined = defining.get(defining.size() - 1);
    // The compiler ignores the attributes that come after an initialiser.
    List<Variable> heard = initialised.isEmpty() ? all : all.subList(0, all.indexOf(defined) + 1);
    for (Variable variable : all) {
      Type type = sized(variable.type(), length);
      merged.put(
          variable,
          variable == defined
              ? variable.copy(type, Variable.Kind.PROGRAM).withAttributes(said(heard))
              : variable.copy(
                  type, initialised.contains(variable) ? variable.kind() : Variable.Kind.EXTERN));
    }
  }

  private static boolean isOpen(Type type) {
    return type.bare() instanceof Type.Array array && array.length() == null;
  }

  private static Type sized(Type type, OptionalLong length) {
    return isOpen(type) && length.isPresent()
        ? Type.array(type.pointee(), length.getAsLong())
        : type;
  }

  /** Returns the attributes of some declarations, the latest first. */
  private static List<Attribute> said(List<Variable> declarations) {
    List<Attribute> attributes = new ArrayList<>();
    declarations.forEach(
        variable -> {
          // Of several alignments the largest counts.
          attributes.removeIf(
              old ->
                  !old.name().equals("aligned")
                      && Attribute.find(variable.attributes(), old.name()).isPresent());
          attributes.addAll(0, variable.attributes());
        });
    return attributes;
  }
}
