/**
 * Writes random types, expressions and statements of OpenCL C. Each value has a known range, by
 * which undefined behaviour is avoided. It may use {@code design}.
 */
package dev.sluice.generated.grammar;
