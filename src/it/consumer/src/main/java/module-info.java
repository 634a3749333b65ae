module example {
  requires dev.sluice;

  opens example to
      dev.sluice;
}
