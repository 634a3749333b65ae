package dev.sluice.internal.compiler.generic;

import static dev.sluice.internal.compiler.generic.PointerTypes.withPointees;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Gives each generic pointer the address space that it points into, and copies a helper for each
 * set of spaces that it is called with. Where some pointer has no one space, a second attempt
 * leaves those generic, for {@link TaggedPointers}.
 */
public final class AddressSpaces {
  private final Unit unit;
  private final Findings found;

  private AddressSpaces(Unit unit, boolean atRunTime) {
    this.unit = unit;
    found = new Findings(unit, atRunTime);
  }

  /** Returns the same unit if no generic pointer leaves private memory. */
  public static Unit resolve(Unit source) {
    Retyping opening = new Retyping(Space.GENERIC, Space.NONE);
    Unit unit = opening.apply(source);
    try {
      AddressSpaces pass = new AddressSpaces(unit, false);
      Map<String, Routine> kernels = pass.inferred();
      if (!pass.found.isUndecided()) {
        return opening.met || pass.found.needed || pass.idleHelpersNeedIt()
            ? pass.assemble(kernels)
            : source;
      }
    } catch (Findings.SeveralSpaces e) {
      // The second attempt allows them.
    }
    AddressSpaces pass = new AddressSpaces(withStoredPointersGeneric(withoutGeneric(source)), true);
    return pass.assemble(pass.inferred());
  }

  /**
   * Whoever has the address of a pointer may change its space, so only the pointers in plain
   * variables are still inferred.
   */
  private static Unit withStoredPointersGeneric(Unit unit) {
    Set<Variable> escaping = new HashSet<>();
    unit.routines().forEach(routine -> escaping.addAll(Uses.escaping(routine.body())));
    return new Retyping(Space.NONE, Space.GENERIC) {
      @Override
      public Type type(Type type) {
        Type generic = changed(type);
        return type.isPointer() && PointerTypes.space(type) == Space.NONE
            ? PointerTypes.into(generic, Space.NONE)
            : generic;
      }

      @Override
      Type typeOf(Variable variable) {
        return variable.isPerCall() && !escaping.contains(variable)
            ? type(variable.type())
            : changed(variable.type());
      }
    }.apply(unit);
  }

  /**
   * Makes the pointers into constant memory generic, since a fallback moves tables to global
   * memory. Returns nothing if a pointer would then lead both into constant memory and elsewhere.
   */
  public static Optional<Unit> withConstantPointersOpen(Unit unit) {
    return Optional.of(ConstantPointers.opened(unit)).filter(open -> !mixesConstant(open));
  }

  private static boolean mixesConstant(Unit open) {
    AddressSpaces pass = new AddressSpaces(withoutGeneric(open), false);
    if (!pass.settles() && !pass.found.mixesConstant) {
      pass = new AddressSpaces(withStoredPointersGeneric(withoutGeneric(open)), true);
      pass.settles();
    }
    return pass.found.mixesConstant;
  }

  private static Unit withoutGeneric(Unit unit) {
    return new Retyping(Space.GENERIC, Space.NONE).apply(unit);
  }

  /** Makes a trial of the inference. A mistake in the program is left to {@link #resolve}. */
  private boolean settles() {
    try {
      inferred();
      return !found.isUndecided();
    } catch (Findings.SeveralSpaces | BuildException e) {
      return false;
    }
  }

  private Map<String, Routine> inferred() {
    Map<String, Routine> kernels = new HashMap<>();
    do {
      found.restart();
      unit.kernels()
          .forEach(
              kernel ->
                  kernels.put(
                      kernel.name(), new Inference(found).run(kernel, kernel.name(), List.of())));
    } while (found.fieldChanged);
    return kernels;
  }

  /** A driver also compiles the helpers that nothing calls. Resolving drops them. */
  private boolean idleHelpersNeedIt() {
    Findings trial = new Findings(unit, false);
    try {
      for (Routine helper : unit.routines()) {
        if (!helper.isKernel()
            && !found.copies.containsKey(helper.name())
            && !trial.copies.containsKey(helper.name())) {
          new Inference(trial).run(helper, helper.name(), List.of());
        }
      }
      return trial.needed;
    } catch (Findings.SeveralSpaces | BuildException e) {
      return e instanceof Findings.SeveralSpaces;
    }
  }

  /**
   * Makes the local and private pointers of routines generic, since a fallback moves what they
   * point to into global memory.
   */
  public static Routine open(Routine routine) {
    return new Rewriter() {
      @Override
      public Type type(Type type) {
        return withPointees(
            type, space -> space == Space.LOCAL || space == Space.PRIVATE ? Space.NONE : space);
      }

      @Override
      protected Variable declared(Variable variable) {
        return type(variable.type()).equals(variable.type())
            ? variable
            : variable.copy(type(variable.type()), variable.kind());
      }
    }.routine(routine);
  }

  private Unit assemble(Map<String, Routine> kernels) {
    Unit everything =
        new Unit(
            Generated.<Routine>concat(
                kernels.values(),
                found.copies.values().stream()
                    .flatMap(bySpaces -> bySpaces.values().stream())
                    .flatMap(List::stream)
                    .toList()));
    Unit used = Library.pruned(everything);
    Rewriter tidy =
        new Rewriter() {
          @Override
          public Type type(Type type) {
            Type plain = withPointees(type, space -> space == Space.PRIVATE ? Space.NONE : space);
            return plain.space() == Space.PRIVATE ? plain.in(Space.NONE) : plain;
          }

          /** Clang makes no private pointer into a literal that does not name its space. */
          @Override
          public Expr expr(Expr original) {
            return Uses.withAddressedPart(original.map(this), PointerTypes::inPrivate);
          }

          @Override
          protected Variable declared(Variable variable) {
            return variable.copy(type(variable.type()), variable.kind());
          }
        };
    List<Unit.Item> items = new ArrayList<>();
    Set<String> defined = new HashSet<>();
    for (Unit.Item item : unit.items()) {
      if (!(item instanceof Routine routine) || unit.routine(routine.name()).isEmpty()) {
        items.add(item);
        continue;
      }
      Stream<Routine> versions =
          routine.isKernel()
              ? Stream.ofNullable(kernels.get(routine.name()))
              : found.copies.getOrDefault(routine.name(), Map.of()).values().stream()
                  .flatMap(List::stream);
      for (Routine version :
          versions
              .filter(copy -> used.routine(copy.name()).isPresent())
              .map(tidy::routine)
              .toList()) {
        if (routine.definition() == null) {
          items.add(version.prototype());
        } else if (version.at().equals(routine.at())
            && defined.add(
                version.name()
                    + version.parameters().stream()
                        .map(parameter -> Printer.type(parameter.type()))
                        .toList())) {
          items.add(version);
        }
      }
    }
    // Fields must be spelt as the routines are: some drivers take a plain pointer for generic.
    Unit resolved = new Retyping(Space.PRIVATE, Space.NONE).apply(new Unit(items));
    boolean tagged =
        found.atRunTime
            || !resolved
                .reaching(
                    node ->
                        node instanceof Expr.Cast cast
                            && PointerTypes.space(cast.type()) == Space.GENERIC)
                .isEmpty();
    return tagged ? TaggedPointers.lower(resolved) : resolved;
  }
}
