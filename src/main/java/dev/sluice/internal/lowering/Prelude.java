package dev.sluice.internal.lowering;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.compiler.analysis.ChannelCall;
import dev.sluice.internal.compiler.analysis.Uses;
import dev.sluice.internal.compiler.ast.Builtins;
import dev.sluice.internal.compiler.ast.Type;
import dev.sluice.internal.compiler.ast.Unit;
import dev.sluice.internal.compiler.ast.Variable;
import dev.sluice.internal.compiler.coroutine.Suspension;
import dev.sluice.internal.compiler.language.Feature;
import dev.sluice.internal.compiler.opencl2.ChildQueue;
import dev.sluice.internal.compiler.preprocess.Preprocessor;
import dev.sluice.internal.compiler.source.SourceFile;
import dev.sluice.internal.compiler.source.Token;
import dev.sluice.internal.compiler.stage.CallLog;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Prepares the tokens of a program for its fallbacks: puts the shipped types and functions first,
 * and respells the built-in types and constants that the fallbacks replace.
 */
public final class Prelude {
  /** Captured pointers are offsets from null or from one of a kernel's buffers. */
  private final int bases;

  private final List<Token> tokens = new ArrayList<>();
  private final Map<String, List<Token>> spellings = new HashMap<>();

  private final boolean traced;

  private Prelude(Unit parsed, boolean traced) {
    this.traced = traced;
    bases =
        1
            + parsed.kernels().stream()
                .mapToInt(
                    kernel ->
                        (int)
                            kernel.parameters().stream()
                                .filter(
                                    parameter ->
                                        parameter.type().isPointer()
                                            || ChannelCall.isConduit(parameter.type()))
                                .count())
                .max()
                .orElse(0);
  }

  /** Respells what no driver knows: the channel functions from before 2017. */
  public static List<Token> modernised(List<Token> tokens) {
    Set<String> old =
        Builtins.words(
            "read_channel_altera write_channel_altera read_channel_nb_altera"
                + " write_channel_nb_altera");
    return tokens.stream()
        .map(
            token ->
                old.contains(token.text())
                    ? token.respelled(token.text().replace("_altera", "_intel"))
                    : token.kind() == Token.Kind.PRAGMA
                        ? token.respelled(
                            token.text().replace("cl_altera_channels", "cl_intel_channels"))
                        : token)
        .toList();
  }

  /**
   * Returns the user's tokens with all that these fallbacks need. Names that the user defines as
   * types stay.
   */
  public static List<Token> apply(
      List<Token> source, Unit parsed, Set<Feature> replaced, boolean resumable, boolean traced) {
    Prelude self = new Prelude(parsed, traced);
    boolean channels = replaced.contains(Feature.CHANNELS);
    boolean enqueue = replaced.contains(Feature.DEVICE_ENQUEUE);
    self.add(resumable || channels || enqueue, "pointers.cl");
    self.add(channels || enqueue, "item.cl");
    self.add(channels, "scheduler.cl");
    self.add(replaced.contains(Feature.PIPES), "pipes.cl");
    self.add(enqueue, "enqueue.cl");
    self.respell(channels, "CLK_CHANNEL_MEM_FENCE=0");
    self.respell(
        replaced.contains(Feature.PIPES),
        "reserve_id_t=sluice_reserve_id_t CLK_NULL_RESERVE_ID=0UL");
    self.respell(
        enqueue,
        "queue_t=sluice_queue_t clk_event_t=sluice_clk_event_t ndrange_t=sluice_ndrange_t"
            + " kernel_enqueue_flags_t=int CLK_NULL_QUEUE=0 CLK_NULL_EVENT=0"
            + " CLK_ENQUEUE_FLAGS_NO_WAIT=0 CLK_ENQUEUE_FLAGS_WAIT_KERNEL=1"
            + " CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP=2 CL_COMPLETE=0 CL_RUNNING=1 CL_SUBMITTED=2"
            + " CL_QUEUED=3 CLK_SUCCESS=0 CLK_ENQUEUE_FAILURE=(-101) CLK_INVALID_QUEUE=(-102)"
            + " CLK_INVALID_NDRANGE=(-160) CLK_INVALID_EVENT_WAIT_LIST=(-57)"
            + " CLK_DEVICE_QUEUE_FULL=(-161) CLK_INVALID_ARG_SIZE=(-51)"
            + " CLK_EVENT_ALLOCATION_FAILURE=(-100) CLK_OUT_OF_RESOURCES=(-5)");
    self.respell(
        replaced.contains(Feature.C11_ATOMICS),
        "atomic_int=int atomic_uint=uint atomic_long=long atomic_ulong=ulong atomic_float=float"
            + " atomic_double=double atomic_flag=int atomic_size_t=ulong atomic_uintptr_t=ulong"
            + " atomic_intptr_t=long atomic_ptrdiff_t=long ATOMIC_FLAG_INIT=0 ATOMIC_VAR_INIT="
            + " memory_order=int memory_scope=int memory_order_relaxed=0 memory_order_acquire=2"
            + " memory_order_release=3 memory_order_acq_rel=4 memory_order_seq_cst=5"
            + " memory_scope_work_item=0 memory_scope_work_group=1 memory_scope_device=2"
            + " memory_scope_all_svm_devices=3 memory_scope_all_devices=3"
            + " memory_scope_sub_group=4");
    for (Unit.Definition definition : parsed.all(Unit.Definition.class)) {
      if (definition.type() instanceof Type.Alias alias) {
        self.spellings.remove(alias.name());
      }
    }
    self.declareHiddenNames(parsed);
    for (Token token : source) {
      List<Token> spelling =
          token.kind() == Token.Kind.WORD ? self.spellings.get(token.text()) : null;
      self.tokens.addAll(
          spelling == null
              ? List.of(token)
              : spelling.stream().map(part -> part.placedAt(token.at())).toList());
    }
    return self.tokens;
  }

  /**
   * A variable or a field may be named like a built-in type or constant. Such a name gets a
   * declaration of its own in the place of a keyword or a number, so that it can still be hidden.
   */
  private void declareHiddenNames(Unit parsed) {
    Stream.of(
            parsed.routines().stream().flatMap(routine -> routine.parameters().stream()),
            parsed.routines().stream().flatMap(routine -> Uses.declared(routine.body()).stream()),
            parsed.all(Unit.Definition.class).stream()
                .flatMap(
                    own ->
                        own.type() instanceof Type.Tagged type && type.isComplete()
                            ? type.members().stream()
                            : Stream.<Variable>empty()))
        .flatMap(variables -> variables)
        .map(Variable::name)
        .filter(name -> spellings.getOrDefault(name, List.of()).size() == 1)
        .distinct()
        .forEachOrdered(
            name -> {
              Token meaning = requireNonNull(spellings.get(name)).get(0);
              String own = name + "_sluice";
              String text =
                  meaning.kind() == Token.Kind.NUMBER
                      ? "enum { " + own + " = " + meaning.text() + " };"
                      : "typedef " + meaning.text() + " " + own + ";";
              tokens.addAll(tokensOf(SourceFile.of("<sluice>", text), Map.of()));
              respell(true, name + "=" + own);
            });
  }

  private void add(boolean wanted, String file) {
    if (wanted) {
      Map<String, String> defines = new HashMap<>(Suspension.macros());
      defines.putAll(ChildQueue.macros());
      defines.put("BASES", String.valueOf(bases));
      defines.put("TRACED", traced ? "1" : "0");
      defines.putAll(CallLog.macros());
      tokens.addAll(tokensOf(SourceFile.shipped(file), defines));
    }
  }

  private void respell(boolean wanted, String table) {
    for (String entry : wanted ? Builtins.words(table) : Set.<String>of()) {
      spellings.put(
          entry.substring(0, entry.indexOf('=')),
          tokensOf(SourceFile.of("<sluice>", entry.substring(entry.indexOf('=') + 1)), Map.of()));
    }
  }

  private static List<Token> tokensOf(SourceFile file, Map<String, String> defines) {
    List<Token> all = Preprocessor.run(file, defines, List.of()).tokens();
    return all.subList(0, all.size() - 1);
  }
}
