package dev.sluice.internal.lowering;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Layout;
import dev.sluice.internal.compiler.ast.Routine;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.bounds.report.Scrutiny;
import dev.sluice.internal.compiler.generic.AddressSpaces;
import dev.sluice.internal.compiler.gridbarrier.GridSchedule;
import dev.sluice.internal.compiler.gridbarrier.Phases;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.language.Space;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.opencl2.LastingBlocks;
import dev.sluice.internal.compiler.portability.ConstantTables;
import dev.sluice.internal.compiler.portability.KernelNames;
import dev.sluice.internal.compiler.rewrite.Confirmations;
import dev.sluice.internal.compiler.rewrite.Contraction;
import dev.sluice.internal.compiler.source.Position;
import dev.sluice.internal.compiler.source.Token;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.internal.compiler.syntax.DeepStack;
import dev.sluice.internal.compiler.syntax.Printer;
import dev.sluice.internal.compiler.syntax.TokenPrinter;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What {@link Passes} make of a source for a target: the driver's text, and what the host must know
 * to run it. Immutable. Making one needs {@link DeepStack}.
 */
public final class Lowering {
  /** The names of the passes, in their order. */
  public static final List<String> PASSES = Passes.ALL.stream().map(Pass::name).toList();

  private static final Logger LOG = LoggerFactory.getLogger(Lowering.class);

  private final Target target;
  private final boolean defersSerialForm;
  private final Choices choices;
  private final String text;
  private final ByteBuffer tables;
  private final @Nullable StageForms checkedKernels;
  private final Unit unit;
  private final Map<String, GridSchedule> schedules;
  private final Map<String, Phases.Phased> phased;
  private final Map<Integer, DeviceEnqueue.Child> children;
  private final List<Stages.Staged> stages;
  private final @Nullable StageForms stageForms;

  private volatile @Nullable Boolean largeSerialForm;

  /** Makes {@link #unchecked}. Threads that race each make their own. */
  private volatile Supplier<Optional<Lowering>> twin;

  public Lowering(Source source, Options options, Target target) {
    this(source, options, target, (pass, after) -> {});
  }

  /** Shows the observer the tree after each pass, also after one that the program does not need. */
  public Lowering(Source source, Options given, Target target, BiConsumer<String, Unit> observer) {
    source.throwErrors();
    Unit parsed = Objects.requireNonNullElse(source.unit(), new Unit(List.of()));
    // The host looks only at checked launches, which assertions and its own printf need.
    boolean needsChecks =
        !parsed
            .reaching(
                node ->
                    node.is(BuiltIn.ASSERT) || (node.is(BuiltIn.PRINTF) && given.printer() != null))
            .isEmpty();
    Options options =
        needsChecks ? given.withScrutiny(given.scrutiny().atLeast(Scrutiny.CHECKED)) : given;
    this.target = target;
    Options plain = given.withScrutiny(Scrutiny.NONE);
    twin =
        options.scrutiny() == Scrutiny.CHECKED && !needsChecks
            ? () -> Optional.of(DeepStack.call(() -> new Lowering(source, plain, target)))
            : Optional::empty;
    choices = new Choices(target, options, new Position(source.file(), 1, 1));
    Draft draft = new Draft(source.tokens(), parsed, options, target, choices);
    if (source.unit() == null) {
      if (options.checked()) {
        LOG.warn(
            "no access in {} is checked, as Sluice cannot read it: {}",
            source.file().name(),
            requireNonNull(source.unparsed()).getMessage());
      }
      passThrough(source, options, choices);
    } else {
      for (Pass pass : Passes.ALL) {
        if (pass.isNeeded().test(draft)) {
          draft.unit = pass.rewrite().apply(draft);
        }
        observer.accept(pass.name(), draft.unit);
      }
    }
    unit = draft.unit;
    if (Contraction.asksForPrecision(parsed) && !Contraction.asksForPrecision(unit)) {
      choices.keepPrecise();
    }
    tables = draft.tables;
    checkedKernels = draft.checkedKernels;
    text =
        unit == parsed && options.joins().isEmpty() && !LastingBlocks.wereIn(unit)
            ? TokenPrinter.text(source.tokens())
            : Printer.unit(unit) + Confirmations.of(unit, draft.fallsBack());
    schedules = Map.copyOf(draft.schedules);
    phased = Map.copyOf(draft.phased);
    children = Collections.unmodifiableMap(draft.children);
    stages = List.copyOf(draft.stages);
    stageForms = draft.stageForms;
    defersSerialForm = !stages.isEmpty() && SerialForm.isDeferred(choices, options, target);
  }

  /** Source that Sluice cannot parse goes to the driver as it is, unless it needs a fallback. */
  private static void passThrough(Source source, Options options, Choices choices) {
    for (Token token : source.tokens()) {
      BuiltIn function =
          token.kind() == Token.Kind.WORD ? BuiltIn.named(token.text()) : BuiltIn.NONE;
      Feature feature =
          switch (function.family()) {
            case PIPE -> Feature.PIPES;
            case ENQUEUE -> Feature.DEVICE_ENQUEUE;
            case WORK_GROUP -> Feature.WORK_GROUP_FUNCTIONS;
            default -> null;
          };
      boolean own =
          Set.of("ap_int", "ap_uint", "__ap_int").contains(token.text())
              || function == BuiltIn.GRID_BARRIER
              || function.family() == BuiltIn.Family.CHANNEL
              || (options.gridBarriers() && function.isBarrier());
      if (own || (feature != null && !choices.wouldBeNative(feature))) {
        throw requireNonNull(source.unparsed());
      }
      if (feature != null) {
        choices.use(feature);
      }
    }
  }

  /** Returns the size of the variables that routines declare in a space. */
  public static long bytes(List<Routine> routines, Space space) {
    return routines.stream()
        .flatMap(routine -> Uses.declared(routine.body()).stream())
        .filter(variable -> variable.isPerCall() && variable.type().space() == space)
        .mapToLong(variable -> Layout.of(variable.type()).map(Layout::size).orElse(0L))
        .sum();
  }

  /** Returns the source that the driver gets. */
  public String text() {
    return text;
  }

  /** Returns whether the first build leaves out the {@link SerialForm}. */
  public boolean defersSerialForm() {
    return defersSerialForm;
  }

  /** Returns whether the serial form is deferred, and is better built for a CPU alone. */
  public boolean hasLargeSerialForm() {
    Boolean known = largeSerialForm;
    if (known == null) {
      known = defersSerialForm && SerialForm.isLarge(this);
      largeSerialForm = known;
    }
    return known;
  }

  /** Returns the source of a unit that is made for one launch: fused stages, or a phase. */
  public String text(Unit made) {
    Unit result = AddressSpaces.resolve(made);
    for (Fault fault : Fault.values()) {
      result = fault.avoided(result, target);
    }
    return Printer.unit(KernelNames.renamed(result));
  }

  /** Returns the kernels with grid barriers that the host may be able to split. */
  public Map<String, GridSchedule> schedules() {
    return schedules;
  }

  /** Returns the name that a kernel has in {@link #text} and {@link #unit}. */
  public String driverName(String kernel) {
    return unit.items().isEmpty() ? kernel : KernelNames.of(kernel);
  }

  /** Returns the content of {@link ConstantTables#BUFFER}. */
  public ByteBuffer tables() {
    return tables.duplicate();
  }

  /** Returns what a checked source is without its checks, if it can do without them. */
  public Optional<Lowering> unchecked() {
    Optional<Lowering> made = twin.get();
    twin = () -> made;
    return made;
  }

  /** Exists in checked mode. */
  public @Nullable StageForms checkedKernels() {
    return checkedKernels;
  }

  public String flags() {
    return choices.flags();
  }

  public Choices choices() {
    return choices;
  }

  /** Returns the tree that {@link #text} spells. It is empty if the source could not be parsed. */
  public Unit unit() {
    return unit;
  }

  public Map<String, Phases.Phased> phased() {
    return phased;
  }

  public Map<Integer, DeviceEnqueue.Child> children() {
    return children;
  }

  public List<Stages.Staged> stages() {
    return stages;
  }

  /** Exists where channels fall back. */
  public StageForms stageForms() {
    return requireNonNull(stageForms);
  }
}
