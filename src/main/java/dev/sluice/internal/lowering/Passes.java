package dev.sluice.internal.lowering;

import static java.util.Objects.requireNonNull;

import dev.sluice.error.BuildException;
import dev.sluice.internal.compiler.ast.BuiltIn;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.bounds.BoundsChecks;
import dev.sluice.internal.compiler.bounds.Prints;
import dev.sluice.internal.compiler.coroutine.LargeAlignments;
import dev.sluice.internal.compiler.coroutine.SingleBarrier;
import dev.sluice.internal.compiler.generic.AddressSpaces;
import dev.sluice.internal.compiler.gridbarrier.GridSchedule;
import dev.sluice.internal.compiler.gridbarrier.Phases;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.opencl2.Atomics;
import dev.sluice.internal.compiler.opencl2.DeviceEnqueue;
import dev.sluice.internal.compiler.opencl2.NativeEnqueue;
import dev.sluice.internal.compiler.opencl2.Pipes;
import dev.sluice.internal.compiler.opencl2.ProgramVariables;
import dev.sluice.internal.compiler.opencl2.SubGroupOverloads;
import dev.sluice.internal.compiler.opencl2.SubGroups;
import dev.sluice.internal.compiler.opencl2.WorkGroupFunctions;
import dev.sluice.internal.compiler.portability.ConstantTables;
import dev.sluice.internal.compiler.portability.FloatAtomics;
import dev.sluice.internal.compiler.portability.KernelNames;
import dev.sluice.internal.compiler.portability.LongConstants;
import dev.sluice.internal.compiler.portability.LongUnrolls;
import dev.sluice.internal.compiler.portability.NarrowIntegers;
import dev.sluice.internal.compiler.portability.OverridingInitialisers;
import dev.sluice.internal.compiler.portability.Portability;
import dev.sluice.internal.compiler.portability.SharedPointers;
import dev.sluice.internal.compiler.portability.ShuffleMasks;
import dev.sluice.internal.compiler.rewrite.Contraction;
import dev.sluice.internal.compiler.rewrite.Library;
import dev.sluice.internal.compiler.source.Token;
import dev.sluice.internal.compiler.stage.DeadCalls;
import dev.sluice.internal.compiler.stage.NativeEnds;
import dev.sluice.internal.compiler.stage.StageSource;
import dev.sluice.internal.compiler.stage.Stages;
import dev.sluice.internal.compiler.strategy.StageForms;
import dev.sluice.type.Fallback;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/**
 * All passes, in their order. Generic pointers come late, so that the other passes and the shipped
 * files may use them.
 */
final class Passes {
  static final List<Pass> ALL =
      List.of(
          new Pass("prelude", draft -> true, Passes::prelude),
          Pass.replacing(
              "long-constants", Feature.CHANNELS, draft -> LongConstants.folded(draft.unit)),
          Pass.of("overriding-initialisers", draft -> true, OverridingInitialisers::flattened),
          Pass.of("shuffle-masks", draft -> true, ShuffleMasks::trimmed),
          Pass.of("shared-pointers", draft -> true, SharedPointers::unrestricted),
          Pass.of(
              "narrow-integers",
              draft -> NarrowIntegers.areUsed(draft.unit),
              NarrowIntegers::lower),
          Pass.replacing("dead-calls", Feature.CHANNELS, draft -> DeadCalls.removed(draft.unit)),
          avoiding(Fault.WIDE_BYTES),
          new Pass("barrier-checks", Draft::addsChecks, Passes::barrierChecks),
          new Pass("bounds", Draft::addsChecks, Passes::bounds),
          Pass.of(
              "variable-access",
              draft -> draft.needs.features().contains(Feature.PROGRAM_VARIABLES),
              ProgramVariables::withAccess),
          Pass.of("fpga-hints", Passes::dropsFpgaHints, Portability::withoutFpgaHints),
          Pass.of("lasting-variables", Draft::fallsBack, Portability::withLastingVariablesOutside),
          avoiding(Fault.READ_CONSTANTS),
          new Pass(
              "sized-sub-groups",
              draft -> draft.sizesSubGroups,
              draft ->
                  Library.prunedOfOwn(
                      SubGroups.ofRequiredSize(
                          withSubGroupOverloads(draft), draft.needs.parting()))),
          new Pass(
              "sub-groups",
              Passes::replacesSubGroups,
              draft -> SubGroups.ofOne(withSubGroupOverloads(draft))),
          Pass.replacing(
              "pipes", Feature.PIPES, draft -> Pipes.lower(draft.unit, draft.needs.retried())),
          Pass.replacing("device-enqueue", Feature.DEVICE_ENQUEUE, Passes::deviceEnqueue),
          Pass.replacing(
              "program-variables",
              Feature.PROGRAM_VARIABLES,
              draft -> ProgramVariables.lower(draft.unit)),
          new Pass("constant-tables", draft -> draft.movesTables, Passes::constantTables),
          avoiding(Fault.UNPADDED_VECTORS),
          new Pass("bounds-records", Draft::addsChecks, Passes::boundsRecords),
          new Pass(
              "prints",
              Passes::capturesPrints,
              draft -> Prints.lower(draft.unit, requireNonNull(draft.checks))),
          Pass.replacing("atomics", Feature.C11_ATOMICS, draft -> Atomics.lower(draft.unit)),
          new Pass("float-atomics", draft -> true, Passes::floatAtomics),
          Pass.of(
              "work-group-functions",
              Passes::replacesWorkGroupFunctions,
              WorkGroupFunctions::lower),
          new Pass("phases", draft -> draft.needs.resumes(), Passes::phases),
          Pass.replacing(
              "stage-source",
              Feature.CHANNELS,
              draft ->
                  StageSource.prepare(
                      draft.needs.channels().withSameStages(draft.unit), draft.target.model())),
          Pass.replacing("stages", Feature.CHANNELS, Passes::stages),
          Pass.replacing(
              "local-declarations",
              Feature.CHANNELS,
              draft -> draft.unit.mapRoutines(Portability::withLocalsOutermost)),
          Pass.of(
              "long-unrolls",
              draft ->
                  !draft.choices.natives().contains(Feature.CHANNELS)
                      && LongUnrolls.areIn(draft.unit),
              LongUnrolls::rolled),
          Pass.of("host-pumps", Passes::hasNativeHostEnds, NativeEnds::withPumps),
          Pass.of(
              "native-enqueue",
              draft -> draft.choices.natives().contains(Feature.DEVICE_ENQUEUE),
              NativeEnqueue::checked),
          new Pass("generic-pointers", draft -> true, Passes::genericPointers),
          avoiding(Fault.SHARED_LOCAL_SCALARS),
          avoiding(Fault.LOCAL_ADDRESSES),
          avoiding(Fault.CONDITIONAL_BARRIERS),
          avoiding(Fault.DIVISION_TRAPS),
          avoiding(Fault.FLOAT_BITS),
          Pass.of("kernel-names", draft -> true, KernelNames::renamed));

  private Passes() {}

  private static Pass avoiding(Fault fault) {
    return new Pass(
        fault.name().toLowerCase(Locale.ROOT).replace('_', '-'),
        draft -> true,
        draft -> fault.avoided(draft.unit, draft.target));
  }

  private static Unit prelude(Draft draft) {
    Portability.refuseAliases(draft.unit);
    List<Token> prepared =
        Prelude.apply(
            draft.tokens,
            draft.unit,
            draft.choices.replaced().keySet(),
            draft.needs.resumes(),
            draft.options.tracing() != Stages.Tracing.NONE);
    return prepared.equals(draft.tokens) ? draft.unit : Source.parse(prepared, draft.options);
  }

  /** Tests in helpers that no kernel calls would only slow the build. */
  private static Unit barrierChecks(Draft draft) {
    Unit used = draft.unit.kernels().isEmpty() ? draft.unit : Library.prunedOfOwn(draft.unit);
    return SingleBarrier.checked(used, draft.needs.resumedKernels(used));
  }

  private static Unit bounds(Draft draft) {
    BoundsChecks.Result result =
        BoundsChecks.lower(
            draft.unit,
            draft.options.scrutiny(),
            draft.target.extensions().contains("cl_khr_int64_base_atomics"),
            draft.needs.resumedKernels(draft.unit));
    draft.checks = result.table();
    draft.beforeChecks = draft.unit;
    return result.unit();
  }

  private static Unit boundsRecords(Draft draft) {
    Unit checked = BoundsChecks.withRecords(draft.unit);
    draft.checkedKernels =
        new StageForms(
            BoundsChecks.withParametersOf(checked, draft.beforeChecks),
            false,
            draft.stagePasses(),
            draft.checks);
    return checked;
  }

  /** The host cannot tell when kernels with native channels have stopped printing. */
  private static boolean capturesPrints(Draft draft) {
    return draft.addsChecks()
        && draft.options.printer() != null
        && !draft.choices.natives().contains(Feature.CHANNELS)
        && !draft.unit.reaching(node -> node.is(BuiltIn.PRINTF)).isEmpty();
  }

  private static boolean dropsFpgaHints(Draft draft) {
    return !draft.choices.natives().contains(Feature.CHANNELS)
        && (draft.fallsBack() || !draft.unit.reaching(Portability::isFpgaOnly).isEmpty());
  }

  private static boolean replacesSubGroups(Draft draft) {
    return draft.replacesSubGroups(draft.needs)
        && !draft.unit.reaching(SubGroups::isCall).isEmpty();
  }

  private static Unit withSubGroupOverloads(Draft draft) {
    return SubGroupOverloads.chosen(draft.unit, draft.target.extensions());
  }

  /** A channel stage may run on a CPU beside the device. */
  private static Unit floatAtomics(Draft draft) {
    return FloatAtomics.lower(
        draft.unit,
        draft.target.extensions(),
        draft.target.hasPtxAtomics()
            && !draft.choices.replaces(Feature.CHANNELS)
            && !draft.choices.natives().contains(Feature.PROGRAM_VARIABLES));
  }

  private static Unit deviceEnqueue(Draft draft) {
    DeviceEnqueue.Result result = DeviceEnqueue.lower(draft.unit);
    draft.children = result.children();
    return result.unit();
  }

  private static Unit constantTables(Draft draft) {
    ConstantTables.Result result = ConstantTables.lower(draft.unit, draft.constantBytes);
    draft.tables = result.bytes();
    return result.unit();
  }

  private static boolean replacesWorkGroupFunctions(Draft draft) {
    return draft.choices.replaces(Feature.WORK_GROUP_FUNCTIONS)
        || draft.choices.replaces(Feature.PIPES);
  }

  private static Unit phases(Draft draft) {
    Set<String> names = draft.needs.resumedKernels(draft.unit);
    for (String name : names) {
      // A kernel that is only split would keep its large objects on the stack.
      if (!draft.needs.parting().contains(name) && !draft.needs.oversized().contains(name)) {
        GridSchedule.of(draft.unit, draft.unit.routine(name).orElseThrow())
            .ifPresent(schedule -> draft.schedules.put(name, schedule));
      }
    }
    refuseLargeAlignments(draft, names);
    Phases.Result result = Phases.lower(draft.unit, names, !draft.target.model().runsInLockStep());
    draft.phased = result.kernels();
    return result.unit();
  }

  private static Unit stages(Draft draft) {
    boolean reorders =
        Stream.of("-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math")
                .anyMatch(draft.options.flags()::contains)
            && !Contraction.asksForPrecision(draft.parsed);
    draft.stageForms =
        new StageForms(
            draft.checks == null
                ? draft.unit
                : BoundsChecks.withParametersOf(draft.unit, unchecked(draft)),
            reorders,
            draft.stagePasses(),
            draft.checks);
    draft.stageForms.prepareInBackground();
    Stages.Result result =
        Stages.lower(
            draft.checks == null
                ? draft.stageForms
                : new StageForms(draft.unit, reorders, draft.stagePasses(), null),
            draft.options.tracing(),
            draft.options.keepsStagesAsWritten());
    draft.stages = result.stages();
    refuseLargeAlignments(
        draft, result.stages().stream().map(stage -> stage.kernel().name()).toList());
    return result.unit();
  }

  /** Looks at the parsed source, since bounds checks turn many addresses into numbers. */
  private static void refuseLargeAlignments(Draft draft, Collection<String> framed) {
    draft.parsed.kernels().stream()
        .filter(kernel -> framed.contains(kernel.name()))
        .forEach(kernel -> LargeAlignments.refuseIfSeen(draft.parsed, kernel));
  }

  /** Returns the unit as it would be before its stages, without checks. */
  private static Unit unchecked(Draft draft) {
    Draft twin = new Draft(draft.tokens, draft.parsed, draft.options, draft.target, draft.choices);
    twin.isUncheckedTwin = true;
    ALL.stream()
        .takeWhile(pass -> !pass.name().equals("stages"))
        .filter(pass -> pass.isNeeded().test(twin))
        .forEachOrdered(pass -> twin.unit = pass.rewrite().apply(twin));
    return twin.unit;
  }

  private static boolean hasNativeHostEnds(Draft draft) {
    return draft.choices.natives().contains(Feature.CHANNELS)
        && draft.needs.channels().rings().stream().anyMatch(ring -> !ring.io().isEmpty());
  }

  /** Only the attempt to resolve them shows whether a program has generic pointers. */
  private static Unit genericPointers(Draft draft) {
    Choices choices = draft.choices;
    boolean couldBeNative = choices.wouldBeNative(Feature.GENERIC_POINTERS);
    if (!draft.fallsBack()
        && couldBeNative
        && choices.natives().stream().anyMatch(feature -> feature != Feature.CHANNELS)) {
      return draft.unit;
    }
    try {
      Unit resolved = AddressSpaces.resolve(draft.unit);
      if (draft.fallsBack() || resolved == draft.unit) {
        return resolved;
      }
      choices.use(Feature.GENERIC_POINTERS);
      if (draft.options.fallback() == Fallback.AUTO
          && !draft
              .unit
              .reaching(node -> node.is(BuiltIn.Family.SPACE) && !node.is(BuiltIn.GET_FENCE))
              .isEmpty()) {
        choices.force(
            Feature.GENERIC_POINTERS,
            "on CPUs, to_global and its kin accept pointers into any space");
      }
      return choices.replaces(Feature.GENERIC_POINTERS) ? resolved : draft.unit;
    } catch (BuildException e) {
      if (!couldBeNative
          || draft.needs.resumes()
          || choices.replaces(Feature.CHANNELS)
          || choices.replaces(Feature.C11_ATOMICS)) {
        throw e;
      }
      choices.use(Feature.GENERIC_POINTERS);
      return draft.unit;
    }
  }
}
