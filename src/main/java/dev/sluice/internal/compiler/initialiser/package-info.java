/** Reads the initialisers of structs and arrays, part by part or as bytes. */
@NullMarked
package dev.sluice.internal.compiler.initialiser;

import org.jspecify.annotations.NullMarked;
