/** A generated program as plain data. It uses neither Sluice nor a driver. */
package dev.sluice.generated.design;
