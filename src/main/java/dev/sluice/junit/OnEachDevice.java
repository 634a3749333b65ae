package dev.sluice.junit;

import dev.sluice.type.Fallback;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Use this instead of {@code @Test} to run a test on each device, once for each of its {@link
 * #fallbacks}. The test and its {@code @BeforeEach} and {@code @AfterEach} methods may take a
 * {@link dev.sluice.Sluice} parameter, which is closed after each run.
 *
 * <p>A run also fails if one of its commands failed and the test never saw the exception. The test
 * fails on a machine without any device, and is skipped if no device matches its {@link #value}.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@TestTemplate
@ExtendWith(DeviceRuns.class)
public @interface OnEachDevice {
  /**
   * Returns which devices to use, in the format of {@link dev.sluice.Sluice#devices(String)}. By
   * default they are those that the environment variable {@code SLUICE_DEVICE} names, or all.
   */
  String value() default "";

  /**
   * Returns the settings to run with. By default the test runs twice: with the driver's own
   * features where they work, and then with all fallbacks.
   */
  Fallback[] fallbacks() default {Fallback.AUTO, Fallback.ALWAYS};

  /**
   * Returns the limit for each of Sluice's waits, in seconds. To limit the whole test, use JUnit's
   * {@code @Timeout}.
   */
  int timeoutSeconds() default 60;

  /**
   * Returns whether kernels check their indexes. {@code false} has the effect of {@link
   * dev.sluice.Sluice.Builder#unchecked()}.
   */
  boolean checked() default true;

  /**
   * Returns whether kernels run in debug mode, as with {@link dev.sluice.Sluice.Builder#debug()}.
   */
  boolean debug() default false;
}
