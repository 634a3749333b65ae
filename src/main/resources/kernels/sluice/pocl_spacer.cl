// LLVM's optimisers keep a call of this in its place, but it makes no code and hinders no vectoriser.
static void sluice_spacer(void) __attribute__((weakref("llvm.sideeffect")));
