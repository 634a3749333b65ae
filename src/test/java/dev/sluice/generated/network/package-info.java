/**
 * Makes whole programs: networks of random stages, and mutations of real designs. It may use {@code
 * grammar} and {@code design}, and needs no driver.
 */
package dev.sluice.generated.network;
