#pragma once

#include "tadpole/op_declaration.h"

namespace tadpole::ops {

/// A named choice, with what each word means to the helpers. A word's position is its number for callers, so
/// new ones go last.
template <typename Meaning, size_t Count>
struct Choices {
  struct Choice {
    const char* word;
    Meaning meaning;
  };

  OpBuilder& declare(OpBuilder& op, const char* help) const {
    std::vector<std::string> words;
    for (const Choice& choice : all) words.emplace_back(choice.word);
    return op.choice_arg(name, type, words, help);
  }

  Meaning of(const Context& block) const { return all[static_cast<size_t>(block.int_arg(name))].meaning; }

  const char* name;
  const char* type;
  Choice all[Count];
};

}  // namespace tadpole::ops
