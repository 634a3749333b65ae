package java.lang.foreign;

import java.nio.Buffer;
import java.util.function.Consumer;

/** Signatures of the JDK's class, by which JDK 17 compiles src/main/java22. It is in no jar. */
public interface MemorySegment {
  /** The lifetime of a segment. */
  interface Scope {
    boolean isAlive();
  }

  static MemorySegment ofAddress(long address) {
    throw new AssertionError();
  }

  static MemorySegment ofBuffer(Buffer buffer) {
    throw new AssertionError();
  }

  static void copy(
      MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long bytes) {
    throw new AssertionError();
  }

  long address();

  long byteSize();

  Scope scope();

  boolean isNative();

  boolean isReadOnly();

  boolean isAccessibleBy(Thread thread);

  MemorySegment asReadOnly();

  MemorySegment reinterpret(long bytes, Arena arena, Consumer<MemorySegment> cleanup);
}
