// The native methods of tadpole.Native, by subject.
#pragma once

#include <jni.h>

#include <vector>

namespace tadpole::jni {

using Methods = std::vector<JNINativeMethod>;

template <typename Function>
JNINativeMethod method(const char* name, const char* signature, Function* function) {
  return {const_cast<char*>(name), const_cast<char*>(signature), reinterpret_cast<void*>(function)};
}

Methods runtime_methods();
Methods tensor_methods();
Methods op_methods();
Methods graph_methods();

}  // namespace tadpole::jni
