/**
 * The command line. Its flags and exit codes are the API, and its classes are not. May use every
 * package.
 */
@NullMarked
package dev.sluice.cli;

import org.jspecify.annotations.NullMarked;
