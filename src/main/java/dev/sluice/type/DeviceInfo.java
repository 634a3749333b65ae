package dev.sluice.type;

import java.util.Set;

/** A description of an OpenCL device. Immutable. Only Sluice implements it, and may add methods. */
public interface DeviceInfo {
  /** The kinds of device. Later releases may add constants. */
  enum Kind {
    /** A graphics processor. */
    GPU,
    /** The host's processor. */
    CPU,
    /** An FPGA board, its emulator, or another accelerator. */
    FPGA
  }

  /** Returns the name that the driver gives the device. */
  String name();

  /** Returns the name of the driver's platform. */
  String platform();

  /** Returns the kind of device. */
  Kind kind();

  /** Returns the driver's version, as the driver reports it. */
  String driverVersion();

  /** Returns the number of compute units. */
  int computeUnits();

  /** Returns the size of global memory, in bytes. */
  long globalMemoryBytes();

  /** Returns the local memory that one work-group may use, in bytes. */
  long localMemoryBytes();

  /** Returns the size of the largest buffer that the device can allocate, in bytes. */
  long maxBufferBytes();

  /** Returns the largest number of work-items in a work-group. */
  long maxGroupSize();

  /** Returns the extensions that the device lists, such as {@code cl_khr_fp64}. */
  Set<String> extensions();

  /** Returns whether it has images and samplers. */
  boolean hasImages();

  /** Returns whether it has shared virtual memory. */
  boolean hasSvm();
}
