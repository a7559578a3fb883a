// Reads the untrusted bytes of a graph file into a Model.
#include <algorithm>
#include <cstring>

#include "array/type_error.h"
#include "graph/format/file_layout.h"
#include "graph/format/storage.h"
#include "graph/format/stored_types.h"
#include "runtime/allocation.h"

namespace tadpole::graph {
namespace {

constexpr size_t kPrefixBytes = sizeof(flatbuffers::uoffset_t);

template <typename Table>
using Tables = flatbuffers::Vector<flatbuffers::Offset<Table>>;

template <typename... Parts>
[[noreturn]] void reject(const Parts&... parts) {
  fail(ErrorCode::kFile, parts...);
}

template <typename Root>
const Root& verified_root(std::span<const std::byte> tables) {
  constexpr flatbuffers::uoffset_t kMaxDepth = 16;
  // Only sharing lets a file name more tables than it has offsets.
  const auto max_tables = static_cast<flatbuffers::uoffset_t>(tables.size() / sizeof(flatbuffers::uoffset_t));
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(tables.data()), tables.size(), kMaxDepth,
                                 max_tables);
  if (!verifier.VerifySizePrefixedBuffer<Root>(schema::GraphIdentifier())) {
    reject("the graph file is damaged: it fails FlatBuffers verification");
  }
  return *flatbuffers::GetSizePrefixedRoot<Root>(tables.data());
}

DataType decode_type(schema::ElementType stored) {
  const auto* found = std::ranges::find(kStoredTypes, stored, &StoredType::stored);
  if (found == kStoredTypes.end()) reject("unknown element type ", static_cast<int>(stored));
  return found->dtype;
}

template <typename Vector>
void require_at_most(const Vector* items, size_t limit, std::string_view noun) {
  if (items != nullptr && items->size() > limit)
    reject("it has ", items->size(), " ", noun, "; the limit is ", limit);
}

/// Copies verified tables into a Model. Any part of a FlatBuffer can be referred to many times, so each
/// allocation is first charged to a budget that follows the tables' size.
class Decoder {
 public:
  Decoder(const io::Bytes& file, size_t table_bytes)
      : file_(file),
        data_start_(aligned_offset(table_bytes)),
        end_(table_bytes),
        budget_(kMaxExpansion * table_bytes) {}

  Model decode(const schema::Graph& graph) {
    require_at_most(graph.inputs(), kMaxNodes, "inputs");
    require_at_most(graph.constants(), kMaxNodes, "constants");
    require_at_most(graph.nodes(), kMaxNodes, "nodes");
    require_at_most(graph.outputs(), kMaxNodes, "outputs");
    Model model{each(graph.inputs()), each(graph.constants()), each(graph.nodes()), each(graph.outputs())};
    if (end_ < file_.data.size())
      reject("the graph ends at byte ", end_, ", but the file has ", file_.data.size());
    return model;
  }

 private:
  /// A file that shares nothing needs less, even if it is all scalar constants.
  static constexpr uint64_t kMaxExpansion = 32;

  void charge(uint64_t bytes) {
    if (bytes > budget_) reject("the file's shared parts expand to over ", kMaxExpansion, " times its size");
    budget_ -= bytes;
  }

  std::string text(const flatbuffers::String* stored) {
    if (stored == nullptr) return {};
    charge(stored->size());
    return stored->str();
  }

  std::vector<int64_t> integers(const flatbuffers::Vector<int64_t>* stored) {
    if (stored == nullptr || stored->size() == 0) return {};
    const size_t bytes = stored->size() * sizeof(int64_t);
    charge(bytes);
    std::vector<int64_t> values(stored->size());
    std::memcpy(values.data(), stored->Data(), bytes);  // The verifier allows a misaligned vector.
    return values;
  }

  std::string item(const schema::Name& name) { return text(name.text()); }

  Dimension item(const schema::Dimension& dimension) {
    if (dimension.symbol() != nullptr) return text(dimension.symbol());
    return dimension.length();
  }

  GraphInput item(const schema::Input& input) {
    try {
      require_at_most(input.shape(), kMaxRank, "axes");
      return {text(input.name()), decode_type(input.type()), each(input.shape())};
    } catch (const Error& error) {
      fail_like(error, "input '", io::printable(input.name()->str()), "': ", error.what());
    }
  }

  Constant item(const schema::Constant& constant) {
    try {
      return {text(constant.name()), elements(constant)};
    } catch (const Error& error) {
      fail_like(error, "constant '", io::printable(constant.name()->str()), "': ", error.what());
    }
  }

  std::pair<std::string, ArgumentValue> item(const schema::Argument& argument) {
    return {text(argument.name()), value(argument)};
  }

  Node item(const schema::Node& stored) {
    Node node;
    try {
      node.outputs = each(stored.outputs());
      node.inputs = each(stored.inputs());
      node.op = text(stored.op());
      if (node.op.empty()) node.op_hash = stored.op_hash();
      node.arguments = each(stored.arguments());
    } catch (const Error& error) {
      if (node.outputs.empty()) throw;
      fail_like(error, "node '", io::printable(node.outputs[0]), "': ", error.what());
    }
    return node;
  }

  template <typename Table>
  auto each(const Tables<Table>* stored) -> std::vector<decltype(item(std::declval<const Table&>()))> {
    decltype(each(stored)) items;
    if (stored == nullptr) return items;
    charge(stored->size() * sizeof(items[0]));
    items.reserve(stored->size());
    for (const Table* table : *stored) items.push_back(item(*table));
    return items;
  }

  ArgumentValue value(const schema::Argument& argument) {
    if (const auto* integer = argument.value_as_IntValue()) return integer->value();
    if (const auto* real = argument.value_as_FloatValue()) return real->value();
    if (const auto* flag = argument.value_as_BoolValue()) return flag->value();
    if (const auto* type = argument.value_as_TypeValue()) return decode_type(type->value());
    if (const auto* list = argument.value_as_IntListValue()) return integers(list->values());
    reject("argument '", io::printable(argument.name()->str()), "' has no value of a known kind");
  }

  NDArray elements(const schema::Constant& constant) {
    const DataType dtype = decode_type(constant.type());
    require_at_most(constant.shape(), kMaxRank, "axes");
    const Shape shape(integers(constant.shape()));
    if (std::ranges::any_of(shape, [](int64_t length) { return length < 0; })) {
      reject("its shape ", shape, " has a negative length");
    }
    const uint64_t size = io::byte_count(dtype, shape);
    if (constant.size() != size)
      reject("it has ", constant.size(), " bytes, but ", dtype, " ", shape, " needs ", size);

    const uint64_t offset = constant.offset();
    if (offset % kDataAlignment != 0) reject("its offset ", offset, " is not a multiple of ", kDataAlignment);
    if (offset > file_.data.size() || data_start_ + offset > file_.data.size()) {
      reject("truncated: its offset ", offset, " is past the end of the file");
    }
    if (data_start_ + offset < end_) reject("it starts before the end of the previous constant");
    NDArray array = io::array_at(file_, data_start_ + offset, dtype, shape, false);
    end_ = data_start_ + offset + size;
    return array;
  }

  const io::Bytes& file_;
  uint64_t data_start_;
  uint64_t end_;  ///< The file is accounted for up to this byte.
  uint64_t budget_;
};

Model parse_aligned(const io::Bytes& file) {
  if (!has_graph_identifier(file.text())) {
    io::reject_lookalike(file.text());
    reject("it is not a graph file: it lacks the identifier ", schema::GraphIdentifier());
  }
  const uint64_t table_bytes = kPrefixBytes + io::little_endian(file.text().substr(0, kPrefixBytes));
  if (table_bytes > kMaxTableBytes)
    reject("its tables take ", table_bytes, " bytes; the limit is ", kMaxTableBytes);
  io::require_bytes(file.text(), 0, table_bytes, "tables");
  const std::span<const std::byte> tables = file.data.first(table_bytes);

  const uint32_t version = verified_root<schema::Versioned>(tables).version();
  if (version == 0) reject("the graph file is damaged: it has no format version");
  if (version > kFormatVersion) {
    reject("it has format version ", version, " and needs a newer Tadpole; this one reads up to version ",
           kFormatVersion);
  }
  return Decoder(file, table_bytes).decode(verified_root<schema::Graph>(tables));
}

}  // namespace

bool has_graph_identifier(std::string_view start) {
  return start.substr(std::min(start.size(), 2 * kPrefixBytes)).starts_with(schema::GraphIdentifier());
}

Model parse_graph_file(const io::Bytes& file) {
  const bool aligned = reinterpret_cast<uintptr_t>(file.data.data()) % kDataAlignment == 0;
  return aligned ? parse_aligned(file) : model_from_bytes(file.data);
}

Model model_from_bytes(std::span<const std::byte> bytes) {
  static_assert(kCacheLineBytes % kDataAlignment == 0);
  const auto owner = std::make_shared<HostBuffer>(std::ssize(bytes));
  const std::span copy(owner->data(), bytes.size());
  std::ranges::copy(bytes, copy.begin());
  return parse_aligned({copy, owner});
}

}  // namespace tadpole::graph
