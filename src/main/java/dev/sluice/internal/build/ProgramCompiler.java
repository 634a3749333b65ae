package dev.sluice.internal.build;

import dev.sluice.error.BuildException;
import dev.sluice.error.DriverException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.ast.Feature;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.order.Recording;
import dev.sluice.type.Diagnostic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Builds programs for one device. Thread-safe. */
public final class ProgramCompiler {
  private static final Logger LOG = LoggerFactory.getLogger(ProgramCompiler.class);
  private static final Unit EMPTY = new Unit(List.of());

  /** The hashes of recent builds in this process. */
  private static final AtomicIntegerArray RECENT = new AtomicIntegerArray(1024);

  private final Context context;
  private final DiskCache cache = DiskCache.standard();
  private final DeviceTarget target;

  public ProgramCompiler(Context context, long queueBytes) {
    this.context = context;
    target = new DeviceTarget(context, cache, queueBytes);
  }

  public BuiltProgram build(SourceFile file, Options options) {
    long start = System.nanoTime();
    BuiltProgram built =
        Recording.isOn()
            ? BuildEvent.around(
                file.name(), context.device().toString(), () -> fromSource(file, options))
            : fromSource(file, options);
    LOG.debug(
        "built {} in {} ms, with the fallbacks {}",
        file.name(),
        (System.nanoTime() - start) / 1_000_000,
        built.lowered().choices().replaced());
    return built;
  }

  private BuiltProgram fromSource(SourceFile file, Options options) {
    if (context.device().isBoard()) {
      throw new UsageException(
          context.device().name() + " has no compiler; load an .aocx file with programBinary(...)");
    }
    return DeepStack.call(
        () -> {
          Source source = Source.read(file, options, target);
          Lowering lowering = new Lowering(source, options, target);
          if (context.device().addressBits() != 64 && !lowering.choices().replaced().isEmpty()) {
            throw new BuildException(
                "the fallbacks for "
                    + lowering.choices().replaced().keySet()
                    + " need a device with 64-bit addresses",
                List.of());
          }
          try {
            // Binaries keep no argument information on some drivers.
            DeviceProgram program =
                source.unit() == null
                    ? DeviceProgram.compile(
                        context, lowering.text(), lowering.flags() + " -cl-kernel-arg-info")
                    // From a binary, PoCL 7.1 skips the initialisers of program-scope variables.
                    : lowering.choices().natives().contains(Feature.PROGRAM_VARIABLES)
                        ? DeviceProgram.compile(context, lowering.text(), lowering.flags())
                        : compile(lowering.text(), lowering.flags());
            return described(file.name(), program, source, options, lowering);
          } catch (BuildException e) {
            throw DriverLog.explain(e, lowering.text(), source.files());
          }
        });
  }

  /** Loads a binary, with the signatures and the channel graph from its source if that is given. */
  public BuiltProgram load(Path binary, @Nullable SourceFile file, Options options) {
    return DeepStack.call(
        () -> {
          Source source = file == null ? null : Source.read(file, options, target);
          try {
            byte[] bytes = Files.readAllBytes(binary);
            if (bytes.length == 0) {
              throw new UsageException(binary + " is empty");
            }
            return described(
                binary.toString(),
                DeviceProgram.load(context, bytes, String.join(" ", options.flags())),
                source,
                options,
                null);
          } catch (IOException e) {
            throw new UsageException("cannot read " + binary + ": " + e);
          } catch (DriverException e) {
            throw new BuildException(
                binary + " is no program for " + context.device() + ": " + e.getMessage(),
                List.of());
          }
        });
  }

  private BuiltProgram described(
      String name,
      DeviceProgram program,
      @Nullable Source source,
      Options options,
      @Nullable Lowering lowering) {
    Unit unit = source == null || source.unit() == null ? EMPTY : source.unit();
    Map<String, Signature> kernels = new LinkedHashMap<>();
    try {
      unit.kernels().forEach(kernel -> kernels.put(kernel.name(), Signature.of(unit, kernel)));
      for (String kernel :
          unit == EMPTY || lowering == null ? program.kernelNames() : List.<String>of()) {
        Signature known =
            kernels.computeIfAbsent(kernel, key -> Signature.of(kernel, program.kernel(kernel)));
        if (!known.autorun()
            && known.parameters().size() != program.kernel(kernel).parameterCount()) {
          throw new UsageException(
              name
                  + " was not built from the source beside it: its '"
                  + kernel
                  + "' has "
                  + program.kernel(kernel).parameterCount()
                  + " parameters, but the source has "
                  + known);
        }
      }
    } catch (RuntimeException e) {
      program.close();
      throw e;
    }
    List<Diagnostic> warnings =
        source == null
            ? List.of()
            : source.diagnostics().stream()
                .filter(found -> found.severity() == Diagnostic.Severity.WARNING)
                .toList();
    warnings.forEach(warning -> LOG.warn("{}", warning));
    return new BuiltProgram(
        name, program, kernels, options, lowering, unit, new ChannelGraph(unit), warnings);
  }

  /** Builds finished source, from the cache if it is there. */
  public DeviceProgram compile(String text, String flags) {
    String key = String.join("\n", context.device().fingerprint(), flags, text);
    // Oclgrind needs the source for its reports.
    boolean cached = !context.device().isOclgrind();
    Optional<byte[]> binary = cached ? cache.get(key) : Optional.empty();
    if (binary.isPresent()) {
      try {
        return DeviceProgram.load(context, binary.get(), flags);
      } catch (DriverException | BuildException e) {
        LOG.debug("a cached binary does not load", e);
      }
    }
    DeviceProgram program = DeviceProgram.compile(context, text, flags);
    // To give a binary, PoCL compiles every kernel once more. Its own cache serves other
    // processes well, so that pays only in one that builds the same source again and again.
    if (cached && (!context.device().cachesBuilds() || isRepeated(key))) {
      cache.put(key, program::binary);
    }
    return program;
  }

  private static boolean isRepeated(String key) {
    int hash = key.hashCode();
    return RECENT.getAndSet(Math.floorMod(hash, RECENT.length()), hash) == hash;
  }
}
