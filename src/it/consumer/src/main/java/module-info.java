module example {
  requires dev.sluice;

  opens kernels;
  opens example.kernels to
      dev.sluice;
}
