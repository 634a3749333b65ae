package dev.sluice.junit;

import dev.sluice.type.Fallback;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Stands in the place of {@code @Test}, and runs a test on each device with each choice of
 * fallbacks. The test, and its {@code @BeforeEach} and {@code @AfterEach} methods, may take a
 * {@link dev.sluice.Sluice}, which is closed after each run. A run fails if a command has failed
 * and nothing has reported that. The test fails on a machine with no device, and is skipped where
 * none matches its {@link #value}.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@TestTemplate
@ExtendWith(DeviceRuns.class)
public @interface OnEachDevice {
  /**
   * Returns which devices to use, as {@link dev.sluice.Sluice#devices(String)} takes it. By default
   * they are those that the variable {@code SLUICE_DEVICE} names, or all.
   */
  String value() default "";

  /**
   * Returns the choices to run with. By default: native wherever that works, and then all
   * fallbacks.
   */
  Fallback[] fallbacks() default {Fallback.AUTO, Fallback.ALWAYS};

  /**
   * Returns the bound on each of Sluice's waits, in seconds. JUnit's {@code @Timeout} bounds the
   * whole test.
   */
  int timeoutSeconds() default 60;

  /**
   * Returns whether kernels check their accesses. With {@code false}, they run as with {@link
   * dev.sluice.Sluice.Builder#unchecked()}.
   */
  boolean checked() default true;

  /**
   * Returns whether kernels run in debug mode, as with {@link dev.sluice.Sluice.Builder#debug()}.
   */
  boolean debug() default false;
}
