package dev.sluice.internal.memory.host;

import dev.sluice.error.UsageException;
import dev.sluice.type.ElementType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Records in a Java array, as structs. */
final class RecordData implements HostData {
  private final ElementType<?> type;
  private final RecordCodec codec;
  private final Object[] records;
  private final int from;
  private final int count;

  RecordData(ElementType<?> type, Object[] records, int from, int count) {
    this.type = type;
    this.records = records;
    this.from = from;
    this.count = count;
    codec = RecordCodec.of(type);
  }

  @Override
  public long bytes() {
    return (long) count * type.bytes();
  }

  @Override
  public int grain() {
    return type.bytes();
  }

  @Override
  public void validate() {
    for (int i = from; i < from + count; i++) {
      String fault = codec.fault(records[i]);
      if (!fault.isEmpty()) {
        throw new UsageException(type + "[" + i + "]" + fault);
      }
    }
  }

  @Override
  public void encode(long offset, ByteBuffer window) {
    ByteBuffer out = window.duplicate().order(ByteOrder.nativeOrder());
    byte[] padding = new byte[type.bytes()];
    for (int at = 0, i = first(offset); at < out.limit(); at += type.bytes(), i++) {
      codec.put(records[i], out.put(at, padding), at);
    }
  }

  @Override
  public void decode(long offset, ByteBuffer window) {
    ByteBuffer in = window.duplicate().order(ByteOrder.nativeOrder());
    for (int at = 0, i = first(offset); at < in.limit(); at += type.bytes(), i++) {
      records[i] = codec.get(in, at);
    }
  }

  private int first(long offset) {
    return from + (int) (offset / type.bytes());
  }
}
