package dev.sluice.internal.compiler.backend;

import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Types;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.ir.DeviceModel;
import dev.sluice.internal.compiler.ir.Effect;
import dev.sluice.internal.compiler.ir.Effects;
import dev.sluice.internal.compiler.ir.Input;
import dev.sluice.internal.compiler.ir.Kernel;
import dev.sluice.internal.compiler.ir.MemoryAccess;
import dev.sluice.internal.compiler.ir.Parameter;
import dev.sluice.internal.compiler.ir.Storage;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Writes a generated kernel. Its text holds no name of the user's that could clash with another,
 * apart from those of constant tables and types.
 */
public final class KernelWriter extends StatementWriter {
  private final Map<Parameter, String> names = new HashMap<>();
  private final Map<List<Object>, String> looseTypes = new HashMap<>();

  private KernelWriter(DeviceModel device) {
    super(device, !device.runsOnHost());
  }

  public static String text(Kernel kernel, DeviceModel device) {
    return new KernelWriter(device).write(kernel);
  }

  private String write(Kernel kernel) {
    Effects.storages(kernel.body()).stream()
        .filter(Storage.Table.class::isInstance)
        .forEach(table -> text.reserve(table.name()));
    // With restrict, a compiler may move an access across a barrier.
    List<Effect> all = Effects.all(kernel.body());
    boolean meets = all.stream().anyMatch(Effect.Barrier.class::isInstance);
    List<Storage> shared =
        Effects.storages(
            all.stream()
                .filter(
                    effect ->
                        effect.changed() != null
                            && (meets || !(effect instanceof MemoryAccess.Store)))
                .toList());
    String parameters =
        kernel.parameters().stream()
            .map(parameter -> declaration(parameter, shared.contains(parameter)))
            .collect(Collectors.joining(",\n    "));
    return (kernel.groupItems() == 0
            ? ""
            : "__attribute__((reqd_work_group_size(" + kernel.groupItems() + ", 1, 1)))\n")
        + "kernel void "
        + kernel.name()
        + "("
        + parameters
        + ") "
        + body(kernel.body())
        + "\n";
  }

  /** A driver aligns a local argument as its pointer's type asks. */
  private String declaration(Parameter parameter, boolean isShared) {
    String name = text.name(parameter.name());
    names.put(parameter, name);
    if (parameter instanceof Storage.Argument struct && struct.isStruct()) {
      return Printer.variable(Variable.parameter(name, Types.value(struct.parameter().type())));
    }
    if (!(parameter instanceof Storage storage)) {
      return text.filled("%s %s", ((Input) parameter).type(), name);
    }
    return storage.space() == Space.LOCAL
        ? "local ulong16 *" + name
        : storage.space().keyword() + " char *" + (isShared ? "" : "restrict ") + name;
  }

  @Override
  String input(Input input) {
    return names.computeIfAbsent(
        input,
        key -> {
          String name =
              text.name(((Input.WorkItem) input).function().name().toLowerCase(Locale.ROOT));
          text.declare("long %s = %s;", name, input.name());
          return name;
        });
  }

  @Override
  String bytes(Storage storage) {
    if (storage instanceof Storage.Table) {
      return "(constant char *)&" + storage.name();
    }
    String name =
        names.computeIfAbsent(
            storage,
            key -> {
              String own = text.name(storage.name());
              text.declare(
                  "local char %s[%s] __attribute__((aligned(%s)));",
                  own, storage.size(), storage.alignment());
              return own;
            });
    return storage.space() == Space.PRIVATE
        ? "(char *)&" + name
        : storage.space() == Space.LOCAL && storage.isPassed() ? "(local char *)" + name : name;
  }

  @Override
  String looseType(Type type, int alignment) {
    return looseTypes.computeIfAbsent(
        List.of(type, alignment),
        key -> {
          String name = text.name(Printer.type(type));
          text.declare(
              "typedef %s %s __attribute__((may_alias, aligned(%s)));", type, name, alignment);
          return name;
        });
  }
}
