package dev.sluice.internal.bindings;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.syntax.Printer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes the class for one program. It names all types in full, as a struct may have any name. */
final class ProgramClass {
  private static final Pattern PARAMETER_TAG =
      Pattern.compile("[@\\\\]param\\S*\\s+(\\w+)\\s*(.*)");

  private final Records records;
  private final JavaNames methods = new JavaNames("build", "builder", "of", "program", "close");

  private ProgramClass(Records records) {
    this.records = records;
  }

  static String of(
      String name, String resource, Map<String, String> defines, Unit unit, Records records) {
    ProgramClass writer = new ProgramClass(records);
    List<String> members = new ArrayList<>();
    unit.kernels().stream()
        .filter(kernel -> !ChannelGraph.isAutorun(kernel))
        .map(writer::kernel)
        .forEach(members::add);
    new ChannelGraph(unit)
        .rings().stream()
            .filter(ring -> !ring.io().isEmpty())
            .map(writer::hostEnd)
            .forEach(members::add);
    records.made().stream()
        .filter(made -> !made.shared())
        .map(Records.Made::text)
        .forEach(members::add);
    return Javadoc.of(List.of(), "The kernels of " + resource + ". Thread-safe.", List.of())
        + """
        public final class %1$s implements java.lang.AutoCloseable {
          private final dev.sluice.Program program;

          private %1$s(dev.sluice.Program program) {
            this.program = java.util.Objects.requireNonNull(program);
          }

          /** Builds the program. */
          public static %1$s build(dev.sluice.Sluice cl) {
            return of(builder(cl).build());
          }

          /** Starts the program, for more macros or options. Give the result to {@link #of}. */
          public static dev.sluice.ProgramBuilder builder(dev.sluice.Sluice cl) {
            return cl.programResource(%2$s)%3$s;
          }

          /** Takes a program that was built from this source, or loaded from a binary of it. */
          public static %1$s of(dev.sluice.Program program) {
            return new %1$s(program);
          }

          /** Returns the program itself. */
          public dev.sluice.Program program() {
            return program;
          }

          /** Closes the program. */
          @java.lang.Override
          public void close() {
            program.close();
          }
        %4$s}
        """
            .formatted(
                name,
                JavaNames.quoted(resource),
                defines.entrySet().stream()
                    .map(
                        macro ->
                            "\n        .define("
                                + JavaNames.quoted(macro.getKey())
                                + ", "
                                + JavaNames.quoted(macro.getValue())
                                + ")")
                    .collect(Collectors.joining()),
                members.stream()
                    .map(member -> "\n" + member.indent(2))
                    .collect(Collectors.joining()));
  }

  private String kernel(Routine kernel) {
    List<String> comment = new ArrayList<>();
    Map<String, String> described = new HashMap<>();
    for (String line : Javadoc.above(kernel.at())) {
      Matcher tag = PARAMETER_TAG.matcher(line);
      if (tag.matches()) {
        described.put(tag.group(1), ": " + tag.group(2));
      } else {
        comment.add(line);
      }
    }
    JavaNames scope = new JavaNames();
    List<String> names = new ArrayList<>();
    List<String> parameters = new ArrayList<>();
    List<String> tags = new ArrayList<>();
    for (Variable parameter : kernel.parameters()) {
      String name = scope.member(parameter.name().isEmpty() ? "unnamed" : parameter.name());
      names.add(name);
      parameters.add("\n    " + parameterType(parameter.type()) + " " + name);
      tags.add(
          "@param "
              + name
              + " "
              + Javadoc.escaped(
                  Printer.variable(parameter).replaceAll("\\b__", "")
                      + described.getOrDefault(parameter.name(), "")));
    }
    tags.add("@return a call of one work-item, until {@code over} gives it a range");
    return Javadoc.of(
            String.join("\n", comment).strip().lines().toList(),
            "The kernel " + kernel.name() + ".",
            tags)
        + "public dev.sluice.KernelCall "
        + methods.member(kernel.name())
        + "("
        + String.join(",", parameters)
        + ") {\n"
        + "  return this.program.kernel("
        + JavaNames.quoted(kernel.name())
        + ").args("
        + String.join(", ", names)
        + ");\n}\n";
  }

  private String parameterType(Type type) {
    if (type.isPointer()) {
      return type.pointee().space() == Space.LOCAL
          ? "dev.sluice.LocalMemory"
          : "dev.sluice.DeviceBuffer<" + array(type.pointee().innermost()) + ">";
    }
    if (type.bare() instanceof Type.Pipe pipe) {
      return "dev.sluice.Pipe<" + array(pipe.packet()) + ">";
    }
    if (type.bare() instanceof Type.Opaque opaque) {
      return opaque.name().startsWith("image")
          ? "dev.sluice.DeviceImage<?>"
          : opaque.name().equals("sampler_t") ? "dev.sluice.type.Sampler" : "java.lang.Object";
    }
    return records
        .leaf(type)
        .map(leaf -> type.lanes() > 1 ? leaf + "[]" : leaf)
        .orElse("java.nio.ByteBuffer");
  }

  private String array(Type element) {
    return records.leaf(element).map(leaf -> leaf + "[]").orElse("?");
  }

  /** The caller chooses the type for packets that no record stands for. */
  private String hostEnd(ChannelGraph.Ring ring) {
    Type packet = ChannelCall.element(ring.variable());
    boolean known = records.leaf(packet).isPresent();
    return Javadoc.of(
            Javadoc.above(ring.variable().at()),
            "Opens the host's end of the channel " + ring.name() + ".",
            List.of("@param packets how many the host's side buffers"))
        + (known
            ? "public dev.sluice.Pipe<" + array(packet) + "> "
            : "public <A> dev.sluice.Pipe<A> ")
        + methods.member("open_" + ring.io())
        + (known ? "(int packets) {\n" : "(dev.sluice.type.ElementType<A> type, int packets) {\n")
        + "  return this.program.io("
        + JavaNames.quoted(ring.io())
        + ", "
        + (known ? records.elementType(packet) : "type")
        + ", packets);\n}\n";
  }
}
