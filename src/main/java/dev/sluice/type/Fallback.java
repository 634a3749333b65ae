package dev.sluice.type;

/**
 * When Sluice replaces a feature of the device by its own implementation. Later releases may add
 * constants.
 */
public enum Fallback {
  /** Use a native feature where the device claims it and passes its probe. The default. */
  AUTO,
  /** Use every fallback, whatever the device can do. */
  ALWAYS,
  /** Use what the device claims, whatever the probes say, and refuse what it does not claim. */
  NEVER
}
