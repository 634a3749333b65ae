package dev.sluice.internal.compiler.transform.fusion;

import java.util.List;

/**
 * What a step is a part of.
 *
 * @param members the driver, and then the stages that are fused into it
 * @param kept the layers that earlier kernels compute
 * @param mostValues how many it may work out before it gives up
 */
record Setting(
    List<Member> members,
    List<Member.End> rings,
    List<Layer> kept,
    List<Fusion.Alias> aliases,
    long mostValues) {}
