#include "ops/framework/registry.h"

#include <pthread.h>

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <string>

#include "array/spelling.h"
#include "runtime/lazy.h"
#include "tadpole/config.h"

namespace tadpole {
namespace {

constexpr std::array<uint64_t, 256> make_hash_table() {
  std::array<uint64_t, 256> table{};
  uint64_t state = 0x544B2FBACAAF1684;
  for (uint64_t& entry : table) {
    for (int round = 0; round < 31; ++round) {
      state ^= state >> 7;
      state ^= state << 11;
      state ^= state >> 10;
    }
    entry = state;
  }
  return table;
}

}  // namespace

uint64_t op_hash(std::string_view name) {
  static constexpr std::array<uint64_t, 256> kTable = make_hash_table();
  constexpr uint64_t kMultiplier = 7664345821815920749;
  uint64_t hash = 0xBB40E64DA205B064;
  for (const char letter : name) {
    hash = (hash * kMultiplier) ^ kTable[static_cast<uint8_t>(letter)];
    hash = (hash * kMultiplier) ^ kTable[0];
  }
  return hash;
}

namespace detail {
namespace {

/// An op, a synonym for one, or a declaration that went wrong.
struct Entry {
  std::unique_ptr<OpDefinition> op{};
  std::string synonym_for{};
  std::string fault{};
};

using Entries = std::map<std::string, Entry, std::less<>>;

struct Registry {
  std::shared_mutex mutex;
  Entries built_in;
  Entries custom;               // searched first
  std::set<std::string> names;  // of both, with the synonyms
  std::map<uint64_t, std::string_view> name_by_hash;
};

Registry& registry() {
  static std::atomic<Registry*> instance;  // never destroyed: ops may run during exit
  return *lazily(instance, [] { return new Registry; });
}

// A forked child would otherwise wait for readers that it does not have.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&registry().mutex); });

/// While register_all_or_none runs on this thread, new entries wait here.
thread_local Entries* staged = nullptr;

void add_to(Entries& entries, const std::string& name, Entry entry) {
  const auto [position, added] = entries.try_emplace(name, std::move(entry));
  if (!added) position->second.fault = "it is declared twice";
}

void add_name(Registry& all, const std::string& name) {
  all.name_by_hash.try_emplace(op_hash(name), *all.names.emplace(name).first);
}

void add_entry(const std::string& name, bool built_in, Entry entry) {
  if (staged != nullptr) return add_to(*staged, name, std::move(entry));
  Registry& all = registry();
  const std::unique_lock lock(all.mutex);
  add_to(built_in ? all.built_in : all.custom, name, std::move(entry));
  add_name(all, name);
}

const Entry* find_in(const Entries& entries, std::string_view name) {
  const auto position = entries.find(name);
  return position != entries.end() ? &position->second : nullptr;
}

const Entry* find_entry(const Registry& all, std::string_view name) {
  const Entry* custom = find_in(all.custom, name);
  return custom != nullptr ? custom : find_in(all.built_in, name);
}

/// The entry that a name leads to, through a synonym. A built-in synonym always means the built-in op.
const Entry* resolve(const Registry& all, std::string_view name) {
  const Entry* entry = find_entry(all, name);
  if (entry == nullptr || entry->op || !entry->fault.empty()) return entry;
  return all.custom.contains(name) ? find_entry(all, entry->synonym_for)
                                   : find_in(all.built_in, entry->synonym_for);
}

const OpDefinition* usable_op(const Entry* entry) {
  return entry != nullptr && entry->fault.empty() ? entry->op.get() : nullptr;
}

[[noreturn]] void fail_excluded(std::string_view name) {
  fail(ErrorCode::kUnsupported, "op '", name, "' was left out of this build (see --operations)");
}

void require_not_excluded(uint64_t hash) {
  std::string_view names = TADPOLE_EXCLUDED_OPS;
  for (size_t end = names.find(' '); end != std::string_view::npos; end = names.find(' ')) {
    if (end != 0 && op_hash(names.substr(0, end)) == hash) fail_excluded(names.substr(0, end));
    names.remove_prefix(end + 1);
  }
}

const OpDefinition& lookup_locked(const Registry& all, std::string_view name) {
  const Entry* entry = resolve(all, name);
  if (const OpDefinition* op = usable_op(entry)) return *op;
  if (entry != nullptr && !entry->fault.empty()) {
    fail(ErrorCode::kInvalidArgument, "op '", name, "' cannot be used: ", entry->fault);
  }
  if (const Entry* synonym = find_entry(all, name)) {
    fail(ErrorCode::kUnknownOp, "'", name, "' is a synonym for '", synonym->synonym_for,
         "', which is not an op");
  }
  require_not_excluded(op_hash(name));
  fail(ErrorCode::kUnknownOp, "unknown op '", printable(name), "'; the nearest names are ",
       nearest_names(name, std::vector<std::string_view>(all.names.begin(), all.names.end())));
}

}  // namespace

bool register_op(const OpSignature& signature) noexcept {
  try {
    Entry entry;
    try {
      entry.op = std::make_unique<OpDefinition>(define_op(signature));
    } catch (const std::exception& error) {
      entry.fault = error.what();
    }
    add_entry(signature.name, signature.built_in, std::move(entry));
    return true;
  } catch (...) {
    return false;
  }
}

bool register_synonym(const char* synonym, const char* name, bool built_in) noexcept {
  try {
    add_entry(synonym, built_in, {.synonym_for = name});
    return true;
  } catch (...) {
    return false;
  }
}

size_t register_all_or_none(FunctionRef<void()> declare) {
  Entries entries;
  {
    const auto restore = [outer = staged](Entries* /*inner*/) { staged = outer; };
    const std::unique_ptr<Entries, decltype(restore)> scope(staged = &entries, restore);
    declare();
  }
  Registry& all = registry();
  const std::unique_lock lock(all.mutex);
  for (const auto& [name, entry] : entries) {
    const std::string fault = all.custom.contains(name) ? "another op of yours has that name" : entry.fault;
    if (!fault.empty()) fail(ErrorCode::kInvalidArgument, "op '", name, "' cannot be used: ", fault);
  }
  const size_t count = entries.size();
  for (const auto& [name, entry] : entries) add_name(all, name);
  all.custom.merge(entries);
  return count;
}

const OpDefinition& lookup_op(std::string_view name) {
  Registry& all = registry();
  const std::shared_lock lock(all.mutex);
  return lookup_locked(all, name);
}

const OpDefinition& lookup_op(uint64_t hash) {
  Registry& all = registry();
  const std::shared_lock lock(all.mutex);
  const auto position = all.name_by_hash.find(hash);
  if (position != all.name_by_hash.end()) return lookup_locked(all, position->second);
  require_not_excluded(hash);
  fail(ErrorCode::kUnknownOp, "no op has the hash ", hash);
}

const OpDefinition& lookup_built_in_op(std::string_view name) {
  // No lock: built-in ops register while the library loads, and never change.
  const OpDefinition* op = usable_op(find_in(registry().built_in, name));
  if (op == nullptr) fail_excluded(name);
  return *op;
}

const OpDefinition* registered_op(size_t index) noexcept {
  Registry& all = registry();
  const std::shared_lock lock(all.mutex);
  for (const std::string& name : all.names) {
    const OpDefinition* op = usable_op(find_entry(all, name));
    if (op != nullptr && index-- == 0) return op;
  }
  return nullptr;
}

const char* synonym_of(const OpDefinition& op, size_t index) noexcept {
  Registry& all = registry();
  const std::shared_lock lock(all.mutex);
  for (const std::string& name : all.names) {
    if (name != op.name && usable_op(resolve(all, name)) == &op && index-- == 0) return name.c_str();
  }
  return nullptr;
}

std::vector<const OpDefinition*> registered_ops() {
  std::vector<const OpDefinition*> ops;
  while (const OpDefinition* op = registered_op(ops.size())) ops.push_back(op);
  return ops;
}

}  // namespace detail
}  // namespace tadpole
