package dev.sluice.internal.build;

import dev.sluice.error.BuildException;
import dev.sluice.error.DriverException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.DeviceKernel;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.lowering.Target;
import dev.sluice.type.Diagnostic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads a binary, with the signatures and the channel graph from the source beside it. A source
 * that cannot be read, or is not the binary's, costs a warning and those checks. Thread-safe.
 */
final class BinaryLoader {
  private static final Logger LOG = LoggerFactory.getLogger(BinaryLoader.class);
  private static final Unit EMPTY = new Unit(List.of());

  private final Context context;
  private final Target target;

  BinaryLoader(Context context, Target target) {
    this.context = context;
    this.target = target;
  }

  /** Needs {@link DeepStack}. */
  BuiltProgram load(Path binary, Options options) {
    DeviceProgram program = onDevice(binary, options);
    try {
      Path beside =
          binary.resolveSibling(
              String.valueOf(binary.getFileName()).replaceFirst("\\.[^.]*$", "") + ".cl");
      List<Diagnostic> warnings = List.of();
      if (Files.isRegularFile(beside)) {
        try {
          return withSource(binary, program, SourceFile.read(beside), options);
        } catch (BuildException | UsageException e) {
          warnings =
              List.of(
                  new Position(SourceFile.of(beside.toString(), ""), 1, 1)
                      .diagnostic(
                          Diagnostic.Severity.WARNING,
                          binary.getFileName()
                              + " is loaded without this source, so its arguments are checked less,"
                              + " and every buffer counts as written",
                          String.valueOf(e.getMessage())));
        }
      }
      return described(
          binary,
          program,
          signaturesOf(program, context.device().claims(Feature.CHANNELS)),
          options,
          EMPTY,
          warnings);
    } catch (RuntimeException e) {
      program.close();
      throw e;
    }
  }

  /** Returns the signatures as the driver tells them. */
  static Map<String, Signature> signaturesOf(DeviceProgram program, boolean mayBeConnected) {
    Map<String, Signature> kernels = new LinkedHashMap<>();
    program
        .kernelNames()
        .forEach(
            name -> kernels.put(name, Signature.of(name, program.kernel(name), mayBeConnected)));
    return kernels;
  }

  static List<Diagnostic> warningsOf(Source source) {
    return source.diagnostics().stream()
        .filter(found -> found.severity() == Diagnostic.Severity.WARNING)
        .toList();
  }

  private DeviceProgram onDevice(Path binary, Options options) {
    try {
      byte[] bytes = Files.readAllBytes(binary);
      if (bytes.length == 0) {
        throw new UsageException(binary + " is empty");
      }
      return DeviceProgram.load(context, bytes, String.join(" ", options.flags()));
    } catch (IOException e) {
      throw new UsageException("cannot read " + binary + ": " + e);
    } catch (DriverException e) {
      throw new BuildException(
          binary + " is no program for " + context.device() + ": " + e.getMessage(), List.of());
    }
  }

  private BuiltProgram withSource(
      Path binary, DeviceProgram program, SourceFile file, Options options) {
    Source source = Source.read(file, VendorCompiler.options(context.device(), options), target);
    Unit unit = source.unit();
    if (unit == null) {
      throw Objects.requireNonNull(source.unparsed());
    }
    List<String> built = program.kernelNames();
    Map<String, Signature> kernels = new LinkedHashMap<>();
    unit.kernels().forEach(kernel -> kernels.put(kernel.name(), Signature.of(unit, kernel)));
    // A binary may be linked from some of a file's kernels.
    kernels.values().removeIf(kernel -> !kernel.autorun() && !built.contains(kernel.name()));
    built.forEach(name -> requireMatch(name, kernels.get(name), program));
    return described(binary, program, kernels, options, unit, warningsOf(source));
  }

  private static void requireMatch(
      String name, @Nullable Signature declared, DeviceProgram program) {
    if (declared == null) {
      throw new UsageException("the binary has a kernel '" + name + "', which the source lacks");
    }
    if (!declared.autorun()) {
      DeviceKernel kernel = program.kernel(name);
      int extra = kernel.parameterCount() - declared.parameters().size();
      if (extra != 0 && !(extra == 2 && kernel.mayEndInPrintf())) {
        throw new UsageException(
            "the binary's '"
                + name
                + "' has "
                + kernel.parameterCount()
                + " parameters, but the source has "
                + declared);
      }
    }
  }

  private static BuiltProgram described(
      Path binary,
      DeviceProgram program,
      Map<String, Signature> kernels,
      Options options,
      Unit unit,
      List<Diagnostic> warnings) {
    ChannelGraph channels = new ChannelGraph(unit);
    warnings.forEach(warning -> LOG.warn("{}", warning));
    return new BuiltProgram(
        binary.toString(), program, kernels, options, null, unit, channels, warnings);
  }
}
