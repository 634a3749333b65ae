package dev.sluice.internal.concurrent;

import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * A lock for work that may wait. Before JDK 24, a wait inside a monitor would pin the carrier of a
 * virtual thread.
 */
public final class Mutex {
  private final ReentrantLock lock = new ReentrantLock();

  public <T> T holding(Supplier<T> work) {
    lock.lock();
    try {
      return work.get();
    } finally {
      lock.unlock();
    }
  }

  /** Takes the locks in their order. */
  public static <T> T holdingAll(List<Mutex> all, Supplier<T> work) {
    all.forEach(mutex -> mutex.lock.lock());
    try {
      return work.get();
    } finally {
      all.forEach(mutex -> mutex.lock.unlock());
    }
  }
}
