package dev.sluice.internal.build;

import dev.sluice.error.BuildException;
import dev.sluice.error.DriverException;
import dev.sluice.error.SluiceException;
import dev.sluice.error.UsageException;
import dev.sluice.internal.compiler.analysis.ChannelGraph;
import dev.sluice.internal.compiler.analysis.OptionalWork;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.portability.FloatAtomics;
import dev.sluice.internal.compiler.preprocess.Preprocessor;
import dev.sluice.internal.compiler.rewrite.Generated;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.syntax.Parser;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.TokenPrinter;
import dev.sluice.internal.concurrent.RecentlyUsed;
import dev.sluice.internal.driver.Context;
import dev.sluice.internal.driver.DeviceProgram;
import dev.sluice.internal.lowering.Fault;
import dev.sluice.internal.lowering.Lowering;
import dev.sluice.internal.lowering.Options;
import dev.sluice.internal.lowering.PredefinedMacros;
import dev.sluice.internal.lowering.SerialForm;
import dev.sluice.internal.lowering.Source;
import dev.sluice.internal.order.trace.Recording;
import dev.sluice.type.Diagnostic;
import dev.sluice.type.Fallback;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Builds programs for one device. Thread-safe. */
public final class ProgramCompiler {
  private static final Logger LOG = LoggerFactory.getLogger(ProgramCompiler.class);
  private static final Unit EMPTY = new Unit(List.of());

  /** The hashes of recent builds in this process. */
  private static final Map<Integer, Boolean> RECENT = RecentlyUsed.map(1024);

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
                file.name(), context.device().toString(), () -> checkedIfPossible(file, options))
            : checkedIfPossible(file, options);
    LOG.debug(
        "built {} in {} ms, with the fallbacks {}",
        file.name(),
        (System.nanoTime() - start) / 1_000_000,
        built.lowered().choices().replaced());
    return built;
  }

  /**
   * Checks must not refuse a program that builds without them. An error then also comes from the
   * user's own code, and not from the tests around it.
   */
  private BuiltProgram checkedIfPossible(SourceFile file, Options options) {
    try {
      return fromSource(file, options);
    } catch (RuntimeException e) {
      if (options.scrutiny() != Scrutiny.CHECKED
          || (e instanceof SluiceException && !(e instanceof BuildException))) {
        throw e;
      }
      BuiltProgram plain = fromSource(file, options.withScrutiny(Scrutiny.NONE));
      OptionalWork.report("check the accesses of this program", new Position(file, 1, 1), e);
      return plain.withOptions(options);
    }
  }

  private BuiltProgram fromSource(SourceFile file, Options options) {
    if (context.device().isBoard()) {
      throw new UsageException(
          context.device().name()
              + " has no compiler; load an "
              + context.device().binaryExtension()
              + " file with programBinary(...)");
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
          String text =
              lowering.defersSerialForm() ? SerialForm.uncalled(lowering) : lowering.text();
          try {
            // Binaries keep no argument information on some drivers.
            DeviceProgram program =
                source.unit() == null
                    ? DeviceProgram.compile(
                        context, lowering.text(), lowering.flags() + " -cl-kernel-arg-info")
                    // From a binary, PoCL 7.1 skips the initialisers of program-scope variables.
                    : lowering.choices().natives().contains(Feature.PROGRAM_VARIABLES)
                        ? DeviceProgram.compile(context, lowering.text(), lowering.flags())
                        : compile(text, lowering.flags());
            return described(file.name(), program, source, options, lowering);
          } catch (BuildException e) {
            throw DriverLog.explain(e, text, source.files());
          }
        });
  }

  /** Loads a binary; see {@link BinaryLoader}. */
  public BuiltProgram load(Path binary, Options options) {
    if (options.checked()) {
      LOG.warn("no access in {} is checked, as it is a binary", binary);
    }
    return DeepStack.call(() -> new BinaryLoader(context, target).load(binary, options));
  }

  /** Builds the user's own text once more, as rewritten code would bring warnings of its own. */
  private List<Diagnostic> driversWarnings(Source source, Lowering lowering) {
    String text = TokenPrinter.text(source.tokens());
    DeviceProgram program;
    try {
      program =
          DeviceProgram.compile(context, text, lowering.flags().replaceAll("(^| )-w(?= |$)", ""));
    } catch (BuildException e) {
      LOG.debug("the driver cannot build this program without Sluice, so it gives no warnings", e);
      return List.of();
    }
    try {
      return DriverLog.warnings(program.log(), text, source.files());
    } finally {
      program.close();
    }
  }

  private BuiltProgram described(
      String name, DeviceProgram program, Source source, Options options, Lowering lowering) {
    Unit unit = Objects.requireNonNullElse(source.unit(), EMPTY);
    Map<String, Signature> kernels = new LinkedHashMap<>();
    try {
      unit.kernels().forEach(kernel -> kernels.put(kernel.name(), Signature.of(unit, kernel)));
      if (source.unit() == null) {
        kernels.putAll(BinaryLoader.signaturesOf(program, false));
      }
    } catch (RuntimeException e) {
      program.close();
      throw e;
    }
    boolean showsWarnings =
        options.scrutiny().includes(Scrutiny.DEBUG)
            && lowering.choices().replaced().isEmpty()
            && lowering.phased().isEmpty();
    List<Diagnostic> warnings =
        Generated.concat(
            BinaryLoader.warningsOf(source),
            showsWarnings ? driversWarnings(source, lowering) : List.of());
    warnings.forEach(warning -> LOG.warn("{}", warning));
    return new BuiltProgram(
        name, program, kernels, options, lowering, unit, new ChannelGraph(unit), warnings);
  }

  /**
   * Builds finished source, from the cache if it is there. A compiler thread calls the driver, so a
   * virtual thread gives up its carrier meanwhile.
   */
  public DeviceProgram compile(String source, String flags) {
    return DeepStack.call(() -> compileHere(source, flags));
  }

  private DeviceProgram compileHere(String source, String flags) {
    String text = target.hasPtxAtomics() ? FloatAtomics.withAssembly(source) : source;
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

  /**
   * Builds kernels that Sluice has written as text, and keeps the driver's fault from their
   * barriers. Text with a barrier must be such that Sluice can parse it, but for lines that are one
   * {@code _Static_assert} about the top level.
   */
  public DeviceProgram compileGenerated(String source, String flags) {
    if (!target.has(Fault.CONDITIONAL_BARRIERS) || !source.contains("barrier(")) {
      return compile(source, flags);
    }
    Map<Boolean, String> parts =
        source
            .lines()
            .collect(
                Collectors.partitioningBy(
                    line -> line.strip().startsWith("_Static_assert("), Collectors.joining("\n")));
    SourceFile code = SourceFile.of("<generated>", parts.getOrDefault(false, ""));
    Map<String, String> macros = PredefinedMacros.of(target, Options.of(Fallback.AUTO));
    String text =
        DeepStack.call(
            () -> {
              Unit unit = Parser.parse(Preprocessor.run(code, macros, List.of()).tokens());
              return Printer.unit(Fault.CONDITIONAL_BARRIERS.avoided(unit, target));
            });
    return compile(text + parts.get(true), flags);
  }

  private static boolean isRepeated(String key) {
    return RECENT.put(key.hashCode(), true) != null;
  }
}
