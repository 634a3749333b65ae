package java.lang.foreign;

/** Signatures of the JDK's class, by which JDK 17 compiles src/main/java22. It is in no jar. */
public interface Arena extends AutoCloseable {
  static Arena ofShared() {
    throw new AssertionError();
  }

  @Override
  void close();
}
