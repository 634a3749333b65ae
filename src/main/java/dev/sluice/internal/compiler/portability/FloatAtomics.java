package dev.sluice.internal.compiler.portability;

import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Expr;
import dev.sluice.internal.compiler.ast.Rewriter;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.SourceFile;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Gives {@code atomic_add}, {@code _sub}, {@code _min} and {@code _max} to floats and doubles, by a
 * compare-and-swap on their bits.
 */
public final class FloatAtomics {
  private static final Pattern UPDATE = Pattern.compile("atom(?:ic)?_(add|sub|min|max)");

  private static final String WIDE = "cl_khr_int64_base_atomics";

  private static final String PTX = "sluice_ptx_add_";

  private final Map<String, Unit> instances = new LinkedHashMap<>();
  private final Set<String> extensions;
  private final boolean ptx;

  private FloatAtomics(Set<String> extensions, boolean ptx) {
    this.extensions = extensions;
    this.ptx = ptx;
  }

  /** Adds the inline assembly that a finished source calls, which no pass could read. */
  public static String withAssembly(String text) {
    return text.contains(PTX) ? text + "\n" + SourceFile.shipped("ptx_atomics.cl").text() : text;
  }

  /**
   * Returns the same unit if it has no such call. With {@code ptx}, its text needs {@link
   * #withAssembly}.
   */
  public static Unit lower(Unit unit, Set<String> extensions, boolean ptx) {
    FloatAtomics pass = new FloatAtomics(extensions, ptx);
    Unit rewritten =
        Rewriter.bottomUp(
                expr ->
                    expr instanceof Expr.Call call
                            && call.is(BuiltIn.ATOMIC_UPDATE)
                            && unit.isBuiltIn(call)
                        ? pass.lowered(call)
                        : expr)
            .unit(unit);
    return pass.instances.isEmpty()
        ? unit
        : Library.addFirst(
            rewritten,
            pass.instances.values().stream()
                .flatMap(instance -> instance.items().stream())
                .toList());
  }

  private Expr lowered(Expr.Call call) {
    Matcher update = UPDATE.matcher(call.name());
    if (!update.matches() || call.arguments().size() != 2) {
      return call;
    }
    Type object = Types.value(Types.of(call.argument(0))).pointee();
    if (object.lanes() != 1 || !object.scalar().isFloating() || object.scalar().bytes() < 4) {
      return call;
    }
    if (object.scalar().bytes() == 8
        && !extensions.contains(WIDE)
        && !call.at().file().isShipped()) {
      throw call.at()
          .error(
              call.name() + " on a double needs " + WIDE + ", which the device lacks",
              "use floats, or a reduction");
    }
    String space =
        object.space() == Space.GLOBAL ? "global" : object.space() == Space.LOCAL ? "local" : "";
    String type = object.scalar().spelling();
    String name = "sluice_" + space + "_" + type + "_" + update.group(1);
    instances.computeIfAbsent(
        name,
        key ->
            Library.shipped(
                "float_atomics.cl",
                Map.of(
                    "NAME",
                    name,
                    "SPACE",
                    space,
                    "T",
                    type,
                    "BYTES",
                    String.valueOf(object.scalar().bytes()),
                    "INSTRUCTION",
                    PTX + type,
                    "HAS_INSTRUCTION",
                    ptx
                            && object.space() == Space.GLOBAL
                            && Set.of("add", "sub").contains(update.group(1))
                        ? "1"
                        : "0",
                    "UPDATE",
                    update.group(1).toUpperCase(Locale.ROOT))));
    return new Expr.Call(name, call.arguments(), object.scalar(), call.at());
  }
}
