/** The Maven plugin. Its parameters are its API, and its classes are not. */
@NullMarked
package dev.sluice.maven;

import org.jspecify.annotations.NullMarked;
