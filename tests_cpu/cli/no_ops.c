// A shared library that declares no op.
int no_ops(void) {
  return 0;
}
