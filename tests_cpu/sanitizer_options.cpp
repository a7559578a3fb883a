// The tests ask for more memory than there is, and expect an error rather than a sanitizer's report.

// NOLINTBEGIN(readability-identifier-naming): the sanitizers' own
// hooks
extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1";
}

extern "C" const char* __tsan_default_options() {
  return "allocator_may_return_null=1";
}
// NOLINTEND(readability-identifier-naming)
