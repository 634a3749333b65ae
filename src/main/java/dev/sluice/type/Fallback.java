package dev.sluice.type;

/**
 * When Sluice uses fallbacks. A <i>fallback</i> is Sluice's own implementation of a feature such as
 * channels or pipes, and works on a device that lacks the feature. A feature that the driver itself
 * runs is <i>native</i>. Later releases may add constants.
 */
public enum Fallback {
  /**
   * Uses a native feature if the device claims it and passes Sluice's test of it. This is the
   * default.
   */
  AUTO,
  /** Uses every fallback, even if the device has the feature. */
  ALWAYS,
  /**
   * Uses every feature that the device claims, without testing it, and refuses a program that needs
   * any other.
   */
  NEVER
}
