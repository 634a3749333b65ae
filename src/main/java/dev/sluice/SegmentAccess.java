package dev.sluice;

import dev.sluice.internal.memory.Region;
import dev.sluice.internal.memory.Transfers;
import dev.sluice.internal.memory.host.HostData;
import dev.sluice.type.ElementType;

/**
 * What a buffer does with memory segments. The jar has another version for JDK 22 and later, which
 * adds the methods.
 */
abstract class SegmentAccess<A> {
  abstract ElementType<A> type();

  abstract Region region();

  abstract Transfers transfers();

  abstract Region range(long from, HostData data);

  abstract DeviceBuffer<A> write(Region target, HostData data);
}
