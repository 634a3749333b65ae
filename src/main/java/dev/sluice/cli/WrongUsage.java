package dev.sluice.cli;

/** A mistake in the command line itself, or in a file that it names. */
final class WrongUsage extends RuntimeException {
  WrongUsage(String message) {
    super(message);
  }
}
